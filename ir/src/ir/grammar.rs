//! Matching operand lists against the SPIR-V grammar.

use super::{Globals, Operand};
use shadewright_ops::{Category, OperandError, OperandKind, OperandSpec, Word, walk_operands};
use smallvec::SmallVec;

impl Globals {
    /// Calls `visit` with the index of each operand and its kind according to `specs`. Every id is
    /// an `IdRef`.
    ///
    /// Fails if the operand count is wrong, or if an operand is not the id, number or string that
    /// `specs` expects.
    pub fn visit_operand_kinds(
        &self,
        specs: &[OperandSpec],
        operands: &[Operand],
        mut visit: impl FnMut(usize, OperandKind),
    ) -> Result<(), OperandError> {
        // A zero word is a placeholder for an id, and for a whole string.
        let words: SmallVec<u32, 16> = operands
            .iter()
            .map(|&operand| self.get_literal_word(operand).unwrap_or(0))
            .collect();
        let mut position = 0;
        let mut kind_result = Ok(());
        let walk_result = walk_operands(specs, &words, |word| {
            let is_number = self.get_literal_word(operands[position]).is_some();
            let is_text = operands[position].as_text().is_some();
            let (kind, is_expected_kind) = match word {
                Word::Id(_) => (OperandKind::IdRef, !is_number && !is_text),
                Word::Literal(_, kind) => (kind, is_number),
                Word::String(_) => (OperandKind::LiteralString, is_text),
            };
            if !is_expected_kind && kind_result.is_ok() {
                kind_result = Err(OperandError::Mismatch(position, kind));
            }
            visit(position, kind);
            position += 1;
        });
        if let Err(OperandError::UnknownEnumerant(
            OperandKind::Decoration | OperandKind::ExecutionMode,
            _,
        )) = walk_result
        {
            // The grammar lacks these parameters. The reader derived their kind from the opcode,
            // and each operand's tag stores it.
            for (index, &operand) in operands.iter().enumerate().skip(position) {
                let kind = match operand.as_text() {
                    Some(_) => OperandKind::LiteralString,
                    None if self.get_literal_word(operand).is_some() => OperandKind::LiteralInteger,
                    None => OperandKind::IdRef,
                };
                visit(index, kind);
            }
            return kind_result;
        }
        kind_result.and(walk_result)
    }

    /// Calls `visit` with each value of an enumeration, and each set bit of a mask, among `operands`.
    pub fn visit_enumerants(
        &self,
        specs: &[OperandSpec],
        operands: &[Operand],
        mut visit: impl FnMut(OperandKind, u32),
    ) {
        // The IR's operands of jumps, phis and constants differ from the grammar's, and have no enumerants.
        _ = self.visit_operand_kinds(specs, operands, |position, kind| {
            let Some(word) = self.get_literal_word(operands[position]) else {
                return;
            };
            match kind.get_category() {
                Category::Enum => visit(kind, word),
                Category::Mask => (0..u32::BITS)
                    .map(|index| word & 1 << index)
                    .filter(|&bit| bit != 0)
                    .for_each(|bit| visit(kind, bit)),
                _ => {}
            }
        });
    }
}
