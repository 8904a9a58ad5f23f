//! The operations that build, take apart and copy composites.

use super::TypeChecker;
use crate::ir::{Inspect, Type};
use crate::validate::declarations::{check_constituents, check_replicated};
use crate::validate::error::{ValidationResult, ensure, fail};
use shadewright_ops::Op;

impl TypeChecker<'_> {
    pub(super) fn check_composite(&self) -> ValidationResult {
        match self.op {
            Op::CompositeExtract => {
                self.expect_result_type(Some(self.get_indexed_type(self.get_operand_type(0)?, 1)?))
            }
            Op::CompositeInsert => self
                .expect_operand_type(1, self.ty)
                .and(self.expect_operand_type(0, self.get_indexed_type(self.ty, 2)?)),
            Op::CompositeConstruct
                if matches!(
                    self.globals.get_op(self.ty),
                    Op::TypeVector | Op::TypeVectorIdEXT
                ) =>
            {
                self.check_vector_construct()
            }
            Op::CompositeConstruct => {
                let types = self.operands.iter().map(|constituent| {
                    constituent
                        .as_value()
                        .map(|constituent| self.ir.get_type(constituent))
                });
                check_constituents(self.globals, self.ty, types)
            }
            Op::CompositeConstructReplicateEXT => {
                check_replicated(self.globals, self.ty, Some(self.get_operand_type(0)?))
            }
            Op::VectorShuffle => self.check_shuffle(),
            Op::VectorExtractDynamic => self
                .expect_result_type(self.get_vector_info(self.get_operand_type(0)?)?.0)
                .and(self.expect_integer(1)),
            Op::VectorInsertDynamic => {
                let component = self.get_vector_info(self.ty)?.0.unwrap_or(Type::VOID);
                self.expect_operand_type(0, self.ty)
                    .and(self.expect_operand_type(1, component))
                    .and(self.expect_integer(2))
            }
            Op::CopyObject => self.expect_operand_type(0, self.ty),
            Op::CopyLogical => self.check_copy_logical(),
            _ => Ok(()),
        }
    }

    /// The type that the literal indices from operand `start` on select within `ty`.
    fn get_indexed_type(&self, mut ty: Type, start: usize) -> ValidationResult<Type> {
        ensure!(
            self.operands.len() > start,
            "the instruction requires at least one index"
        );
        for &index in &self.operands[start..] {
            let Some(index) = index.as_literal() else {
                fail!("an index must be a small literal")
            };
            let in_range = self
                .globals
                .get_element_count(ty)
                .is_none_or(|count| index < count);
            ty = match self.globals.get_element_type(ty, index) {
                Some(element_type) if in_range => element_type,
                _ => fail!("index {index} is out of range"),
            };
        }
        Ok(ty)
    }

    /// The component type and, if it is known, the component count of the vector type `ty`.
    fn get_vector_info(&self, ty: Type) -> ValidationResult<(Option<Type>, Option<u32>)> {
        ensure!(
            matches!(
                self.globals.get_op(ty),
                Op::TypeVector | Op::TypeVectorIdEXT
            ),
            "the instruction requires a vector type"
        );
        Ok((
            self.globals.get_element_type(ty, 0),
            self.globals.get_element_count(ty),
        ))
    }

    fn check_vector_construct(&self) -> ValidationResult {
        let (component, length) = self.get_vector_info(self.ty)?;
        let mut total_count = Some(0u32);
        for position in 0..self.operands.len() {
            let ty = self.get_operand_type(position)?;
            let (constituent, count) = if Some(ty) == component {
                (component, Some(1))
            } else {
                self.get_vector_info(ty).unwrap_or_default()
            };
            ensure!(
                constituent == component,
                "operand {position} has the wrong type"
            );
            total_count = total_count
                .zip(count)
                .map(|(total_count, count)| total_count.saturating_add(count));
        }
        ensure!(
            total_count
                .zip(length)
                .is_none_or(|(total_count, length)| total_count == length),
            "the operands' component count differs from that of the result"
        );
        Ok(())
    }

    fn check_shuffle(&self) -> ValidationResult {
        let (component, length) = self.get_vector_info(self.ty)?;
        let (first_component, first_count) = self.get_vector_info(self.get_operand_type(0)?)?;
        let (second_component, second_count) = self.get_vector_info(self.get_operand_type(1)?)?;
        ensure!(
            first_component == component && second_component == component,
            "the vectors must have the same component type"
        );
        let indices = &self.operands[2..];
        let source_count = first_count
            .zip(second_count)
            .map(|(first, second)| first + second);
        ensure!(
            length.is_none_or(|length| indices.len() == length as usize),
            "the index count differs from the result's component count"
        );
        let is_in_range = |index: u32| {
            index == u32::MAX || source_count.is_none_or(|source_count| index < source_count)
        };
        ensure!(
            indices
                .iter()
                .all(|index| index.as_literal().is_some_and(is_in_range)),
            "a component is out of range"
        );
        Ok(())
    }

    fn check_copy_logical(&self) -> ValidationResult {
        ensure!(
            self.globals
                .is_logical_match(self.ty, self.get_operand_type(0)?),
            "the types do not match logically"
        );
        Ok(())
    }
}
