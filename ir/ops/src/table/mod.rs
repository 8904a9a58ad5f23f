//! The opcode table: the kind, properties and semantics of each modelled operation.

mod convert;
mod float;
mod geometry;
mod integer;
mod intrinsic;
mod logic;

use crate::eval::Eval;
use crate::{Class, Op, Signature};

/// NIR's kinds of instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// Computes a value from its operands alone.
    Alu,
    /// References a variable, or an element or member of its parent deref.
    Deref,
    /// Anything that no other kind covers.
    Intrinsic,
    /// Samples, fetches from or queries a texture.
    Tex,
    /// Calls a function.
    Call,
    /// Selects a value by the incoming edge of the block.
    Phi,
    /// Copies several values at once.
    ParallelCopy,
    /// Ends a block.
    Jump,
    /// A constant or specialization constant.
    LoadConst,
    /// An undefined value.
    Undef,
}

bitflags::bitflags! {
    /// The effects and algebraic properties of an operation. One with none of [`Props::IMPURE`] is
    /// pure.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Props: u16 {
        /// The result depends on mutable memory or hidden state.
        const READS = 1;
        /// It may write memory.
        const WRITES = 1 << 1;
        /// It must not be removed, even when its result is unused.
        const SIDE_EFFECTS = 1 << 2;
        /// It depends on neighbouring invocations, or on which of them execute it.
        const CONVERGENT = 1 << 3;
        /// The first two operands can be swapped.
        const COMMUTATIVE = 1 << 4;
        /// Each component of the result depends only on the same component of operands as wide as
        /// the result.
        const COMPONENTWISE = 1 << 5;
        /// It is safe and cheap to execute speculatively.
        const SPECULATABLE = 1 << 6;
        /// It is float arithmetic, comparison or conversion, so precision flags apply to it.
        const FLOAT = 1 << 7;
        /// Vulkan specifies the exact bits of the result.
        const CORRECTLY_ROUNDED = 1 << 8;
        /// Its users must be in its block.
        const SAME_BLOCK = 1 << 9;
        /// Everything that makes an operation impure.
        const IMPURE = 0xf;
    }
}

/// An arithmetic operation: one with a type rule, a builder method and an evaluator.
pub(crate) struct Row {
    op: Op,
    builder: &'static str,
    props: Props,
    pub signature: Signature,
    pub eval: Eval,
}

const fn make_row(
    op: Op,
    builder: &'static str,
    signature: Signature,
    props: Props,
    eval: Eval,
) -> Row {
    Row {
        op,
        builder,
        props,
        signature,
        eval,
    }
}

/// Operations without a [`Row`] that have the same kind and properties.
struct Group(Kind, Props, &'static [Op]);

/// The properties of a speculatable componentwise operation.
const COMPONENTWISE_ALU: Props = Props::COMPONENTWISE.union(Props::SPECULATABLE);
const COMMUTATIVE_ALU: Props = COMPONENTWISE_ALU.union(Props::COMMUTATIVE);
/// The properties of a float operation whose result Vulkan specifies exactly, and of one for which
/// it only bounds the error.
const EXACT: Props = INEXACT.union(Props::CORRECTLY_ROUNDED);
const INEXACT: Props = COMPONENTWISE_ALU.union(Props::FLOAT);

static FAMILIES: [&[Row]; 5] = [
    integer::ROWS,
    logic::ROWS,
    float::ROWS,
    convert::ROWS,
    geometry::ROWS,
];

/// The frequently read columns of the table.
#[derive(Clone, Copy)]
struct Summary {
    kind: Kind,
    props: Props,
    /// The index of the family, and of the row within that family.
    row: Option<(u8, u8)>,
}

static SUMMARIES: [Summary; Op::COUNT] = build_summaries();

const fn build_summaries() -> [Summary; Op::COUNT] {
    const fn define_summary(table: &mut [Option<Summary>], op: Op, summary: Summary) {
        assert!(
            table[op as usize].replace(summary).is_none(),
            "an operation is in the table twice"
        );
    }

    let mut explicit_summaries = [None; Op::COUNT];
    let mut family = 0;
    while family < FAMILIES.len() {
        let mut row_index = 0;
        while row_index < FAMILIES[family].len() {
            let Row { op, props, .. } = FAMILIES[family][row_index];
            define_summary(
                &mut explicit_summaries,
                op,
                Summary {
                    kind: Kind::Alu,
                    props,
                    row: Some((family as u8, row_index as u8)),
                },
            );
            row_index += 1;
        }
        family += 1;
    }
    let mut groups = intrinsic::GROUPS;
    while let &[Group(kind, props, mut ops), ref remaining_groups @ ..] = groups {
        while let [op, rest @ ..] = ops {
            define_summary(
                &mut explicit_summaries,
                *op,
                Summary {
                    kind,
                    props,
                    row: None,
                },
            );
            ops = rest;
        }
        groups = remaining_groups;
    }

    let mut table = [Summary {
        kind: Kind::Intrinsic,
        props: Props::IMPURE,
        row: None,
    }; Op::COUNT];
    let mut index = 0;
    while index < Op::COUNT {
        if let Some(summary) = explicit_summaries[index] {
            table[index] = summary;
        } else if matches!(Op::ALL[index].get_class(), Class::Constant) {
            table[index] = Summary {
                kind: Kind::LoadConst,
                props: Props::SPECULATABLE,
                row: None,
            };
        }
        index += 1;
    }
    table
}

impl Op {
    /// The kind of instruction.
    #[inline]
    pub const fn get_kind(self) -> Kind {
        SUMMARIES[self as usize].kind
    }

    /// The effects and algebraic properties of the operation.
    #[inline]
    pub const fn get_props(self) -> Props {
        SUMMARIES[self as usize].props
    }

    /// Whether the result depends only on the operands, and there are no side effects.
    #[inline]
    pub const fn is_pure(self) -> bool {
        !self.get_props().intersects(Props::IMPURE)
    }

    /// The name of the builder method, for the operations that have a [`Signature`].
    pub const fn get_builder_name(self) -> Option<&'static str> {
        match self.get_row() {
            Some(row) => Some(row.builder),
            None => None,
        }
    }

    #[inline]
    pub(crate) const fn get_row(self) -> Option<&'static Row> {
        match SUMMARIES[self as usize].row {
            Some((family, row_index)) => Some(&FAMILIES[family as usize][row_index as usize]),
            None => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::{Category, Encoding};

    #[test]
    fn rows_agree_with_the_grammar_and_have_distinct_builders() {
        let mut builders = HashSet::new();
        for row in FAMILIES.iter().copied().flatten() {
            let ids = row
                .op
                .get_operand_specs()
                .iter()
                .filter(|spec| spec.kind.get_category() == Category::Id);
            assert_eq!(ids.count(), row.signature.get_arity(), "{}", row.op);
            assert!(
                builders.insert(row.builder) && row.op.is_pure(),
                "{}",
                row.op
            );
        }
    }

    #[test]
    fn only_pointer_taking_glsl_functions_lack_an_evaluator() {
        let glsl = Op::ALL
            .iter()
            .filter(|op| matches!(op.get_encoding(), Encoding::Glsl(_)) && !op.can_evaluate());
        let names: Vec<_> = glsl.map(|op| op.get_name()).collect();
        // `IMix` is a reserved number without a meaning.
        assert_eq!(
            names.join(" "),
            "Modf IMix Frexp InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset"
        );
    }

    #[test]
    fn resultless_and_unlisted_operations_have_side_effects() {
        for &op in Op::ALL
            .iter()
            .filter(|op| !op.has_result() && **op != Op::Nop)
        {
            assert!(op.get_props().contains(Props::SIDE_EFFECTS), "{op}");
        }
        assert_eq!(
            (Op::TraceRayKHR.get_kind(), Op::TraceRayKHR.get_props()),
            (Kind::Intrinsic, Props::IMPURE)
        );
    }
}
