use crate::analysis::components::find_splat_scalar;
use crate::prelude::*;

/// Replaces a splat vector with its scalar, where an operation accepts either.
#[instr_pass(function_local)]
pub fn remove_splats(b: &mut Editor, instr: Instr) {
    match instr {
        FMul(vector, factors @ (CompositeConstruct(..) | Const(_)))
            if let Some(factor) = find_splat_scalar(b.as_view(), factors) =>
        {
            b.rewrite_instr(
                instr,
                Op::VectorTimesScalar,
                &[vector.into(), factor.into()],
            );
        }
        Select(conditions @ CompositeConstruct(..), _, _)
            if b.get_globals().get_header().version >= Version::V1_4
                && let Some(condition) = find_splat_scalar(b.as_view(), conditions) =>
        {
            b.set_operand(instr, 0, condition);
        }
        _ => {}
    }
}
