use crate::prelude::*;

/// Decorates every operation on 32-bit floats `RelaxedPrecision`. Variables and types are
/// unchanged.
#[instr_pass]
pub fn relax_floats(b: &mut Editor, instr: Instr) {
    let op = b.get_op(instr);
    let is_float_operation = op.get_props().contains(Props::FLOAT);
    let is_relaxable = match op.get_kind() {
        Kind::Alu => op != Op::Bitcast,
        Kind::Tex | Kind::Phi => true,
        _ => is_float_operation || matches!(op, Op::Load | Op::ImageRead),
    };
    let get_scalar = |value: Value| b.get_shape(value).map(|shape| shape.scalar);
    let scalar = match get_scalar(instr.into()) {
        // A comparison has the precision of its operands.
        Some(Scalar::Bool) if is_float_operation => get_scalar(b.get_arg(instr, 0)),
        result_scalar => result_scalar,
    };
    if is_relaxable && scalar == Some(Scalar::Float(32)) {
        b.set_flags(instr, b.flags(instr) | Flags::RELAXED);
    }
}
