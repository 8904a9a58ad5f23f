//! Splits words into instructions, and decodes their operands.

use super::{ReadError, ReadProblem, Reader, Result};
use crate::ir::{Operand, Type};
use crate::spirv::HEADER_WORD_COUNT;
use shadewright_ops::{
    Op, OperandError, OperandKind, OperandSpec, Quantifier, Word, walk_operands,
};

#[derive(Clone, Copy)]
pub(in crate::spirv) struct Instruction<'a> {
    pub op: Op,
    pub offset: usize,
    /// The words after the opcode.
    pub words: &'a [u32],
}

impl Instruction<'_> {
    #[cold]
    pub fn make_error(self, problem: ReadProblem) -> ReadError {
        ReadError {
            word: self.offset,
            op: Some(self.op),
            problem,
        }
    }
}

pub(in crate::spirv) struct Instructions<'a> {
    words: &'a [u32],
    pub offset: usize,
}

impl<'a> Instructions<'a> {
    pub fn new(words: &'a [u32]) -> Self {
        Self {
            words,
            offset: HEADER_WORD_COUNT,
        }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Instruction<'a>>, ReadError> {
        let offset = self.offset;
        let Some(&first_word) = self.words.get(offset) else {
            return Ok(None);
        };
        let word_count = (first_word >> 16) as usize;
        let op = Op::from_spirv(first_word as u16);
        let problem = match (op, self.words.get(offset + 1..offset + word_count)) {
            (Some(op), Some(words)) => {
                self.offset += word_count;
                return Ok(Some(Instruction { op, offset, words }));
            }
            _ if word_count == 0 => ReadProblem::EmptyInstruction,
            (None, _) => ReadProblem::UnknownOpcode(first_word as u16),
            (_, None) => ReadProblem::Truncated,
        };
        Err(ReadError {
            word: offset,
            op,
            problem,
        })
    }
}

/// An instruction's result type and id, and the operand words that follow them.
pub(super) struct InstructionFields<'a> {
    pub ty: Type,
    pub id: Option<u32>,
    pub operand_words: &'a [u32],
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn split_fields(
        &self,
        instruction: Instruction<'a>,
    ) -> Result<InstructionFields<'a>> {
        Ok(
            match (
                instruction.op.has_type(),
                instruction.op.has_result(),
                instruction.words,
            ) {
                (true, _, [ty, id, operand_words @ ..]) => InstructionFields {
                    ty: self.ids.get_type(*ty)?,
                    id: Some(*id),
                    operand_words,
                },
                (false, true, [id, operand_words @ ..]) => InstructionFields {
                    ty: Type::VOID,
                    id: Some(*id),
                    operand_words,
                },
                (false, false, operand_words) => InstructionFields {
                    ty: Type::VOID,
                    id: None,
                    operand_words,
                },
                _ => return Err(ReadProblem::OperandCount),
            },
        )
    }

    /// Appends the operands in `words` to `self.operands`, and adds the undefined ids to
    /// `self.unresolved`.
    pub(super) fn decode_operands(&mut self, specs: &[OperandSpec], words: &[u32]) -> Result<()> {
        let Self {
            module,
            ids,
            operands,
            unresolved,
            ..
        } = self;
        walk_operands(specs, words, |word| {
            let operand = match word {
                Word::Id(id) => ids.get(id).unwrap_or_else(|| {
                    unresolved.push((operands.len(), id));
                    Operand::from_small_literal(0)
                }),
                Word::Literal(word, _) => module.globals.encode_literal(word),
                Word::String(words) => module.globals.add_text_words(words).into(),
            };
            operands.push(operand);
        })?;
        Ok(())
    }

    /// As [`Self::decode_operands`], for a decoration or an execution mode, which is the last of
    /// `specs`. If it is unknown, `op` determines the kind of its parameters.
    pub(super) fn decode_extensible(
        &mut self,
        op: Op,
        specs: &[OperandSpec],
        words: &[u32],
    ) -> Result<()> {
        let result = self.decode_operands(specs, words);
        let Err(ReadProblem::Operands(OperandError::UnknownEnumerant(
            OperandKind::Decoration | OperandKind::ExecutionMode,
            _,
        ))) = result
        else {
            return result;
        };
        let kind = match op {
            Op::DecorateId | Op::MemberDecorateIdEXT | Op::ExecutionModeId => OperandKind::IdRef,
            Op::DecorateString | Op::MemberDecorateString => OperandKind::LiteralString,
            _ => OperandKind::LiteralInteger,
        };
        let parameters = OperandSpec {
            kind,
            quantifier: Quantifier::Many,
        };
        self.decode_operands(&[parameters], &words[specs.len()..])
    }

    /// Like [`Self::decode_operands`], but every id must already be defined.
    #[inline(always)]
    pub(super) fn decode_defined(&mut self, op: Op, words: &[u32]) -> Result<()> {
        if op
            .get_id_count_range()
            .is_some_and(|(min_count, max_count)| (min_count..=max_count).contains(&words.len()))
        {
            return self.decode_ids(words);
        }
        self.decode_ids_and_literals(op, words)
    }

    /// The most common combinations of ids and literals are decoded without the grammar.
    fn decode_ids_and_literals(&mut self, op: Op, words: &[u32]) -> Result<()> {
        let leading_ids = match op {
            Op::TypeVector | Op::TypeMatrix if words.len() == 2 => 1,
            Op::CompositeExtract => 1,
            Op::CompositeInsert | Op::VectorShuffle => 2,
            _ => usize::MAX,
        };
        if let Some((ids, literals)) = words.split_at_checked(leading_ids) {
            self.decode_ids(ids)?;
            literals
                .iter()
                .for_each(|&word| self.operands.push(self.module.globals.encode_literal(word)));
            return Ok(());
        }
        // The storage classes of SPIR-V 1.0, and `StorageBuffer` from 1.3, have the values up to
        // this one and need no lookup in the grammar.
        const LAST_CORE_STORAGE_CLASS: u32 = 12;
        if let (
            Op::TypePointer | Op::Variable,
            &[class @ 0..=LAST_CORE_STORAGE_CLASS, ref ids @ ..],
        ) = (op, words)
            && (ids.len() == 1 || ids.is_empty() && op == Op::Variable)
        {
            self.operands.push(Operand::from_small_literal(class));
            return self.decode_ids(ids);
        }
        self.decode_operands(op.get_operand_specs(), words)?;
        self.require_resolved()
    }

    #[inline(always)]
    pub(super) fn decode_ids(&mut self, ids: &[u32]) -> Result<()> {
        for &id in ids {
            self.operands.push(self.ids.get_defined(id)?);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn require_resolved(&self) -> Result<()> {
        self.unresolved
            .first()
            .map_or(Ok(()), |&(_, id)| Err(ReadProblem::Undefined(id)))
    }

    /// Records the unresolved operands as forward references. `self.operands` must just have been
    /// appended to the global operand pool.
    #[inline]
    pub(super) fn record_forward_references(&mut self, instruction: Instruction<'a>) {
        let start = self
            .module
            .globals
            .operands
            .len()
            .saturating_sub(self.operands.len());
        self.forward_references.extend(
            self.unresolved
                .drain(..)
                .map(|(position, id)| (start + position, id, instruction)),
        );
    }
}
