//! A chain of derefs, read from its root.

use crate::prelude::*;
use smallvec::SmallVec;

/// What one link of a deref chain selects in its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// A member, or an element at a constant index.
    Constant(u32),
    /// The element at an index that is computed or specialized.
    Dynamic(Value),
    /// Every element.
    Wildcard,
}

impl Selector {
    /// Returns the selector of `link`: a `DerefStruct`, a `DerefArray` or a `DerefWildcard`.
    #[inline]
    pub fn from_deref(ir: View<'_>, link: Instr) -> Selector {
        let Some(&operand) = ir.get_operands(link).get(1) else {
            return Selector::Wildcard;
        };
        let Some(index) = operand.as_value() else {
            return Selector::Constant(ir.get_literal(link, 1));
        };
        ir.get_bits(index)
            .and_then(|bits| bits.try_into().ok())
            .map_or(Selector::Dynamic(index), Selector::Constant)
    }
}

/// The deref chain of a pointer, without identity casts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    /// A `DerefVar`, or a pointer that is not a deref.
    pub root: Value,
    /// The derefs after the root, the pointer itself last.
    pub links: SmallVec<Instr, 6>,
}

impl Path {
    /// Returns the path of `pointer`. It accepts any pointer.
    pub fn from_pointer(ir: View<'_>, pointer: Value) -> Path {
        let mut root = pointer;
        let mut links = SmallVec::new();
        for deref in ir.iter_deref_chain(pointer) {
            root = ir.get_arg(deref, 0);
            if !is_identity_cast(ir, deref) {
                links.push(deref);
            }
        }
        links.reverse();
        Path { root, links }
    }

    /// The variable at the root.
    pub fn get_variable(&self, ir: View<'_>) -> Option<Var> {
        ir.get_root_variable(self.root)
    }

    /// Returns the `DerefWildcard` links.
    pub fn get_wildcards(&self, ir: View<'_>) -> impl Iterator<Item = Instr> {
        self.links
            .iter()
            .copied()
            .filter(move |&link| ir.get_op(link) == Op::DerefWildcard)
    }

    /// Whether a link at or after `position` is a cast or a pointer offset.
    pub(super) fn has_cast_or_offset_from(&self, ir: View<'_>, position: usize) -> bool {
        self.links[position..]
            .iter()
            .any(|&link| !ir.is_element_deref(link))
    }
}

#[inline]
fn is_identity_cast(ir: View<'_>, deref: Instr) -> bool {
    ir.get_op(deref) == Op::DerefCast && ir.get_type(deref) == ir.get_type(ir.get_arg(deref, 0))
}

/// Returns `pointer` without the casts whose operand and result have the same type.
#[inline]
pub(super) fn strip_identity_casts(ir: View<'_>, pointer: Value) -> Value {
    let casts = ir
        .iter_deref_chain(pointer)
        .take_while(|&deref| is_identity_cast(ir, deref));
    casts.last().map_or(pointer, |cast| ir.get_arg(cast, 0))
}
