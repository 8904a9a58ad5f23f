//! The cost model that selects the functions whose inlining reduces code size.

use super::can_inline;
use crate::analysis::call_graph::{find_call_sites, find_callees};
use crate::analysis::code_size::count_emitted_instrs;
use crate::prelude::*;

/// The instructions that a function adds to its body: `OpFunction`, `OpFunctionEnd`, the first
/// label and the last return.
const FUNCTION_OVERHEAD: u64 = 4;
/// The instruction count of the `switch` that early returns break out of, with its merge
/// instruction, two labels and a phi for the result.
const RETURN_SWITCH_COST: u64 = 5;
/// The instruction count of the phis, the test and the label after each loop or `switch` that a
/// return leaves.
const CONSTRUCT_EXIT_COST: u64 = 4;

/// Returns whether inlining each of `functions`, which is sorted callees first, reduces code size.
#[helper]
pub fn select_size_reducing_functions(b: &mut Editor, functions: &[Func]) -> Table<Func, bool> {
    let sites = find_call_sites(b, functions);
    let mut selected = Table::<Func, bool>::default();
    let mut added_sizes = Table::<Func, u64>::default();
    for &func in functions {
        let ir = b.get_function_view(func);
        if !can_inline(ir) {
            continue;
        }
        let Some(calls) = sites.get_all_calls(func) else {
            continue;
        };
        let body_size: u64 = ir
            .iter_all_instrs()
            .map(|instr| count_emitted_instrs(ir, instr))
            .sum();
        let outlined_size = body_size
            + FUNCTION_OVERHEAD / 2
            + find_callees(ir)
                .map(|callee| added_sizes.get_or_default(callee))
                .sum::<u64>();
        let inlined_size = (outlined_size + estimate_return_cost(ir)).saturating_sub(
            FUNCTION_OVERHEAD + ir.iter_params().count() as u64 + count_argument_accesses(ir),
        );
        let call_count = calls.len() as u64;
        let is_foldable = is_foldable_function(ir);
        let is_folded = |&&(caller, call): &&(Func, Instr)| {
            let caller = b.get_function_view(caller);
            is_foldable
                && caller
                    .iter_args(call)
                    .all(|arg| is_fixed_constant(caller, arg))
        };
        let copy_count = call_count - calls.iter().filter(is_folded).count() as u64;
        let needs_exit_function = |&(caller, call): &(Func, Instr)| {
            let caller = b.get_function_view(caller);
            caller
                .block_index()
                .is_in_continue_construct(caller.block_of(call))
                && ir
                    .iter_all_blocks()
                    .any(|block| ir.get_op(ir.get_jump(block)).get_props() == Props::IMPURE)
        };
        if copy_count * inlined_size
            < outlined_size + call_count + estimate_promotion_savings(ir) * call_count
            && !calls.iter().any(needs_exit_function)
        {
            *selected.entry(func) = true;
            *added_sizes.entry(func) = inlined_size.saturating_sub(1);
        }
    }
    selected
}

fn is_fixed_constant(ir: View<'_>, value: Value) -> bool {
    value
        .as_constant()
        .is_some_and(|constant| !ir.globals.is_specializable(constant))
}

/// Whether an inlined copy of the function folds to a constant if its arguments are constants.
fn is_foldable_function(ir: View<'_>) -> bool {
    ir.iter_all_instrs().all(|instr| {
        let op = ir.get_op(instr);
        let is_arithmetic = op.get_kind() == Kind::Alu && !ir.flags(instr).contains(Flags::EXACT);
        (is_arithmetic || matches!(op, Op::FunctionParameter | Op::ReturnValue))
            && ir
                .iter_args(instr)
                .all(|arg| arg.as_instr().is_some() || is_fixed_constant(ir, arg))
    })
}

fn estimate_return_cost(ir: View<'_>) -> u64 {
    let index = ir.block_index();
    let mut is_exited = Table::<Block, bool>::default();
    let mut exit_count = 0;
    let mut has_early_return = false;
    for &block in index
        .order()
        .iter()
        .filter(|&&block| matches!(ir.get_op(ir.get_jump(block)), Op::Return | Op::ReturnValue))
    {
        let enclosing_headers =
            std::iter::successors(index.get_enclosing_construct(block), |&inner| {
                index.get_enclosing_construct(inner)
            });
        for header in enclosing_headers
            .take_while(|&header| !std::mem::replace(is_exited.entry(header), true))
        {
            has_early_return = true;
            exit_count += u64::from(
                ir.is_loop_header(header) || ir.get_op(ir.get_jump(header)) == Op::Switch,
            );
        }
    }
    // If no return leaves a loop, most `switch` wrappers simplify to the `if` that contains the
    // return.
    match exit_count {
        0 => u64::from(has_early_return) * RETURN_SWITCH_COST / 2,
        _ => RETURN_SWITCH_COST + CONSTRUCT_EXIT_COST * exit_count,
    }
}

/// Returns the casts through which the function accesses its callers' local variables, which
/// inlining makes promotable.
fn get_local_argument_casts(ir: View<'_>) -> impl Iterator<Item = Instr> {
    ir.body
        .iter_params()
        .filter(move |&param| ir.get_modes(param) == Modes::FUNCTION)
        .flat_map(move |param| ir.body.iter_users(param))
}

fn count_argument_accesses(ir: View<'_>) -> u64 {
    get_local_argument_casts(ir)
        .flat_map(|cast| ir.body.iter_users(cast))
        .filter(|&user| matches!(ir.get_op(user), Op::Load | Op::Store))
        .count() as u64
}

/// Estimates the instructions that promoting the callers' variables saves: each has a declaration
/// and at least one load or store.
fn estimate_promotion_savings(ir: View<'_>) -> u64 {
    2 * get_local_argument_casts(ir).count() as u64
}
