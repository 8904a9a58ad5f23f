//! Full unrolling.

mod cost_model;

use crate::prelude::*;
use crate::transform::loop_copies::{
    CopyBudget, can_unroll, measure_loop_size, select_disjoint_loops, unroll_loop,
};
use cost_model::CostModel;

/// No loop is unrolled to more instructions than this, before they are folded.
const MAX_UNROLLED_SIZE: u64 = 1 << 15;

/// A loop that is marked `Unroll` may add this many times more code to promote a local array, since
/// the driver would unroll it anyway.
const MARKED_GROWTH_FACTOR: u32 = 16;

/// Replaces a loop of a known trip count with a copy of its body for each iteration, if it is
/// marked `Unroll`, if that reduces code size, or if it makes all indices of a local array
/// constant. `DontUnroll` is respected, and a loop that contains another loop is unrolled only if
/// it is marked `Unroll`.
#[function_pass(matches(Branch, BranchConditional))]
pub fn unroll_loops(
    b: &mut Editor,
    index: Snapshot<BlockIndex>,
    /// Unroll the loops that are marked `Unroll`, even if that adds code.
    #[option(default = true)]
    marked: bool,
    /// How many instructions may be added to make the indices of a local array constant.
    #[option(default = 16)]
    growth: u32,
) {
    if !index.order().iter().any(|&block| b.is_loop_header(block)) {
        return;
    }
    let loops = b.as_view().loop_analysis().clone();
    let mut cost_model = CostModel::default();
    let mut budget = CopyBudget::new(b.count_created_instrs_in_module());
    // An enclosing loop is left for the next run, after the copies are folded.
    let selected = select_disjoint_loops(&loops, &index, |candidate| {
        let trip_count = candidate.trip_count.get_upper_bound()?;
        let size = trip_count
            .saturating_add(1)
            .saturating_mul(measure_loop_size(candidate, &index));
        if size > MAX_UNROLLED_SIZE || candidate.loop_control.contains(LoopControl::DontUnroll) {
            return None;
        }
        let is_marked = candidate.loop_control.contains(LoopControl::Unroll);

        let growth = if is_marked {
            growth.saturating_mul(MARKED_GROWTH_FACTOR)
        } else {
            growth
        };
        let should_unroll = marked && is_marked
            || !candidate.has_inner_loop
                && cost_model.is_profitable(b.as_view(), &loops, candidate, trip_count, growth);
        if !should_unroll || !can_unroll(b.as_view(), candidate, &index) {
            return None;
        }
        budget
            .reserve_copies(b.as_view(), candidate, &index, trip_count + 1)
            .then_some(trip_count)
    });
    let mut map = CopyMap::default();
    for (candidate, trip_count) in selected {
        unroll_loop(b, candidate, trip_count, &index, &mut map);
    }
}
