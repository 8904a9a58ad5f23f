use crate::prelude::*;
use crate::transform::fold::evaluate_instr;
use smallvec::SmallVec;

/// Computes the operations whose operands are all constant.
#[instr_pass(function_local)]
pub fn fold_constants(b: &mut Editor, instr: Instr) {
    if let Alu(LoadConst(_), ..) = instr
        && let Some(args) = get_constant_args(b.as_view(), instr)
        && let Some(constant) = evaluate_instr(b, instr, &args)
    {
        b.replace_with(constant);
    }
}

fn get_constant_args(ir: View<'_>, instr: Instr) -> Option<SmallVec<Const, 4>> {
    ir.iter_args(instr).map(Value::as_constant).collect()
}
