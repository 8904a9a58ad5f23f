use crate::prelude::*;
use crate::transform::blocks::{
    find_first_non_phi, get_two_way_branch, is_merge_or_continue_target, redirect_edge_with_phis,
};
use crate::transform::speculate::{is_cheap_to_speculate, speculate_block};

/// Turns `if (a) { if (b) { .. } }` into `if (a && b) { .. }`, and two consecutive conditional
/// exits into one, if `b` is cheap.
#[function_pass(matches(BranchConditional), function_local)]
pub fn merge_conditions(
    b: &mut Editor,
    index: Snapshot<BlockIndex>,
    /// The maximum machine cost, in scalar operations, of computing the second condition
    /// speculatively.
    #[option(default = 8)]
    limit: u32,
) {
    for &inner in index.order().iter().rev() {
        if let Some(pair) = BranchPair::match_pair(b.as_view(), &index, inner)
            && is_cheap_to_speculate(b.as_view(), inner, limit)
        {
            merge_branches(b, &pair);
        }
    }
}

/// Two branches with a common exit, the second reached only from the first.
struct BranchPair {
    blocks: [Block; 2],
    /// Each condition, and the outcome for which it does not take the exit.
    conditions: [(Value, bool); 2],
    successor: Block,
    /// The exit of each branch. If they differ, the second is an empty block before the first.
    exits: [Block; 2],
}

impl BranchPair {
    fn match_pair(ir: View<'_>, index: &BlockIndex, inner: Block) -> Option<Self> {
        let outer = ir.get_single_predecessor(inner)?;
        if is_merge_or_continue_target(&ir, inner) {
            return None;
        }
        let (first, outer_targets) = get_two_way_branch(&ir, outer)?;
        let (second, inner_targets) = get_two_way_branch(&ir, inner)?;
        let exit = outer_targets[usize::from(outer_targets[0] == inner)];
        let allows_flattening =
            |control: SelectionControl| !control.contains(SelectionControl::DontFlatten);
        let inner_exit = match (ir.get_merge(outer), ir.get_merge(inner)) {
            (
                Merge::Selection { merge, control },
                Merge::Selection {
                    merge: inner_merge, ..
                },
            ) => {
                let is_empty = ir.get_op(find_first_non_phi(&ir, inner_merge)) == Op::Branch
                    && ir.get_merge(inner_merge) == Merge::None;
                let is_nested = merge == exit
                    && is_empty
                    && ir.get_single_successor(inner_merge) == Some(merge);
                let mut incoming = ir.iter_incoming(inner_merge).filter(|&from| from != inner);
                let falls_through = incoming.next().is_none_or(|from| {
                    ir.get_op(ir.get_jump(from)) == Op::Branch
                        && index.get_enclosing_construct(from) == Some(inner)
                });
                (is_nested
                    && falls_through
                    && incoming.next().is_none()
                    && allows_flattening(control))
                .then_some(inner_merge)?
            }
            (_, Merge::None) if is_merge_or_continue_target(&ir, exit) => exit,
            _ => return None,
        };
        let exit_index = inner_targets
            .iter()
            .position(|&target| target == inner_exit)?;
        let successor = inner_targets[1 - exit_index];
        let has_equal_sources = |phi| {
            let incoming_value = ir.get_phi_source(
                phi,
                if inner_exit == exit {
                    inner
                } else {
                    inner_exit
                },
            );
            let inner_phi = incoming_value
                .and_then(|value| ir.get_def_with_op(value, Op::Phi))
                .filter(|&def| ir.block_of(def) == inner_exit && inner_exit != exit);
            ir.get_phi_source(phi, outer)
                == inner_phi.map_or(incoming_value, |def| ir.get_phi_source(def, inner))
        };
        // The first test of a loop is not merged, so that its trip count can be computed. A back edge
        // stays in its block.
        let keeps_loops_intact = !ir.is_loop_header(outer)
            && !ir.is_loop_header(successor)
            && ir.get_single_predecessor(successor) == Some(inner);
        let conditions = [
            (first, outer_targets[0] == inner),
            (second, exit_index == 1),
        ];
        (keeps_loops_intact
            && !is_merge_or_continue_target(&ir, successor)
            && ir
                .iter_incoming(exit)
                .nth(MAX_EXIT_PREDECESSOR_COUNT)
                .is_none()
            && ir.iter_phis(exit).all(has_equal_sources))
        .then_some(Self {
            blocks: [outer, inner],
            conditions,
            successor,
            exits: [exit, inner_exit],
        })
    }
}

/// The maximum number of predecessors of the exit block, since looking up a phi source is linear in
/// that number.
const MAX_EXIT_PREDECESSOR_COUNT: usize = 64;

#[helper]
fn merge_branches(b: &mut Editor, pair: &BranchPair) {
    let BranchPair {
        blocks: [outer, inner],
        conditions: [(first, first_outcome), (mut second, second_outcome)],
        successor,
        exits,
    } = *pair;
    speculate_block(b, inner, outer);
    b.set_cursor_at_end(outer);
    if first_outcome != second_outcome {
        second = b.logical_not(second);
    }
    // If the first condition determines the result, a select does not propagate poison from the
    // second.
    let combined = match (b.may_be_poison(second), first_outcome) {
        (false, true) => b.logical_and(first, second),
        (false, false) => b.logical_or(first, second),
        (true, true) => b.select(first, second, b.intern_bool(false)),
        (true, false) => b.select(first, b.intern_bool(true), second),
    };
    b.set_operand(b.get_jump(outer), 0, combined);
    redirect_edge_with_phis(b, outer, inner, successor, inner);
    b.set_merge(inner, Merge::None);
    b.set_jump(inner, Jump::Exit(Op::Unreachable, &[]));
    if exits[0] != exits[1] && b.iter_incoming(exits[1]).next().is_none() {
        b.set_jump(exits[1], Jump::Exit(Op::Unreachable, &[]));
    }
}
