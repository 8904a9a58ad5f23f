use crate::prelude::*;
use crate::transform::loop_copies::{
    CopyBudget, can_unroll, measure_loop_size, repeat_loop_body, select_disjoint_loops,
};

/// No loop grows beyond this many instructions.
const MAX_UNROLLED_SIZE: u64 = 1 << 15;

/// Repeats the body of each loop that is marked `Unroll` several times per iteration, and marks it `DontUnroll`.
///
/// Each copy keeps its exit tests, so the trip count need not be known.
#[function_pass(matches(Branch, BranchConditional))]
pub fn unroll_loops_partially(
    b: &mut Editor,
    /// The number of copies of the body.
    #[option(default = 2)]
    factor: u32,
) {
    if factor < 2 {
        return;
    }
    // Each iteration handles one level of nesting, innermost first.
    loop {
        let index = b.block_index().clone();
        let loops = b.as_view().loop_analysis().clone();
        let mut budget = CopyBudget::new(b.count_created_instrs_in_module());
        let selected = select_disjoint_loops(&loops, &index, |candidate| {
            let size = measure_loop_size(candidate, &index).saturating_mul(factor.into());
            let should_unroll = candidate.loop_control.contains(LoopControl::Unroll)
                && size <= MAX_UNROLLED_SIZE
                && can_unroll(b.as_view(), candidate, &index)
                && budget.reserve_copies(b.as_view(), candidate, &index, factor.into());
            should_unroll.then_some(())
        });
        if selected.is_empty() {
            return;
        }
        let mut map = CopyMap::default();
        for (candidate, ()) in selected {
            let (last_latch, merge) =
                repeat_loop_body(b, candidate, factor.into(), &index, &mut map);
            let continue_target = b.split_predecessors(candidate.header, &[last_latch]);
            let construct = Merge::Loop {
                merge,
                continue_target,
                control: LoopControl::DontUnroll,
                parameters: AnnotationList::NONE,
            };
            b.set_merge(candidate.header, construct);
        }
        b.prune_blocks();
    }
}
