use crate::analysis::cost::{
    FULL_OCCUPANCY_REGISTER_COUNT, RegisterPressure, count_value_registers,
};
use crate::prelude::*;
use crate::transform::speculate::{get_speculation_cost, speculate_instr};
use rustc_hash::FxHashMap;

/// Moves a loop-invariant instruction to just before its loop, if every iteration computes it and
/// it is safe to compute when the loop has no iterations.
#[function_pass(matches(Branch, BranchConditional), function_local)]
pub fn hoist_invariants(
    b: &mut Editor,
    index: &BlockIndex,
    /// Hoist only while the loop's estimated register pressure stays within this many registers.
    #[option(default = FULL_OCCUPANCY_REGISTER_COUNT)]
    registers: u32,
) {
    let mut pressure = None;
    // Where register pressure is no limit, instructions share the search through a deep nest.
    let mut outermost_targets = FxHashMap::default();
    for &block in index.order() {
        if index.get_innermost_loop(block).is_none() || !index.is_reachable(block) {
            continue;
        }
        let mut cursor = InstrCursor::at_start(b.as_view(), block);
        while let Some(instr) = cursor.advance(b.as_view()) {
            let defs = b.iter_args(instr).filter_map(Value::as_instr);
            let last_def_index = defs.map(|def| index.get_index(b.block_of(def))).max();
            let Some(preheader) = find_hoist_target(b.as_view(), index, last_def_index, block)
            else {
                continue;
            };
            if !can_hoist(b.as_view(), instr) {
                continue;
            }
            let preheaders = std::iter::successors(Some(preheader), |&inner| {
                find_hoist_target(b.as_view(), index, last_def_index, inner)
            });
            let added_count = count_added_registers(b.as_view(), instr);
            let mut target_block = block;
            if added_count == 0 || registers == u32::MAX {
                target_block = *outermost_targets
                    .entry((preheader, last_def_index))
                    .or_insert_with(|| preheaders.last().unwrap_or(preheader));
            } else {
                let pressure = pressure.get_or_insert_with(|| RegisterPressure::new(b.as_view()));
                for preheader in preheaders {
                    let header = index
                        .get_innermost_loop(target_block)
                        .expect("the block is in a loop");
                    if pressure.get_loop_peak(header) + added_count > registers {
                        break;
                    }
                    pressure.add_loop_registers(header, added_count);
                    target_block = preheader;
                }
            }
            if target_block != block {
                speculate_instr(b, instr, target_block);
            }
        }
    }
}

/// How many more registers are live in a loop once `instr` is outside it. An operand that only
/// `instr` uses is no longer live there.
fn count_added_registers(ir: View<'_>, instr: Instr) -> u32 {
    let defs = ir.iter_args(instr).filter_map(Value::as_instr);
    let dead_defs = defs.filter(|&def| ir.get_single_user(def).is_some());
    count_value_registers(ir, instr)
        .saturating_sub(dead_defs.map(|def| count_value_registers(ir, def)).sum())
}

/// Whether `instr` has the same result in every iteration, and is safe to compute speculatively.
fn can_hoist(ir: View<'_>, instr: Instr) -> bool {
    get_speculation_cost(ir, instr).is_some()
        && (ir.get_op(instr) != Op::Load || ir.is_constant_memory(ir.get_arg(instr, 0)))
}

/// The block that enters the loop around `block`, if an instruction can move there from `block`.
/// `last_def_index` is the index of the last block that defines one of its operands.
fn find_hoist_target(
    ir: View<'_>,
    index: &BlockIndex,
    last_def_index: Option<usize>,
    block: Block,
) -> Option<Block> {
    let header = index.get_innermost_loop(block).filter(|&header| {
        block == header || index.get_enclosing_construct(block) == Some(header)
    })?;
    if last_def_index >= Some(index.get_index(header)) {
        return None;
    }
    // The predecessor may be the header of an earlier loop, which executes more often than this
    // loop is entered.
    let outer_loop = index
        .get_enclosing_construct(header)
        .and_then(|outer| index.get_innermost_loop(outer));
    ir.dominance()
        .get_parent(header)
        .filter(|&preheader| index.get_innermost_loop(preheader) == outer_loop)
}
