//! The words of one variant.

use super::liveness::{JumpRewrite, Liveness, Presence};
use super::segments::{Node, SegmentIndex, SegmentKind};
use crate::ir::{Const, Globals, Type};
use crate::spirv::HEADER_WORD_COUNT;
use crate::spirv::write::Section;
use shadewright_ops::Op;

pub fn emit_variant(
    words: &[u32],
    index: &SegmentIndex,
    liveness: &Liveness,
    frozen: &Globals,
) -> Vec<u32> {
    let mut out = Section::with_capacity(words.len());
    out.words.extend_from_slice(&words[..HEADER_WORD_COUNT]);
    for segment in &index.segments {
        let state = liveness.states[segment.owner];
        let words = &words[segment.words.clone()];
        let get_target_label = || state.taken_target.map_or(0, |node| index.get_node(node).id);
        match (state.presence, segment.kind, state.jump_rewrite) {
            (Presence::Placeholder, SegmentKind::Label, _) => {
                emit_placeholder(&mut out, index, segment.owner)
            }
            (Presence::Placeholder | Presence::Deleted, ..)
            | (_, SegmentKind::SelectionMerge, JumpRewrite::Branch) => {}
            (_, SegmentKind::ConditionalJump, JumpRewrite::Branch) => {
                out.push_instruction(Op::Branch, &[get_target_label()])
            }
            (_, SegmentKind::ConditionalJump, JumpRewrite::DefaultOnlySwitch) => {
                let selector = words[1];
                out.push_instruction(Op::Switch, &[selector, get_target_label()])
            }
            (_, SegmentKind::Phi, _) => {
                emit_phi(&mut out, index, liveness, segment.owner, &words[1..])
            }
            (_, SegmentKind::SpecConstant(constant), _) => {
                emit_frozen_constant(&mut out, frozen, constant, &words[1..])
            }
            _ => out.words.extend_from_slice(words),
        }
    }
    out.words.shrink_to_fit();
    out.words
}

/// A loop must have a back edge, even if it never repeats.
fn emit_placeholder(out: &mut Section, index: &SegmentIndex, node: Node) {
    out.push_instruction(Op::Label, &[index.get_node(node).id]);
    match index
        .get_block_node(node)
        .and_then(|block| block.loop_header)
    {
        Some(header) => out.push_instruction(Op::Branch, &[index.get_node(header).id]),
        None => out.push_instruction(Op::Unreachable, &[]),
    }
}

/// Emits the phi with the words `operands`, and a source for each edge into `node` that the variant has.
fn emit_phi(
    out: &mut Section,
    index: &SegmentIndex,
    liveness: &Liveness,
    node: Node,
    operands: &[u32],
) {
    let (type_and_id, sources) = operands.split_at(2);
    let start = out.begin_instruction(Op::Phi);
    out.words.extend_from_slice(type_and_id);
    for &[value, label] in sources.as_chunks().0 {
        let predecessor = liveness.states[index.owners_by_id[label as usize]];
        let has_edge =
            predecessor.jump_rewrite == JumpRewrite::None || predecessor.taken_target == Some(node);
        if predecessor.presence == Presence::Live && has_edge {
            out.words.extend([value, label]);
        }
    }
    if let Some(latch) = index
        .get_block_node(node)
        .and_then(|block| block.continue_target)
        && liveness.states[latch].presence == Presence::Placeholder
    {
        // The back edge is never taken, so any value of the phi's type is correct, such as the phi itself.
        out.words.extend([type_and_id[1], index.get_node(latch).id]);
    }
    out.end_instruction(start);
}

/// Emits the specialization constant with the words `operands` as `frozen` declares it.
fn emit_frozen_constant(out: &mut Section, frozen: &Globals, constant: Const, operands: &[u32]) {
    let ty = frozen.get_type(constant);
    let type_and_id = &operands[..2];
    match frozen.get_bits(constant) {
        None => out.push_instruction(frozen.get_op(constant), operands),
        Some(0) if ty == Type::BOOL => out.push_instruction(Op::ConstantFalse, type_and_id),
        Some(_) if ty == Type::BOOL => out.push_instruction(Op::ConstantTrue, type_and_id),
        Some(bits) => {
            let start = out.begin_instruction(Op::Constant);
            out.words.extend_from_slice(type_and_id);
            out.push_number(frozen, ty, bits);
            out.end_instruction(start);
        }
    }
}
