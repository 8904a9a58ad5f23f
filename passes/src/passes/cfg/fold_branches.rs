use crate::prelude::*;
use crate::transform::blocks::find_taken_target;

/// Folds the branches whose conditions are constant, and deletes the code that becomes unreachable.
///
/// A construct is left for `simplify_constructs` to remove, since code inside may still break out of it.
#[function_pass(matches(BranchConditional, Switch), function_local)]
pub fn fold_branches(b: &mut Editor, index: Snapshot<BlockIndex>) {
    for &block in index.order() {
        let jump = b.get_jump(block);
        if !index.is_reachable(block) {
            continue;
        }
        let Some(taken) = find_taken_target(b.as_view(), block) else {
            continue;
        };
        let loop_header = index
            .get_innermost_loop(block)
            .filter(|&header| header != taken && b.iter_outgoing(block).any(|to| to == header));
        match (b.get_merge(block), loop_header) {
            (Merge::Selection { .. }, _) if b.get_op(jump) == Op::Switch => {
                b.set_jump(
                    block,
                    Jump::Switch {
                        selector: b.intern_uint(0).into(),
                        default: taken,
                        cases: &[],
                    },
                );
            }
            (Merge::Selection { merge, .. }, _) if merge != taken => {
                remove_untaken_arm(b, block, taken, merge, &index)
            }
            (_, Some(header)) => remove_back_edge(b, header, block, taken, &index),
            (merge, None) => {
                b.set_jump(block, Jump::Branch(taken));
                b.set_merge(
                    block,
                    if merge.get_continue_target().is_some() {
                        merge
                    } else {
                        Merge::None
                    },
                );
            }
        }
    }
}

/// Redirects the untaken edge of the `if` at `header` to `merge`, or to a new unreachable block.
#[helper]
fn remove_untaken_arm(
    b: &mut Editor,
    header: Block,
    taken: Block,
    merge: Block,
    index: &BlockIndex,
) {
    let untaken = b
        .iter_outgoing(header)
        .find(|&to| to != taken)
        .unwrap_or(taken);
    let is_inside = |block| index.is_reachable(block) && index.is_between(block, header, merge);
    let both_arms_reach_merge = is_inside(taken) && is_inside(untaken) && taken != untaken && {
        let second_arm_index = index.get_index(taken).max(index.get_index(untaken));
        let iter_arm_sides = || {
            b.iter_incoming(merge)
                .filter(|&from| is_inside(from))
                .map(|from| index.get_index(from) >= second_arm_index)
        };
        iter_arm_sides().any(|is_second| is_second) && iter_arm_sides().any(|is_second| !is_second)
    };
    // Otherwise code after the `if` may use values of one arm, which a new edge to `merge` would bypass.
    if untaken == merge || both_arms_reach_merge {
        b.set_jump(header, Jump::If(b.intern_bool(true).into(), taken, merge));
    } else if b.get_op(b.get_first_instr(untaken)) != Op::Unreachable
        && !index.is_in_continue_construct(header)
    {
        b.set_jump(
            header,
            Jump::If(b.intern_bool(true).into(), taken, b.add_block()),
        );
    }
}

/// Removes the back edge from `latch` to `header`, which is never taken, so that the continue
/// construct becomes the end of the loop body. Does nothing if a `continue` branches to that
/// construct.
#[helper]
fn remove_back_edge(b: &mut Editor, header: Block, latch: Block, exit: Block, index: &BlockIndex) {
    let Merge::Loop {
        continue_target, ..
    } = b.get_merge(header)
    else {
        return;
    };
    let falls_through = |from: Block| {
        let is_top_level = from == header
            || index.get_enclosing_construct(from) == Some(header)
                && b.get_merge(from) == Merge::None;
        is_top_level
            && b.iter_outgoing(from)
                .all(|to| to == continue_target || to == exit)
    };
    if continue_target == header
        || b.get_single_predecessor(continue_target)
            .is_some_and(falls_through)
    {
        let unreachable_latch = b.add_block();
        b.set_jump(unreachable_latch, Jump::Branch(header));
        b.set_merge(header, Merge::new_loop(exit, unreachable_latch));
        b.set_jump(latch, Jump::Branch(exit));
    }
}
