//! A written module, split into instructions, with the positions of its ids.

use crate::spirv::HEADER_WORD_COUNT;
use rustc_hash::FxHashMap;
use shadewright_ops::{Class, Op, OperandSpec, Word, get_ext_operand_specs, walk_operands};
use std::ops::Range;

/// The index of the id bound in the module header.
const BOUND_INDEX: usize = 3;

pub(super) struct Instruction {
    pub op: Op,
    /// Zero if the instruction has no result.
    pub result_id: u32,
    /// The indices of the words that follow the opcode.
    pub word_indices: Range<usize>,
}

pub(super) struct Binary<'a> {
    pub words: &'a [u32],
    /// Parallel to `words`.
    pub is_id: Vec<bool>,
    pub instructions: Vec<Instruction>,
    /// The range of `instructions` with the types, constants and global variables.
    pub declarations: Range<usize>,
}

impl<'a> Binary<'a> {
    pub fn parse(words: &'a [u32]) -> Self {
        let mut binary = Binary {
            words,
            is_id: vec![false; words.len()],
            instructions: Vec::new(),
            declarations: 0..0,
        };
        let mut set_names = FxHashMap::default();
        // For each 64-bit integer type and each value of one: a `Switch` on it has two-word literals.
        let mut is_wide = vec![false; binary.get_id_bound()];
        let mut start = HEADER_WORD_COUNT;
        while let Some(&first_word) = words.get(start) {
            let op = Op::from_spirv(first_word as u16).expect("the writer emits known opcodes");
            let end = start + (first_word >> 16) as usize;
            let operands_start =
                start + 1 + usize::from(op.has_type()) + usize::from(op.has_result());
            let result_id = if op.has_result() {
                words[operands_start - 1]
            } else {
                0
            };
            let operands = &words[operands_start..end];
            is_wide[result_id as usize] = match op {
                Op::TypeInt => operands[0] > 32,
                _ => op.has_type() && is_wide[words[start + 1] as usize],
            };
            binary.is_id[start + 1..operands_start].fill(true);
            let is_id = &mut binary.is_id[operands_start..end];
            match op {
                Op::ExtInstImport => _ = set_names.insert(result_id, decode_string(operands)),
                Op::Switch => mark_switch_ids(is_id, is_wide[operands[0] as usize]),
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                    is_id[0] = true;
                    match get_ext_operand_specs(&set_names[&operands[0]], operands[1]) {
                        Some(specs) => mark_ids(op, specs, &operands[2..], &mut is_id[2..]),
                        None => is_id[2..].fill(true),
                    }
                }
                _ => mark_ids(op, op.get_operand_specs(), operands, is_id),
            }
            binary.instructions.push(Instruction {
                op,
                result_id,
                word_indices: start + 1..end,
            });
            start = end;
        }
        binary.declarations = find_declarations(&binary.instructions);
        binary
    }

    pub fn get_id_bound(&self) -> usize {
        self.words[BOUND_INDEX] as usize
    }

    /// The words that follow the opcode.
    pub fn get_words(&self, instruction: &Instruction) -> &[u32] {
        &self.words[instruction.word_indices.clone()]
    }

    /// The words that follow the opcode, each with whether it is an id.
    pub fn iter_words(
        &self,
        instruction: &Instruction,
    ) -> impl DoubleEndedIterator<Item = (u32, bool)> {
        instruction
            .word_indices
            .clone()
            .map(|index| (self.words[index], self.is_id[index]))
    }

    /// The ids that the instruction references, its result type included.
    pub fn iter_references(
        &self,
        instruction: &Instruction,
    ) -> impl DoubleEndedIterator<Item = u32> {
        self.iter_words(instruction)
            .filter(|&(word, is_id)| is_id && word != instruction.result_id)
            .map(|(id, _)| id)
    }

    /// The module with the instructions at the indices in `order`, and each id replaced with its entry in `new_ids`.
    pub fn encode(&self, order: &[usize], new_ids: &[u32]) -> Vec<u32> {
        let mut words = Vec::with_capacity(self.words.len());
        words.extend(&self.words[..HEADER_WORD_COUNT]);
        words[BOUND_INDEX] = new_ids.iter().max().map_or(1, |max_id| max_id + 1);
        for instruction in order.iter().map(|&index| &self.instructions[index]) {
            words.push(self.words[instruction.word_indices.start - 1]);
            let renumber = |(word, is_id)| if is_id { new_ids[word as usize] } else { word };
            words.extend(self.iter_words(instruction).map(renumber));
        }
        words
    }
}

fn decode_string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    bytes
        .take_while(|&byte| byte != 0)
        .map(char::from)
        .collect()
}

fn mark_ids(op: Op, specs: &[OperandSpec], operands: &[u32], is_id: &mut [bool]) {
    let mut index = 0;
    let result = walk_operands(specs, operands, |word| {
        is_id[index] = matches!(word, Word::Id(_));
        index += if let Word::String(words) = word {
            words.len()
        } else {
            1
        };
    });
    // The opcode determines the parameters of a decoration or an execution mode that the grammar lacks.
    if result.is_err() {
        is_id[index..].fill(matches!(
            op,
            Op::DecorateId | Op::MemberDecorateIdEXT | Op::ExecutionModeId
        ));
    }
}

fn mark_switch_ids(is_id: &mut [bool], has_wide_literals: bool) {
    is_id[0] = true;
    let case_word_count = 2 + usize::from(has_wide_literals);
    is_id[1..]
        .iter_mut()
        .step_by(case_word_count)
        .for_each(|is_label| *is_label = true);
}

fn find_declarations(instructions: &[Instruction]) -> Range<usize> {
    let find_first = |predicate: fn(Op) -> bool| {
        let index = instructions
            .iter()
            .position(|instruction| predicate(instruction.op));
        index.unwrap_or(instructions.len())
    };
    let start = find_first(|op| op.get_class() == Class::Type || op == Op::TypeForwardPointer);
    start..find_first(|op| op == Op::Function)
}

/// `Name` or `Decorate`, for an instruction of that section whose first operand is its target.
pub(super) fn get_annotation_section(op: Op) -> Option<Op> {
    match op {
        Op::Name | Op::MemberName => Some(Op::Name),
        Op::Decorate
        | Op::DecorateId
        | Op::DecorateString
        | Op::MemberDecorate
        | Op::MemberDecorateIdEXT
        | Op::MemberDecorateString => Some(Op::Decorate),
        _ => None,
    }
}
