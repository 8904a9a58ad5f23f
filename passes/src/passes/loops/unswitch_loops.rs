use crate::prelude::*;
use crate::transform::blocks::find_first_non_phi;
use crate::transform::loop_copies::{
    CopyBudget, can_close_loop, close_loop, measure_loop_size, select_disjoint_loops,
};

/// The copies of one loop have at most this many instructions together.
const MAX_COPIED_SIZE: usize = 1 << 11;
/// Each invariant branch doubles a loop, so unswitching stops once this many instructions have been
/// created in a function.
const MAX_FUNCTION_SIZE: usize = 1 << 16;
/// How many operations deep a condition is traced to constants and uniform memory.
const MAX_UNIFORM_DEPTH: u32 = 6;

/// Moves a branch on a loop-invariant condition out of its loop, with a copy of the loop for each outcome.
///
/// Each run handles one branch per loop, and leaves the constant branches in the copies to
/// `fold_branches`. A loop that contains cross-invocation operations is copied only if the
/// condition is uniform.
#[function_pass(matches(BranchConditional, Switch))]
pub fn unswitch_loops(b: &mut Editor, index: Snapshot<BlockIndex>) {
    let loops = b.as_view().loop_analysis().clone();
    let mut budget = MAX_FUNCTION_SIZE.saturating_sub(b.count_created_instrs());
    let mut module_budget = CopyBudget::new(b.count_created_instrs_in_module());
    let selected = select_disjoint_loops(&loops, &index, |candidate| {
        let size = measure_loop_size(candidate, &index) as usize;
        if size > MAX_COPIED_SIZE || !index.is_reachable(candidate.merge) {
            return None;
        }
        let block = find_invariant_branch(b.as_view(), candidate, &index)?;
        let copy_count = b.get_successors(block).len() - 1;
        let added_size = size * copy_count;
        if added_size > budget.min(MAX_COPIED_SIZE)
            || !can_close_loop(b.as_view(), candidate, &index)
            || !module_budget.reserve_copies(b.as_view(), candidate, &index, copy_count as u64)
        {
            return None;
        }
        budget -= added_size;
        Some(block)
    });
    for (candidate, block) in selected {
        unswitch_loop(b, candidate, block, &index);
    }
}

/// A block of `candidate` whose branch can be taken before the loop instead.
fn find_invariant_branch(ir: View<'_>, candidate: &Loop, index: &BlockIndex) -> Option<Block> {
    let blocks = index.get_blocks_between(candidate.header, candidate.merge);
    let allows_divergence = blocks
        .iter()
        .flat_map(|&block| ir.body.instrs(block))
        .all(|instr| ir.can_cross_reconvergence(instr));
    blocks.iter().copied().find(|&block| {
        if !index.is_reachable(block)
            || ir.iter_outgoing(block).next().is_none()
            || ir.get_single_successor(block).is_some()
        {
            return false;
        }
        let condition = ir.get_arg(ir.get_jump(block), 0);
        let is_invariant = match condition.as_instr() {
            Some(def) => !index.is_between(ir.block_of(def), candidate.header, candidate.merge),
            None => condition
                .as_constant()
                .is_some_and(|constant| ir.globals.is_specializable(constant)),
        };
        // The new branch executes even if the old one never did.
        is_invariant
            && !ir.may_be_poison(condition)
            && (allows_divergence || is_uniform_in_dispatch(ir, condition, MAX_UNIFORM_DEPTH))
    })
}

/// Whether `value` is computed only from constants, uniform buffers and push constants. The
/// divergence analysis covers one subgroup, which is insufficient for a loop with a workgroup
/// barrier.
fn is_uniform_in_dispatch(ir: View<'_>, value: Value, depth: u32) -> bool {
    let Some(def) = value.as_instr() else {
        return !ir.is_undef(value);
    };
    let is_uniform_operation = match ir.get_op(def) {
        Op::Load => {
            (Modes::UBO | Modes::PUSH_CONSTANT).contains(ir.get_modes(ir.get_arg(def, 0)))
                && ir.is_deterministic(def)
        }
        op => matches!(op.get_kind(), Kind::Alu | Kind::Deref),
    };
    is_uniform_operation
        && depth > 0
        && ir
            .iter_args(def)
            .all(|arg| is_uniform_in_dispatch(ir, arg, depth - 1))
}

#[helper]
fn unswitch_loop(b: &mut Editor, candidate: &Loop, branch_block: Block, index: &BlockIndex) {
    let exit = close_loop(b, candidate, index);
    let join = b.split_block(find_first_non_phi(&b.as_view(), exit));
    let preheader = insert_preheader(b, candidate);
    let entry = b.split_predecessors(candidate.header, &[preheader]);
    let mut blocks = vec![entry];
    blocks.extend(index.get_blocks_between(candidate.header, candidate.merge));
    blocks.push(exit);

    // The original loop handles a false condition, or the default of a switch.
    let jump = b.get_jump(branch_block);
    let condition = b.get_arg(jump, 0);
    let is_switch = b.get_op(jump) == Op::Switch;
    let outcomes: Vec<Const> = if is_switch {
        b.iter_args(jump)
            .skip(1)
            .filter_map(Value::as_constant)
            .collect()
    } else {
        vec![b.intern_bool(true)]
    };
    let mut exit_values: Vec<(Instr, Vec<(Block, Value)>)> =
        b.iter_phis(exit).map(|phi| (phi, Vec::new())).collect();
    let mut cases = Vec::new();
    let mut map = CopyMap::default();
    for &outcome in &outcomes {
        map.clear();
        b.copy_blocks(b.get_func(), &blocks, &mut map);
        let copies: Vec<Block> = blocks.iter().map(|&block| map.map_block(block)).collect();
        replace_branch_conditions(b, &copies, condition, outcome);
        for (phi, sources) in &mut exit_values {
            sources.push((map.map_block(exit), map.map_value((*phi).into())));
        }
        cases.push((outcome, map.map_block(entry)));
    }
    if is_switch {
        let selector_type = b.get_type(condition);
        let case_bits: rustc_hash::FxHashSet<u64> = outcomes
            .iter()
            .filter_map(|&case| b.get_bits(case.into()))
            .collect();
        let default_bits = (0..)
            .find(|bits| !case_bits.contains(bits))
            .expect("a switch has finitely many cases");
        let default_value = b.intern_splat(selector_type, default_bits);
        b.set_operand(jump, 0, default_value);
        b.set_jump(
            preheader,
            Jump::Switch {
                selector: condition,
                default: entry,
                cases: &cases,
            },
        );
    } else {
        replace_branch_conditions(b, &blocks, condition, b.intern_bool(false));
        b.set_jump(preheader, Jump::If(condition, cases[0].1, entry));
    }
    b.set_merge(preheader, Merge::new_selection(join));

    for (phi, mut sources) in exit_values {
        sources.push((exit, phi.into()));
        let joined = b.phi(join, b.get_type(phi), &sources);
        b.set_flags(joined, b.flags(phi));
        b.replace_uses(phi, joined);
        b.set_phi_source(joined, exit, phi);
    }
}

/// Inserts a block on all edges that enter the loop. If the header is the merge block or continue
/// target of another construct, the new block becomes that instead.
#[helper]
fn insert_preheader(b: &mut Editor, candidate: &Loop) -> Block {
    let header = candidate.header;
    let mut predecessors = b.get_predecessors(header);
    predecessors.retain(|from| *from != candidate.latch);
    let preheader = b.split_predecessors(header, &predecessors);
    for other in [
        b.get_header_of_merge(header),
        b.get_header_of_continue(header),
    ]
    .into_iter()
    .flatten()
    {
        if other != header {
            b.set_merge(
                other,
                b.get_merge(other)
                    .map_blocks(|block| if block == header { preheader } else { block }),
            );
        }
    }
    preheader
}

#[helper]
fn replace_branch_conditions(b: &mut Editor, blocks: &[Block], condition: Value, outcome: Const) {
    for &block in blocks {
        let jump = b.get_jump(block);
        if matches!(b.get_op(jump), Op::BranchConditional | Op::Switch)
            && b.get_arg(jump, 0) == condition
        {
            b.set_operand(jump, 0, outcome);
        }
    }
}
