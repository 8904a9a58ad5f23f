use crate::prelude::*;
use crate::transform::blocks::{is_merge_or_continue_target, redirect_edge_with_phis};
use smallvec::SmallVec;

/// Merges each block with a successor that has no other predecessor, and bypasses blocks that
/// contain only a jump.
#[function_pass(matches(Branch), function_local)]
pub fn merge_blocks(b: &mut Editor, index: Snapshot<BlockIndex>) {
    for &block in index
        .order()
        .iter()
        .filter(|&&block| index.is_reachable(block))
    {
        if b.is_block_removed(block) {
            continue;
        }
        // Bypassing an empty block is preferred to making it the merge block of its construct.
        while b.get_op(b.get_jump(block)) == Op::Branch
            && match_skippable_block(b.as_view(), block).is_none()
            && b.join_blocks(block)
        {}
        if let Some((from, target)) = match_skippable_block(b.as_view(), block) {
            redirect_edge_with_phis(b, from, block, target, block);
            b.set_jump(block, Jump::Exit(Op::Unreachable, &[]));
        } else if b.get_op(b.get_jump(block)) == Op::Switch {
            skip_empty_cases(b, block);
        }
    }
}

/// The predecessor and the successor of a block that contains only a jump.
#[inline]
fn match_empty_block(ir: View<'_>, block: Block) -> Option<(Block, Block)> {
    let is_empty = ir.get_op(ir.get_first_instr(block)) == Op::Branch
        && !is_merge_or_continue_target(&ir, block)
        && ir.get_merge(block) == Merge::None;
    if !is_empty {
        return None;
    }
    Some((
        ir.get_single_predecessor(block)?,
        ir.get_single_successor(block)?,
    ))
}

/// The predecessor and the successor of an empty block, if the predecessor is a two-way branch that
/// may jump directly to the successor.
#[inline]
fn match_skippable_block(ir: View<'_>, block: Block) -> Option<(Block, Block)> {
    if ir.get_op(ir.get_first_instr(block)) != Op::Branch {
        return None;
    }
    let (from, target) = match_empty_block(ir, block)
        .filter(|&(from, _)| ir.get_op(ir.get_jump(from)) == Op::BranchConditional)?;
    let is_exit = ir.get_header_of_merge(target).is_some()
        || ir
            .get_header_of_continue(target)
            .is_some_and(|header| header != target);
    (is_exit
        && ir.iter_outgoing(from).all(|to| to != target)
        && ir.get_single_successor(from).is_none())
    .then_some((from, target))
}

/// Redirects all empty cases that have equal phi sources to the merge block, in one edit.
#[helper]
fn skip_empty_cases(b: &mut Editor, header: Block) {
    let Some(merge) = b.get_merge(header).get_merge_block() else {
        return;
    };
    let mut targets = b.get_successors(header);
    let is_empty = |case: Block| match_empty_block(b.as_view(), case) == Some((header, merge));
    let template = if targets.contains(&merge) {
        Some(header)
    } else {
        targets.iter().copied().find(|&case| is_empty(case))
    };
    let Some(template) = template else { return };
    let sources: SmallVec<(Instr, Value), 8> = b
        .iter_phis(merge)
        .filter_map(|phi| Some((phi, b.get_phi_source(phi, template)?)))
        .collect();
    let has_equal_sources = |case| {
        sources
            .iter()
            .all(|&(phi, value)| b.get_phi_source(phi, case) == Some(value))
    };
    targets
        .iter_mut()
        .filter(|case| is_empty(**case) && has_equal_sources(**case))
        .for_each(|case| *case = merge);
    b.set_targets(header, &targets);
    for (phi, value) in sources {
        b.set_phi_source(phi, header, value);
    }
}
