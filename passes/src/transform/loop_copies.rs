//! Copying a loop's body, for unrolling and unswitching.

use crate::prelude::*;
use crate::transform::blocks::{
    find_first_non_phi, get_use_block, insert_default_only_switch, insert_merge_block,
};
use crate::transform::ssa_repair::fits_in_phi;
use smallvec::SmallVec;

/// No loop is copied once this many instructions have been created in the module.
const MAX_MODULE_SIZE: u64 = 1 << 20;
/// The copies of one loop add at most this many sources to phis. Each exit of each copy adds one for
/// each value that is used after the loop, which is quadratic in the size of the loop.
const MAX_PHI_SOURCE_COUNT: u64 = 1 << 17;

/// How many more instructions one run of a pass may create by copying loops.
pub struct CopyBudget {
    remaining_count: u64,
}

impl CopyBudget {
    /// The budget of a module in which `created_instr_count` instructions have been created.
    pub fn new(created_instr_count: usize) -> Self {
        Self {
            remaining_count: MAX_MODULE_SIZE.saturating_sub(created_instr_count as u64),
        }
    }

    /// Charges `copy_count` copies of `candidate`, or returns `false` if they exceed a limit.
    pub fn reserve_copies(
        &mut self,
        ir: View<'_>,
        candidate: &Loop,
        index: &BlockIndex,
        copy_count: u64,
    ) -> bool {
        let instr_count = measure_loop_size(candidate, index).saturating_mul(copy_count);
        if instr_count > self.remaining_count {
            return false;
        }
        let source_count = count_phi_sources(ir, candidate, index).saturating_mul(copy_count);
        if source_count > MAX_PHI_SOURCE_COUNT {
            return false;
        }
        self.remaining_count = self
            .remaining_count
            .saturating_sub(instr_count + source_count);
        true
    }
}

/// An upper bound on the phi sources that one copy of `candidate` adds, inside it and at its exits.
fn count_phi_sources(ir: View<'_>, candidate: &Loop, index: &BlockIndex) -> u64 {
    let Loop { header, merge, .. } = *candidate;
    let is_outside = |user| !index.is_between(ir.block_of(user), header, merge);
    let mut inner_source_count = 0;
    let mut exit_value_count = ir.iter_phis(merge).count();
    for &block in index.get_blocks_between(header, merge) {
        for instr in ir.instrs(block) {
            exit_value_count += usize::from(ir.iter_users(instr).any(is_outside));
            if ir.get_op(instr) == Op::Phi && block != header {
                inner_source_count += ir.iter_args(instr).count();
            }
        }
    }
    (inner_source_count + exit_value_count * ir.iter_incoming(merge).count()) as u64
}

/// The loops that can iterate and for which `plan_edit` returns a plan, in program order. Inner loops go first, and
/// a loop around a selected one is left out, so that each can be copied with the same analyses.
pub fn select_disjoint_loops<'a, T>(
    loops: &'a LoopAnalysis,
    index: &BlockIndex,
    mut plan_edit: impl FnMut(&Loop) -> Option<T>,
) -> Vec<(&'a Loop, T)> {
    let mut selected: Vec<(&Loop, T)> = Vec::new();
    for candidate in loops.get_loops().iter().rev() {
        let has_selected_inner_loop = selected.last().is_some_and(|(last, _)| {
            index.is_between(last.header, candidate.header, candidate.merge)
        });
        if !has_selected_inner_loop
            && index.is_reachable(candidate.latch)
            && let Some(plan) = plan_edit(candidate)
        {
            selected.push((candidate, plan));
        }
    }
    selected.reverse();
    selected
}

/// The size of one copy of a loop: its instructions, and a jump for each block.
pub fn measure_loop_size(candidate: &Loop, index: &BlockIndex) -> u64 {
    let blocks = index.get_blocks_between(candidate.header, candidate.merge);
    u64::from(candidate.cost) + blocks.len() as u64
}

/// Whether [`unroll_loop`] and [`repeat_loop_body`] apply. A `continue` becomes a break from a `switch`, so it must not
/// be inside another `switch`.
pub fn can_unroll(ir: View<'_>, candidate: &Loop, index: &BlockIndex) -> bool {
    let Loop {
        header,
        continue_target,
        ..
    } = *candidate;
    let is_in_switch = |from: Block| {
        let enclosing_headers =
            std::iter::successors(Some(from), |&inner| index.get_enclosing_construct(inner));
        enclosing_headers
            .take_while(|&inner| inner != header)
            .any(|inner| ir.get_op(ir.get_jump(inner)) == Op::Switch)
    };
    (continue_target == header || !ir.iter_incoming(continue_target).any(is_in_switch))
        && can_close_loop(ir, candidate, index)
}

/// Whether [`close_loop`] applies: a value that is used after the loop must be valid in a phi, or be rematerializable.
pub fn can_close_loop(ir: View<'_>, candidate: &Loop, index: &BlockIndex) -> bool {
    let Loop { header, merge, .. } = *candidate;
    let can_be_live_out =
        |instr: Instr| fits_in_phi(ir, instr) || ir.is_repeatable(instr) || !ir.is_used(instr);
    let is_loop_local = |instr: Instr| {
        let is_inside = |user| index.is_between(ir.block_of(user), header, merge);
        fits_in_phi(ir, instr) || ir.get_op(instr) != Op::Phi && ir.iter_users(instr).all(is_inside)
    };
    let iter_loop_instrs = || {
        index
            .get_blocks_between(header, merge)
            .iter()
            .flat_map(|&block| ir.body.instrs(block))
    };
    iter_loop_instrs().all(can_be_live_out) || iter_loop_instrs().all(is_loop_local)
}

/// Replaces the body of a loop with one copy for each iteration. The loop itself stays, as a construct that never
/// repeats, so that the copies can still break out of it.
#[helper]
pub fn unroll_loop(
    b: &mut Editor,
    candidate: &Loop,
    trip_count: u64,
    index: &BlockIndex,
    map: &mut CopyMap,
) {
    let header = candidate.header;
    let (last_latch, merge) = repeat_loop_body(b, candidate, trip_count + 1, index, map);
    b.redirect_edges(last_latch, header, merge);
    let unreachable_latch = b.add_block();
    b.set_jump(unreachable_latch, Jump::Branch(header));
    b.set_merge(header, Merge::new_loop(merge, unreachable_latch));
}

/// Inserts a dedicated merge block for a loop, through which all values leave the loop, and returns
/// that block.
#[helper]
pub fn close_loop(b: &mut Editor, candidate: &Loop, index: &BlockIndex) -> Block {
    let header = candidate.header;
    let merge = insert_merge_block(b, header, index);
    for &block in index
        .get_blocks_between(header, candidate.merge)
        .iter()
        .rev()
    {
        for def in b.instrs(block).rev().collect::<SmallVec<Instr, 32>>() {
            insert_exit_value(b, def, merge, |block| {
                index.is_between(block, header, candidate.merge)
            });
        }
    }
    merge
}

/// Replaces the body of a loop with a sequence of `copy_count` copies. Returns the block with the back edge and the
/// new merge block; the caller must give the loop a continue target.
#[helper]
pub fn repeat_loop_body(
    b: &mut Editor,
    candidate: &Loop,
    copy_count: u64,
    index: &BlockIndex,
    map: &mut CopyMap,
) -> (Block, Block) {
    let header = candidate.header;
    let merge = close_loop(b, candidate, index);
    let (body, latch) = isolate_body(b, candidate, merge, index);
    let phis: SmallVec<Instr, 8> = b.iter_phis(header).collect();
    let updates: SmallVec<Value, 8> = phis
        .iter()
        .filter_map(|&phi| b.get_phi_source(phi, latch))
        .collect();
    let mut values: SmallVec<Value, 8> = phis.iter().map(|&phi| phi.into()).collect();
    let mut from = header;
    let mut old_target = body[0];
    for _ in 0..copy_count {
        map.clear();
        phis.iter()
            .zip(&values)
            .for_each(|(&phi, &value)| map.bind_value(phi, value));
        b.copy_blocks(b.get_func(), &body, map);
        b.redirect_edges(from, old_target, map.map_block(body[0]));
        values = updates
            .iter()
            .map(|&update| map.map_value(update))
            .collect();
        from = map.map_block(latch);
        old_target = header;
    }
    (from, merge)
}

/// Rewrites the uses of `def` outside the loop to use a phi, or a rematerialized copy, in `merge`.
#[helper]
fn insert_exit_value(b: &mut Editor, def: Instr, merge: Block, is_inside: impl Fn(Block) -> bool) {
    let external_uses: SmallVec<Use, 4> = b
        .iter_uses(def)
        .filter(|&used| !is_inside(get_use_block(&b.as_view(), used)))
        .collect();
    if external_uses.is_empty() {
        return;
    }
    let exit_value = if fits_in_phi(b.as_view(), def) && b.get_op(def).get_kind() != Kind::Deref {
        let sources: SmallVec<_, 4> = b
            .get_predecessors(merge)
            .into_iter()
            .map(|from| (from, def.into()))
            .collect();
        let phi = b.phi(merge, b.get_type(def), &sources);
        b.set_flags(phi, b.flags(def) & (Flags::NON_UNIFORM | Flags::RELAXED));
        phi
    } else {
        let operands: SmallVec<Operand, 4> = b.get_operands(def).into();
        b.set_cursor_at_start(merge);
        b.duplicate_instr(def, &operands)
    };
    for Use { user, position } in external_uses {
        b.set_operand(user, position, exit_value);
    }
}

/// Leaves only phis in the header, and makes each `continue` a break. Returns the other blocks in order, and the latch.
#[helper]
fn isolate_body(
    b: &mut Editor,
    candidate: &Loop,
    merge: Block,
    index: &BlockIndex,
) -> (Vec<Block>, Block) {
    let Loop {
        header,
        continue_target,
        ..
    } = *candidate;
    let first = b.split_block(find_first_non_phi(&b.as_view(), header));
    let mut body = vec![first];
    body.extend(&index.get_blocks_between(header, candidate.merge)[1..]);
    if let Some(inner_merge) = b.get_merge(first).get_merge_block() {
        body.insert(
            body.iter()
                .position(|&block| block == continue_target)
                .unwrap_or(body.len()),
            inner_merge,
        );
    }
    let falls_through = |from: Block| {
        (from == first
            || index.get_enclosing_construct(from) == Some(header)
                && b.get_merge(first) == Merge::None)
            && b.get_merge(from) == Merge::None
            && b.iter_outgoing(from)
                .all(|to| to == continue_target || to == merge)
    };
    if continue_target != header
        && !b
            .get_single_predecessor(continue_target)
            .is_some_and(falls_through)
    {
        let switch_header = b.split_predecessors(first, &[header]);
        let incoming = b.get_predecessors(continue_target);
        let end = b.split_predecessors(continue_target, &incoming);
        insert_default_only_switch(b, switch_header, first, end);
        body.insert(
            body.iter()
                .position(|&block| block == continue_target)
                .unwrap_or(body.len()),
            end,
        );
        body.insert(0, switch_header);
    }
    (
        body,
        if candidate.latch == header {
            first
        } else {
            candidate.latch
        },
    )
}
