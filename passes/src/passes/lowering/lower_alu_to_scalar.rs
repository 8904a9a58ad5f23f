use crate::forms::is_separable_vector_operation;
use crate::prelude::*;

/// Splits each componentwise vector operation into one scalar operation per component.
#[instr_pass(validated, ensures(scalar_alu), matches(Alu))]
pub fn lower_alu_to_scalar(b: &mut Editor, instr: Instr) {
    if !is_separable_vector_operation(b.as_view(), instr) {
        return;
    }
    let ty = b.get_type(instr);
    let op = if let VectorTimesScalar(..) = instr {
        Op::FMul
    } else {
        b.get_op(instr)
    };
    let args: Vec<Value> = b.iter_args(instr).collect();
    let mut components = Vec::new();
    for index in 0..b.get_shape(instr).map_or(0, |shape| shape.rows.into()) {
        let mut operands: Vec<Operand> = Vec::new();
        for &arg in &args {
            let is_scalar = b.get_shape(arg).is_some_and(|shape| shape.rows == 1);
            operands.push(
                if is_scalar {
                    arg
                } else {
                    b.extract(arg, &[index])
                }
                .into(),
            );
        }
        components.push(
            b.build_instr(op, b.get_globals().get_scalar_type(ty), &operands)
                .into(),
        );
    }
    b.replace_with(b.construct(ty, &components));
}
