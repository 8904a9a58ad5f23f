//! A builder method for each arithmetic operation, generated from the opcode table.

use super::misuse::reject_call;
use super::{EditState, Editor, IntoArgument};
use crate::effects::Contract;
use crate::ir::{Inspect, Operand, Type, Value};
use shadewright_ops::{Op, ResultType, Shape};
use smallvec::SmallVec;

shadewright_macros::arithmetic_builders!();

impl EditState {
    /// Builds an operation that has a signature. Without `ty`, the result type is inferred from the
    /// operands.
    #[track_caller]
    pub(crate) fn build_arithmetic(&mut self, op: Op, ty: Option<Type>, args: &[Value]) -> Value {
        let ty = ty.or_else(|| self.infer_result_type(op, args));
        let ty = ty.unwrap_or_else(|| {
            reject_call(format_args!(
                "the operands do not have the types that {op} takes"
            ))
        });
        let mut operands: SmallVec<Operand, 4> = args.iter().map(|&arg| arg.into()).collect();
        // An integer dot product of scalars needs a packed vector format operand, which has one
        // valid value.
        if op.get_operand_specs().len() > args.len()
            && self
                .as_view()
                .get_shape(args[0])
                .is_some_and(|shape| shape.rows == 1)
        {
            operands.push(Operand::from_small_literal(0));
        }
        self.insert(op, ty, &operands).into()
    }

    fn infer_result_type(&mut self, op: Op, args: &[Value]) -> Option<Type> {
        let ir = self.as_view();
        let signature = op.get_signature()?;
        if let ResultType::Operand(position) = signature.get_result_type() {
            return Some(ir.get_type(args[position]));
        }
        let shapes: SmallVec<Shape, 4> = args
            .iter()
            .map(|&arg| ir.get_shape(arg))
            .collect::<Option<_>>()?;
        Some(
            self.get_globals_mut()
                .intern_shape_type(signature.infer_result_shape(&shapes)?, false),
        )
    }
}
