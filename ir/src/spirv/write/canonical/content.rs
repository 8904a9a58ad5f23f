//! The hash and the binding slot that identify each declaration, independently of ids.

use super::binary::{Binary, Instruction, get_annotation_section};
use shadewright_ops::{Decoration, Op};

/// Tables that are indexed by the old id.
pub(super) struct Content {
    /// A hash of the definition and its decorations.
    pub hashes: Vec<u64>,
    /// The set, binding, location, built-in, specialization id and block kind, packed in their order of significance.
    /// Zero without any.
    pub slots: Vec<u64>,
}

impl Content {
    pub fn new(binary: &Binary<'_>) -> Self {
        let mut hashes = vec![0; binary.get_id_bound()];
        let mut slots = vec![0u64; binary.get_id_bound()];
        let mut decoration_hashes = vec![0u64; binary.get_id_bound()];
        for instruction in &binary.instructions[..binary.declarations.end] {
            let hash = hash_instruction(binary, instruction, &hashes);
            if get_annotation_section(instruction.op) == Some(Op::Decorate) {
                // Sums do not depend on the order of the decorations.
                let words = binary.get_words(instruction);
                let target = words[0] as usize;
                decoration_hashes[target] = decoration_hashes[target].wrapping_add(hash);
                slots[target] = slots[target].wrapping_add(encode_slot(instruction.op, words));
            } else if instruction.result_id != 0 {
                let id = instruction.result_id as usize;
                hashes[id] = combine_hash(hash, decoration_hashes[id]);
            }
        }
        Self { hashes, slots }
    }
}

fn encode_slot(op: Op, words: &[u32]) -> u64 {
    let (decoration, value) = match (op, words) {
        (Op::Decorate, &[_, decoration]) => (decoration, decoration),
        (Op::Decorate, &[_, decoration, value])
        | (Op::MemberDecorate, &[_, _, decoration, value]) => (decoration, value),
        _ => return 0,
    };
    let shift = match Decoration(decoration) {
        Decoration::DescriptorSet => 48,
        Decoration::Binding => 32,
        Decoration::Location | Decoration::SpecId => 16,
        Decoration::BuiltIn | Decoration::Block | Decoration::BufferBlock => 0,
        _ => return 0,
    };
    (u64::from(value) + 1) << shift
}

/// Adds `value` to `hash`. Unlike the hashers of hash maps, it is the same on every platform.
pub(super) fn combine_hash(hash: u64, value: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = (hash ^ value).wrapping_add(1).wrapping_mul(GOLDEN_RATIO);
    product ^ product >> 29
}

/// A hash of the opcode and the operands, in which each id is replaced by its entry in `hashes`.
pub(super) fn hash_instruction(
    binary: &Binary<'_>,
    instruction: &Instruction,
    hashes: &[u64],
) -> u64 {
    let opcode_hash = combine_hash(0, instruction.op as u64);
    binary
        .iter_words(instruction)
        .fold(opcode_hash, |hash, (word, is_id)| {
            combine_hash(
                hash,
                if is_id {
                    hashes[word as usize]
                } else {
                    word.into()
                },
            )
        })
}
