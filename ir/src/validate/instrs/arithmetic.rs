//! The operations that have a [`Signature`].

use super::TypeChecker;
use crate::ir::{Inspect, Type, TypeKind};
use crate::validate::error::{ValidationResult, create_error, ensure, fail};
use shadewright_ops::{Op, Scalar, Shape, Signature, Signedness};

impl TypeChecker<'_> {
    #[inline]
    pub(super) fn check_arithmetic(&self, signature: &Signature) -> ValidationResult {
        if signature.is_uniform()
            && self.operands.iter().all(|operand| {
                operand
                    .as_value()
                    .is_some_and(|value| self.ir.get_type(value) == self.ty)
            })
            && self
                .globals
                .get_shape(self.ty)
                .is_some_and(|shape| signature.accepts_shape(shape))
        {
            return Ok(());
        }
        let mut shapes = [Shape::from_scalar(Scalar::Bool); 4];
        let shapes = &mut shapes[..signature.get_arity()];
        let (first, second) = if signature.returns_pair() {
            self.get_result_member_types()?
        } else {
            (self.ty, self.ty)
        };
        let (Some(result), Some(second)) = (
            self.globals.get_shape(first),
            self.globals.get_shape(second),
        ) else {
            return self.check_shapeless_arithmetic(signature);
        };
        for (position, shape) in shapes.iter_mut().enumerate() {
            let Some(operand_shape) = self.globals.get_shape(self.get_operand_type(position)?)
            else {
                return self.check_shapeless_arithmetic(signature);
            };
            *shape = operand_shape;
        }
        let mut checked = signature.check_shapes(result, shapes);
        if signature.returns_pair() {
            checked = checked.and(signature.check_second_member(second, shapes));
        }
        checked.map_err(|error| create_error(format_args!("{error}")))?;
        match self.op {
            Op::Select => self
                .expect_operand_type(1, self.ty)
                .and(self.expect_operand_type(2, self.ty)),
            _ if signature.get_signedness() == Signedness::Any => Ok(()),
            _ => self.check_signedness(signature.get_signedness(), first),
        }
    }

    pub(super) fn get_result_member_types(&self) -> ValidationResult<(Type, Type)> {
        let members = self
            .globals
            .get_element_type(self.ty, 0)
            .zip(self.globals.get_element_type(self.ty, 1));
        match members {
            Some(types)
                if self.globals.get_type_kind(self.ty) == (TypeKind::Struct { members: 2 }) =>
            {
                Ok(types)
            }
            _ => fail!("the result must be a struct of two members"),
        }
    }

    fn check_signedness(&self, signs: Signedness, result: Type) -> ValidationResult {
        let is_signed = matches!(
            self.globals
                .get_type_kind(self.globals.get_scalar_type(result)),
            TypeKind::Int { signed: true, .. }
        );
        ensure!(
            signs == Signedness::Same || !is_signed,
            "the result must be unsigned"
        );
        match signs {
            Signedness::Unsigned => self
                .expect_operand_type(0, result)
                .and(self.expect_operand_type(1, result)),
            Signedness::Same => self.expect_operand_type(0, result),
            _ => Ok(()),
        }
    }
}
