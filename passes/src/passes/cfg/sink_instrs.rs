use crate::analysis::cost::count_value_registers;
use crate::prelude::*;
use crate::transform::blocks::get_use_block;

/// A value with more uses is not moved, which keeps the pass linear.
const MAX_USE_COUNT: usize = 16;
/// How many levels of operands are expected to sink with an instruction.
const MAX_OPERAND_DEPTH: u32 = 3;

/// Sinks each computation into the block that uses it, so that other paths skip it, unless that
/// keeps more registers live. Nothing moves into or out of a loop.
#[function_pass(matches(BranchConditional, Switch), function_local)]
pub fn sink_instrs(b: &mut Editor, dom: &Dominance, index: &BlockIndex) {
    let has_loops = index.order().iter().any(|&block| b.is_loop_header(block));
    let loops = has_loops.then(|| b.as_view().loop_analysis().clone());
    for &block in index
        .order()
        .iter()
        .rev()
        .filter(|&&block| index.is_reachable(block))
    {
        // A driver may unroll a loop with a bounded trip count, and then eliminates the
        // subexpressions that its iterations have in common.
        if loops
            .as_ref()
            .and_then(|loops| loops.get_innermost_loop(block))
            .is_some_and(|inner| inner.trip_count.get_upper_bound().is_some())
        {
            continue;
        }
        let mut cursor = InstrCursor::at_end(b.as_view(), block);
        while let Some(instr) = cursor.retreat(b.as_view()) {
            if let Some(target) = find_target_block(b.as_view(), dom, index, instr)
                && count_extended_registers(b.as_view(), instr, target, MAX_OPERAND_DEPTH)
                    <= count_value_registers(b.as_view(), instr)
            {
                b.set_cursor_at_start(target);
                b.move_to_cursor(instr);
            }
        }
    }
}

fn can_sink(ir: View<'_>, instr: Instr) -> bool {
    !ir.is_prologue_instr(instr) && ir.is_repeatable(instr)
}

/// The deepest block of the same loop that dominates all uses, if it is nested more deeply than the
/// block of `instr`.
fn find_target_block(
    ir: View<'_>,
    dom: &Dominance,
    index: &BlockIndex,
    instr: Instr,
) -> Option<Block> {
    let block = ir.block_of(instr);
    let mut common_dominator = None;
    for (use_count, used) in ir.iter_uses(instr).enumerate() {
        let use_block = get_use_block(&ir, used);
        if use_block == block || use_count == MAX_USE_COUNT || !index.is_reachable(use_block) {
            return None;
        }
        common_dominator = Some(common_dominator.map_or(use_block, |other| {
            dom.find_common_dominator(other, use_block)
        }));
    }
    // Translators handle only simple code in a continue construct.
    let is_allowed = |&target: &Block| {
        index.get_innermost_loop(target) == index.get_innermost_loop(block)
            && !index.is_in_continue_construct(target)
    };
    let dominators = std::iter::successors(common_dominator, |&child| dom.get_parent(child));
    let target = dominators
        .take(MAX_USE_COUNT)
        .take_while(|&target| target != block)
        .find(is_allowed)?;
    (index.get_depth(target) > index.get_depth(block)
        && !ir.is_loop_header(block)
        && can_sink(ir, instr))
    .then_some(target)
}

/// How many registers the operands of `instr` keep live if it moves to `target`.
fn count_extended_registers(ir: View<'_>, instr: Instr, target: Block, depth: u32) -> u32 {
    let index = ir.block_index();
    let count_operand_registers = |def: Instr| {
        let is_later_use =
            |user| user != instr && index.get_index(ir.block_of(user)) >= index.get_index(target);
        if ir.iter_users(def).take(MAX_USE_COUNT).any(is_later_use) {
            return 0;
        }
        let register_count = count_value_registers(ir, def);
        if register_count > 0 && depth > 0 && ir.get_single_user(def).is_some() && can_sink(ir, def)
        {
            return register_count.min(count_extended_registers(ir, def, target, depth - 1));
        }
        register_count
    };
    ir.iter_args(instr)
        .filter_map(Value::as_instr)
        .map(count_operand_registers)
        .sum()
}
