//! Computing operations on constants.

use crate::analysis::components::can_compute_with;
use crate::prelude::*;
use smallvec::SmallVec;

/// The result of `instr` for the operands `args`, if every implementation may compute that result.
#[helper]
pub fn evaluate_instr(b: &mut Editor, instr: Instr, args: &[Const]) -> Option<Const> {
    // A decoration such as a rounding mode changes what the operation computes.
    if b.get_op(instr).get_props().contains(Props::FLOAT)
        && b.get_globals().has_decorations(b.get_annotations(instr))
    {
        return None;
    }
    evaluate_op(
        b,
        b.get_op(instr),
        b.get_type(instr),
        args,
        b.get_float_mode(instr),
    )
}

/// The result of an arithmetic operation. An undefined result is not folded, since the shader may
/// rely on the driver's behaviour.
#[helper]
pub fn evaluate_op(
    b: &mut Editor,
    op: Op,
    ty: Type,
    args: &[Const],
    mode: FloatMode,
) -> Option<Const> {
    let globals = b.get_globals();
    if !op.can_evaluate() {
        return None;
    }
    let args = args
        .iter()
        .map(|&arg| globals.get_constant_value(arg))
        .collect::<Option<SmallVec<ConstantValue, 4>>>()?;
    let member_types = if globals.get_op(ty) == Op::TypeStruct {
        globals
            .get_element_type(ty, 0)
            .zip(globals.get_element_type(ty, 1))
    } else {
        None
    };
    let first_type = member_types.map_or(ty, |(first_type, _)| first_type);
    let result = evaluate_operation(op, globals.get_shape(first_type)?, &args, mode)?;
    if !can_compute_with(globals, first_type) {
        return None;
    }
    let first = b.intern_constant(first_type, result.value.get_bits());
    let Some(((_, second_type), second)) = member_types.zip(result.second) else {
        return Some(first);
    };
    Some(b.intern_composite(
        ty,
        &[first, b.intern_constant(second_type, second.get_bits())],
    ))
}
