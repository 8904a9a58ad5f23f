//! Derefs.

use super::TypeChecker;
use crate::ir::Type;
use crate::validate::error::{ValidationResult, create_error, ensure, fail};
use shadewright_ops::Op;

impl TypeChecker<'_> {
    #[inline]
    pub(super) fn check_deref(&self) -> ValidationResult {
        let target = self.globals.get_pointee_type(self.ty);
        ensure!(
            target.is_some() || self.globals.get_storage_class(self.ty).is_some(),
            "the result must be a pointer"
        );
        self.expect_operand_count(self.op.get_operand_specs().len())?;
        let expected = match self.op {
            Op::DerefVar => {
                let Some(var) = self.operands[0].as_var() else {
                    fail!("the operand must be a variable")
                };
                self.globals.get_pointee_type(self.globals.get_type(var))
            }
            Op::DerefCast => return self.get_operand_pointee(0).map(drop),
            Op::DerefPtrAsArray => self.expect_integer(1).and(self.get_operand_pointee(0))?,
            _ => Some(self.get_selected_type()?),
        };
        ensure!(target == expected, "the result points to the wrong type");
        Ok(())
    }

    /// The type of the member or element that the deref selects.
    #[inline]
    fn get_selected_type(&self) -> ValidationResult<Type> {
        let parent = self.get_operand_pointee(0)?.unwrap_or(Type::VOID);
        let is_struct = self.globals.get_op(parent) == Op::TypeStruct;
        let index = match self.op {
            Op::DerefStruct if is_struct => self.operands[1].as_literal(),
            Op::DerefStruct => None,
            Op::DerefArray => self.expect_integer(1).map(|()| (!is_struct).then_some(0))?,
            _ => (!is_struct).then_some(0),
        };
        let selected = index.and_then(|index| self.globals.get_element_type(parent, index));
        selected
            .ok_or_else(|| create_error(format_args!("the parent has no such member or element")))
    }
}
