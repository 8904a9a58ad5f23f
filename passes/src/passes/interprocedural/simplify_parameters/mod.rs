//! Changing the signatures of the functions that only calls reference.

mod by_value;

use crate::analysis::call_graph::{find_call_sites, find_external_functions, sort_bottom_up};
use crate::prelude::*;
use by_value::{can_pass_by_value, pass_by_value};
use smallvec::SmallVec;

/// Removes the parameters that are unused or always the same constant and the results that no
/// caller uses, and passes by value the pointer parameters that are only read.
#[module_pass(matches(FunctionCall))]
pub fn simplify_parameters(b: &mut Editor) {
    let functions = sort_bottom_up(b, &find_external_functions(b.get_globals()));
    // Calls in unreachable functions are updated too, so that those functions remain valid.
    let all_functions = b.collect_functions();
    let sites = find_call_sites(b, &all_functions);
    for func in functions {
        if let Some(calls) = sites.get_all_calls(func)
            && !b.get_function_view(func).is_import()
        {
            simplify_signature(b, func, calls);
        }
    }
}

/// A caller and its call.
type Call = (Func, Instr);

#[derive(Clone, Copy, PartialEq)]
enum ParameterChange {
    Keep,
    Remove(Option<Const>),
    ByValue,
}

#[helper]
fn simplify_signature(b: &mut Editor, func: Func, calls: &[Call]) {
    let callee = b.get_function_view(func);
    let callers: SmallVec<(View<'_>, Instr), 4> = calls
        .iter()
        .map(|&(caller, call)| (b.get_function_view(caller), call))
        .collect();
    let changes: SmallVec<(Instr, ParameterChange), 8> = (1..)
        .zip(callee.iter_params())
        .map(|(position, param)| {
            (
                param,
                select_parameter_change(callee, param, position, &callers),
            )
        })
        .collect();
    drop(callers);
    let has_decorations = b
        .get_globals()
        .has_decorations(b.get_globals().get_annotations(func));
    let is_result_unused = calls
        .iter()
        .all(|&(caller, call)| !b.get_function_view(caller).is_used(call));
    let return_type = if is_result_unused && !has_decorations {
        Type::VOID
    } else {
        b.get_globals().get_type(func)
    };
    if return_type == b.get_globals().get_type(func)
        && changes
            .iter()
            .all(|change| change.1 == ParameterChange::Keep)
    {
        return;
    }
    for &(caller, call) in calls {
        b.enter(caller);
        b.set_cursor_before(call);
        let mut operands: SmallVec<Operand, 8> = SmallVec::from([func.into()]);
        for (position, &(_, change)) in (1..).zip(&changes) {
            match change {
                ParameterChange::Keep => operands.push(b.get_operands(call)[position]),
                ParameterChange::ByValue => operands.push(b.load(b.get_arg(call, position)).into()),
                ParameterChange::Remove(_) => {}
            }
        }
        b.set_operands(call, &operands);
        b.set_type(call, return_type);
    }
    b.enter(func);
    rewrite_callee(b, &changes, return_type);
}

fn select_parameter_change(
    callee: View<'_>,
    param: Instr,
    position: usize,
    callers: &[(View<'_>, Instr)],
) -> ParameterChange {
    let mut args = callers
        .iter()
        .map(|(caller, call)| caller.get_arg(*call, position).as_constant());
    match args.next().flatten() {
        _ if !callee.is_used(param) => ParameterChange::Remove(None),
        Some(constant) if args.all(|other| other == Some(constant)) => {
            ParameterChange::Remove(Some(constant))
        }
        _ if can_pass_by_value(callee, param, position, callers) => ParameterChange::ByValue,
        _ => ParameterChange::Keep,
    }
}

#[helper]
fn rewrite_callee(b: &mut Editor, changes: &[(Instr, ParameterChange)], return_type: Type) {
    for &(param, change) in changes {
        match change {
            ParameterChange::Keep => {}
            ParameterChange::Remove(None) => b.remove(param),
            ParameterChange::Remove(Some(constant)) => b.replace_instr(param, constant),
            ParameterChange::ByValue => pass_by_value(b, param),
        }
    }
    if return_type == Type::VOID {
        for block in b
            .iter_all_blocks()
            .filter(|&block| b.get_op(b.get_jump(block)) == Op::ReturnValue)
            .collect::<Vec<_>>()
        {
            b.set_jump(block, Jump::Return(None));
        }
    }
    b.update_signature(return_type);
}
