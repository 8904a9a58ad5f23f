//! The forms that the standard passes define, beyond those that are built into the IR.

use crate::prelude::*;

/// No operation is [separable](is_separable_vector_operation) into scalar operations.
#[form(broken_by(insert, operands))]
pub fn scalar_alu(ir: View) -> bool {
    !ir.iter_all_instrs()
        .any(|instr| is_separable_vector_operation(ir, instr))
}

/// Whether `instr` computes each component of a vector from the same component of its operands.
///
/// Conversions that SPIR-V allows only on entire loaded or stored values are not separable: those
/// with a rounding mode, and those of types without arithmetic.
pub fn is_separable_vector_operation(ir: View<'_>, instr: Instr) -> bool {
    let op = ir.get_op(instr);
    let is_componentwise =
        op.get_props().contains(Props::COMPONENTWISE) || op == Op::VectorTimesScalar;
    let Some(result) = ir.get_shape(instr).filter(|shape| shape.rows > 1) else {
        return false;
    };
    let is_separable = |value: Value| {
        ir.get_shape(value).is_some_and(|shape| {
            shape.columns == 1
                && (shape.rows == result.rows || shape.rows == 1 && op != Op::Bitcast)
                && ir.globals.get_header().has_arithmetic(shape.scalar)
        })
    };
    let has_rounding_mode = ir
        .globals
        .iter_annotations(ir.get_annotations(instr))
        .any(|annotation| annotation.get_decoration() == Some(Decoration::FPRoundingMode));
    is_componentwise
        && op.get_kind() == Kind::Alu
        && !has_rounding_mode
        && ir.iter_args(instr).chain([instr.into()]).all(is_separable)
}
