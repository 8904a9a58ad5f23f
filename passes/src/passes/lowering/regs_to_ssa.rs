use crate::prelude::*;
use crate::transform::ssa_construction::promote_variables;

/// Turns registers into values and phis. An array that is indexed dynamically becomes a local variable.
#[function_pass(
    without(ssa),
    ensures(ssa),
    matches(Register, ParallelCopy),
    preserves(dominance)
)]
pub fn regs_to_ssa(b: &mut Editor) {
    if b.may_contain_op(Op::Register) || b.may_contain_op(Op::ParallelCopy) {
        let first_new = b.get_globals().get_decl_count();
        b.lower_registers_to_variables();
        promote_variables(b, first_new, Globals::is_non_opaque_type);
    }
}
