//! Traversal of the tree of derefs that is rooted at a variable.

use crate::prelude::*;
use smallvec::SmallVec;

/// Calls `visit` on each use of `root` and of the element derefs derived from it, a deref before
/// its own uses. Stops and returns false as soon as `visit` returns false.
#[inline]
pub fn visit_transitive_uses(
    ir: View<'_>,
    root: Instr,
    mut visit: impl FnMut(Use) -> bool,
) -> bool {
    let mut stack: SmallVec<Instr, 16> = SmallVec::new();
    let mut current = Some(root);
    while let Some(deref) = current {
        for used in ir.iter_uses(deref) {
            if !visit(used) {
                return false;
            }
            if ir.is_element_deref(used.user) {
                stack.push(used.user);
            }
        }
        current = stack.pop();
    }
    true
}

/// Whether a use is the address of a load or a store that may be removed or rewritten.
#[inline]
pub fn is_non_volatile_access(ir: View<'_>, used: Use) -> bool {
    used.position == 0
        && matches!(ir.get_op(used.user), Op::Load | Op::Store)
        && ir.is_ordinary_access(used.user)
}

/// Returns the member or element index that `link` selects, if it is constant and in range.
#[inline]
pub fn get_constant_index(ir: View<'_>, link: Instr) -> Option<u32> {
    let selector = *ir.get_operands(link).get(1)?;
    selector.as_literal().or_else(|| {
        let count = ir
            .globals
            .get_element_count(ir.get_pointee_type(ir.get_arg(link, 0))?)?;
        u32::try_from(ir.get_bits(selector.as_value()?)?)
            .ok()
            .filter(|&index| index < count)
    })
}

/// Returns the element derefs from the root of the chain to `deref`.
#[inline]
pub fn get_deref_chain(ir: View<'_>, deref: Value) -> SmallVec<Instr, 4> {
    let mut links: SmallVec<Instr, 4> = ir.iter_element_derefs(deref).collect();
    links.reverse();
    links
}

/// Returns the local variables of the current function, each with its `DerefVar`.
pub fn get_local_variables(ir: View<'_>) -> Vec<(Var, Instr)> {
    ir.iter_variable_derefs()
        .filter(|root| ir.globals.get_mode(root.0) == Modes::FUNCTION)
        .collect()
}
