//! The effects that an edit can have on the IR, and the analyses that they invalidate.
//!
//! Only [`Effects::get_invalidated_analyses`] maps effects to analyses. A [`Contract`] is a set of
//! effects lifted into the type system, so that the compiler can reject an edit that a pass is not
//! permitted to make.

mod contract;

pub use contract::{AllEffects, AtMost, Bit, Contract, Flag, Granted, NoEffects, Within};

bitflags::bitflags! {
    /// A set of the kinds of change that an editor method, a helper or a pass can make.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u16 {
        /// Adds a type, constant or variable.
        const DECLARE = 1 << 0;
        /// Sets a deref's modes or an instruction's flags.
        const ATTRIBUTES = 1 << 1;
        /// Changes a variable's mode or decorations, or a specialization constant.
        const VARIABLES = 1 << 2;
        /// Deletes an unused instruction that is not a jump.
        const REMOVE = 1 << 3;
        /// Replaces uses, or changes a source, an opcode or a result type.
        const OPERANDS = 1 << 4;
        /// Builds or moves an instruction that is not a jump.
        const INSERT = 1 << 5;
        /// Splits a block, changes a jump or adds a construct.
        const CONTROL_FLOW = 1 << 6;
        /// Builds a call, which breaks the form `inlined`.
        const BUILDS_CALL = 1 << 7;
        /// Builds a memory copy, which breaks the form `no_copies`.
        const BUILDS_COPY = 1 << 8;
        /// Builds a register, which breaks the form `ssa`.
        const BUILDS_REGISTER = 1 << 9;
        /// Builds a deref of an input or output, which breaks the form `lowered_io`.
        const BUILDS_IO_DEREF = 1 << 10;
        /// Changes the mode of a variable or a deref, which breaks the form `deref_modes`.
        const CHANGES_MODE = 1 << 11;
    }
}

bitflags::bitflags! {
    /// A set of the analyses that are cached for each function.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Analyses: u8 {
        /// Dense block indices in program order.
        const BLOCK_INDEX = 1 << 0;
        /// The dominator tree and its frontiers.
        const DOMINANCE = 1 << 1;
        /// The values that are live into and out of each block.
        const LIVE_DEFS = 1 << 2;
        /// Increasing instruction numbers.
        const INSTR_INDEX = 1 << 3;
        /// Loops, their induction variables and trip counts.
        const LOOP_ANALYSIS = 1 << 4;
        /// Which values and blocks vary across invocations.
        const DIVERGENCE = 1 << 5;
    }
}

/// The effect table: each effect, with the analyses that it invalidates. An effect without a row
/// invalidates none.
const INVALIDATION_TABLE: [(Effects, Analyses); 6] = {
    const VALUE_ANALYSES: Analyses = Analyses::LOOP_ANALYSIS.union(Analyses::DIVERGENCE);
    [
        (Effects::ATTRIBUTES, VALUE_ANALYSES),
        (Effects::VARIABLES, VALUE_ANALYSES),
        (
            Effects::REMOVE,
            Analyses::LIVE_DEFS.union(Analyses::LOOP_ANALYSIS),
        ),
        (Effects::OPERANDS, VALUE_ANALYSES.union(Analyses::LIVE_DEFS)),
        (
            Effects::INSERT,
            VALUE_ANALYSES
                .union(Analyses::LIVE_DEFS)
                .union(Analyses::INSTR_INDEX),
        ),
        (Effects::CONTROL_FLOW, Analyses::all()),
    ]
};

impl Analyses {
    /// The effects that invalidate any of these analyses.
    pub const fn get_invalidating_effects(self) -> Effects {
        let mut effects = Effects::empty();
        let mut row = 0;
        while row < INVALIDATION_TABLE.len() {
            let (effect, analyses) = INVALIDATION_TABLE[row];
            if self.intersects(analyses) {
                effects = effects.union(effect);
            }
            row += 1;
        }
        effects
    }
}

impl Effects {
    /// The analyses that edits with these effects invalidate.
    ///
    /// They are invalidated in the edited function, and for [`Effects::VARIABLES`] in every
    /// function.
    #[inline]
    pub const fn get_invalidated_analyses(self) -> Analyses {
        let mut invalidated = Analyses::empty();
        let mut row = 0;
        while row < INVALIDATION_TABLE.len() {
            let (effect, analyses) = INVALIDATION_TABLE[row];
            if self.intersects(effect) {
                invalidated = invalidated.union(analyses);
            }
            row += 1;
        }
        invalidated
    }

    /// The analyses that stay valid across edits with these effects.
    pub const fn get_preserved_analyses(self) -> Analyses {
        self.get_invalidated_analyses().complement()
    }
}

/// Has one constant for each editing method, `effects_of_<method>`, with that method's effects.
///
/// `#[edits]` writes these constants from the same list as the method's bounds, and the pass macros read them.
#[derive(Debug)]
pub struct MethodEffects;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attribute_edits_preserve_the_four_structural_analyses() {
        let expected = Analyses::BLOCK_INDEX
            | Analyses::DOMINANCE
            | Analyses::LIVE_DEFS
            | Analyses::INSTR_INDEX;
        assert_eq!(Effects::ATTRIBUTES.get_preserved_analyses(), expected);
    }

    #[test]
    fn effects_are_read_back_from_a_contract() {
        struct Rewrite;
        crate::contract!(Rewrite = Effects::OPERANDS.union(Effects::BUILDS_COPY));
        fn get_narrowed_effects<D: Within<C>, C: Contract>() -> Effects {
            Effects::from_contract::<D>()
        }
        assert_eq!(
            get_narrowed_effects::<Rewrite, AllEffects>(),
            Effects::OPERANDS | Effects::BUILDS_COPY
        );
        assert_eq!(
            get_narrowed_effects::<NoEffects, Rewrite>(),
            Effects::empty()
        );
        assert_eq!(Effects::from_contract::<AllEffects>(), Effects::all());
    }
}
