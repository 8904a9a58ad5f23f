//! A sequence of encoded instructions.

use crate::ir::{Globals, Operand, Type, TypeKind};
use shadewright_ops::{Encoding, Op};

#[derive(Default)]
pub(in crate::spirv) struct Section {
    pub words: Vec<u32>,
    pub has_overflowed: bool,
}

impl Section {
    pub fn with_capacity(words: usize) -> Self {
        Self {
            words: Vec::with_capacity(words),
            has_overflowed: false,
        }
    }

    /// Starts an instruction and returns its offset, which must be passed to
    /// [`Self::end_instruction`] to set the word count.
    #[inline]
    pub fn begin_instruction(&mut self, op: Op) -> usize {
        let Encoding::Core(opcode) = op.get_encoding() else {
            unreachable!("{op} is not a core instruction")
        };
        self.words.push(opcode.into());
        self.words.len() - 1
    }

    #[inline]
    pub fn end_instruction(&mut self, start: usize) {
        let word_count = self.words.len() - start;
        self.has_overflowed |= word_count > u16::MAX.into();
        self.words[start] |= (word_count as u32) << 16;
    }

    #[inline]
    pub fn push(&mut self, word: u32) {
        self.words.push(word);
    }

    #[inline]
    pub fn push_instruction(&mut self, op: Op, words: &[u32]) {
        let start = self.begin_instruction(op);
        self.words.extend_from_slice(words);
        self.end_instruction(start);
    }

    /// Appends a literal word or a string.
    #[inline(always)]
    pub fn push_literal(&mut self, globals: &Globals, operand: Operand) {
        if let Some(word) = globals.get_literal_word(operand) {
            self.push(word);
        } else if let Some(text) = operand.as_text() {
            self.words.extend_from_slice(globals.get_text_words(text));
        }
    }

    /// Appends a literal of the scalar type `ty`. A signed one narrower than 32 bits is
    /// sign-extended.
    pub fn push_number(&mut self, globals: &Globals, ty: Type, bits: u64) {
        let width = globals.get_scalar_width(ty).unwrap_or(32);
        let is_signed = matches!(
            globals.get_type_kind(ty),
            TypeKind::Int { signed: true, .. }
        );
        let bits = if is_signed {
            (((bits << (64 - width)) as i64) >> (64 - width)) as u64
        } else {
            bits
        };
        self.push(bits as u32);
        if width > 32 {
            self.push((bits >> 32) as u32);
        }
    }

    pub fn append(&mut self, other: &Self) {
        self.words.extend_from_slice(&other.words);
        self.has_overflowed |= other.has_overflowed;
    }
}
