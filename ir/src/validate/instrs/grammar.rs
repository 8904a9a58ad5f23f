//! The operands of an instruction, as SPIR-V's grammar specifies them.

use super::TypeChecker;
use crate::validate::error::{ValidationResult, create_error, ensure};
use shadewright_ops::{Category, Op, OperandKind, Props};

impl TypeChecker<'_> {
    pub(super) fn check_grammar(&self) -> ValidationResult {
        use Op::*;
        // Passes assume that the id operands of a modelled operation are values. These operations
        // also reference types or functions.
        let has_non_value_ids = self.op.get_props() == Props::IMPURE && self.op != ControlBarrier
            || matches!(
                self.op,
                CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV | UntypedArrayLengthKHR
            )
            || matches!(
                self.op,
                UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | UntypedImageTexelPointerEXT
            )
            || matches!(
                self.op,
                UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR
            );
        if self.op == ExtInst {
            let set = self
                .operands
                .first()
                .and_then(|set| set.as_meta())
                .map(|set| self.globals.get_op(set));
            let is_numbered = self
                .operands
                .get(1)
                .is_some_and(|&number| self.globals.get_literal_word(number).is_some());
            ensure!(
                set == Some(ExtInstImport) && is_numbered,
                "the first two operands must be an imported set and an instruction number"
            );
            return Ok(());
        }
        let mut non_value_position = None;
        let mut follows_access_mask = false;
        let grammar_result = self.globals.visit_operand_kinds(
            self.op.get_operand_specs(),
            self.operands,
            |position, kind| {
                follows_access_mask |= kind == OperandKind::MemoryAccess;
                if kind.get_category() == Category::Id
                    && !has_non_value_ids
                    && self.operands[position].as_value().is_none()
                    && !(follows_access_mask && self.is_alias_scope_list(position))
                {
                    non_value_position.get_or_insert(position);
                }
            },
        );
        grammar_result.map_err(|error| create_error(format_args!("{error}")))?;
        non_value_position.map_or(Ok(()), |position| self.get_value(position).map(drop))
    }

    fn is_alias_scope_list(&self, position: usize) -> bool {
        self.operands[position]
            .as_meta()
            .is_some_and(|list| self.globals.get_op(list) == Op::AliasScopeListDeclINTEL)
    }
}
