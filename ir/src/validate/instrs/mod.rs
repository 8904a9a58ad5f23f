//! The operands and types of single instructions.

mod arithmetic;
mod composites;
mod control_flow;
mod derefs;
mod grammar;
mod intrinsics;
mod shapeless;

use super::declarations::has_values;
use super::error::{ValidationResult, create_error, ensure};
use crate::ir::{Globals, Inspect, Instr, Operand, Type, Value, View};
use shadewright_ops::{Kind, Op};

/// Whether values of the types `left` and `right` are interchangeable. A pointer's storage class is
/// not compared: it follows from the modes of its deref, and may be stale until `fixup_deref_modes`
/// has run.
#[inline]
pub(super) fn are_types_compatible(globals: &Globals, left: Type, right: Type) -> bool {
    left == right
        || globals
            .get_pointee_type(left)
            .is_some_and(|pointee| globals.get_pointee_type(right) == Some(pointee))
}

/// `has_only_values` is true if every operand is known to be a value.
#[inline]
pub(super) fn check_types(ir: View<'_>, instr: Instr, has_only_values: bool) -> ValidationResult {
    let op = ir.get_op(instr);
    let ty = ir.get_result_type(instr);
    let operands = ir.get_operands(instr);
    let checker = TypeChecker {
        ir,
        instr,
        globals: ir.globals,
        op,
        ty,
        operands,
    };
    match (op, op.get_kind()) {
        (_, Kind::Deref) => checker.check_deref(),
        (_, Kind::Jump) => checker.check_jump(),
        (_, Kind::Call) => {
            ensure!(
                ty != Type::VOID || !ir.is_used(instr),
                "the function returns void, but its result is used"
            );
            checker.check_call()
        }
        (Op::Load, _) if has_only_values && operands.len() == 1 && checker.is_deref_of(ty) => {
            Ok(())
        }
        (Op::Store, _)
            if has_only_values
                && operands.len() == 2
                && checker.is_deref_of(checker.get_operand_type(1)?) =>
        {
            Ok(())
        }
        (Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle, _) => {
            checker.check_composite()
        }
        (_, kind) => {
            if !has_only_values
                || op
                    .get_id_count_range()
                    .is_none_or(|(min_count, max_count)| {
                        !(min_count..=max_count).contains(&operands.len())
                    })
            {
                checker.check_grammar()?;
            }
            match op.get_signature() {
                Some(signature) => checker.check_arithmetic(signature),
                None if kind == Kind::Alu => checker.check_composite(),
                None => checker.check_intrinsic(),
            }
        }
    }
}

struct TypeChecker<'a> {
    ir: View<'a>,
    instr: Instr,
    globals: &'a Globals,
    op: Op,
    ty: Type,
    operands: &'a [Operand],
}

impl TypeChecker<'_> {
    #[inline]
    fn get_value(&self, position: usize) -> ValidationResult<Value> {
        let value = self
            .operands
            .get(position)
            .and_then(|operand| operand.as_value());
        value.ok_or_else(|| create_error(format_args!("operand {position} must be a value")))
    }

    #[inline]
    fn get_operand_type(&self, position: usize) -> ValidationResult<Type> {
        Ok(self.ir.get_type(self.get_value(position)?))
    }

    #[inline]
    fn expect_operand_type(&self, position: usize, expected: Type) -> ValidationResult {
        ensure!(
            are_types_compatible(self.globals, self.get_operand_type(position)?, expected),
            "operand {position} has the wrong type"
        );
        Ok(())
    }

    #[inline]
    fn expect_result_type(&self, expected: Option<Type>) -> ValidationResult {
        ensure!(
            expected.is_some_and(|expected| are_types_compatible(self.globals, self.ty, expected)),
            "the result has the wrong type"
        );
        Ok(())
    }

    #[inline]
    fn expect_operand_count(&self, count: usize) -> ValidationResult {
        ensure!(
            self.operands.len() == count,
            "the number of operands must be {count}"
        );
        Ok(())
    }

    #[inline]
    fn expect_integer(&self, position: usize) -> ValidationResult {
        ensure!(
            self.globals.get_op(self.get_operand_type(position)?) == Op::TypeInt,
            "operand {position} must be an integer"
        );
        Ok(())
    }

    /// The pointee type of the operand at `position`, or `None` for an untyped pointer.
    #[inline(always)]
    fn get_operand_pointee(&self, position: usize) -> ValidationResult<Option<Type>> {
        let ty = self.get_operand_type(position)?;
        let pointee = self.globals.get_pointee_type(ty);
        ensure!(
            pointee.is_some() || self.globals.get_storage_class(ty).is_some(),
            "operand {position} must be a pointer"
        );
        Ok(pointee)
    }

    /// Whether the first operand is a deref of exactly this type, as it is in nearly every load and store.
    #[inline(always)]
    fn is_deref_of(&self, ty: Type) -> bool {
        let deref = self.operands[0]
            .as_instr()
            .filter(|&def| self.ir.get_op(def).get_kind() == Kind::Deref);
        deref.is_some_and(|deref| {
            self.globals
                .get_pointee_type(self.ir.get_result_type(deref))
                == Some(ty)
        }) && has_values(self.globals, ty)
    }
}
