//! Inlining. Calls are expanded from the entry points down, so that each instruction is copied once.

mod continue_exits;
mod cost_model;
mod qualifiers;
mod returns;

use crate::analysis::call_graph::{
    find_callees, find_external_functions, retain_functions, sort_bottom_up,
};
use crate::deref::get_local_variables;
use crate::prelude::*;
use crate::transform::ssa_repair::repair_ssa;
use crate::validate::MAX_CONTROL_DEPTH;
use continue_exits::{ExitFunctions, reroute_exits};
use cost_model::select_size_reducing_functions;
use qualifiers::{decorate_arguments, mark_volatile_accesses};
use returns::{returns_handle_early, unify_returns};
use smallvec::SmallVec;

/// Inlining stops adding code once it has added this many instructions, plus `GROWTH_FACTOR` times the module's.
const BASE_GROWTH_BUDGET: usize = 1 << 19;
const GROWTH_FACTOR: usize = 4;
/// The module size at which inlining stops, which reserves SPIR-V ids for labels and phis.
const MAX_MODULE_SIZE: usize = 3 << 20;
/// The nesting depth at which inlining stops, which reserves levels for other passes' constructs.
const MAX_NESTING_DEPTH: u32 = 1000;

/// Inlines every call, except those of functions marked `DontInline`, and deletes the functions left unused.
///
/// A function is marked `DontInline` if its copies would exceed the limits on growth or nesting, or
/// if it returns an image or another handle from within a branch, since no variable or phi may
/// contain one.
#[module_pass(ensures(inlined))]
pub fn inline(
    b: &mut Editor,
    /// Also inline the functions that return a handle from within a branch, which leaves code that
    /// must be legalized.
    #[option(default = false)]
    handles: bool,
) {
    let roots = find_external_functions(b.get_globals());
    if roots
        .iter()
        .all(|&root| !b.get_function_view(root).may_reference_functions())
    {
        return retain_functions(b, roots);
    }
    let functions = sort_bottom_up(b, &roots);
    inline_selected_functions(b, roots, &functions, |callee| {
        handles || !returns_handle_early(callee)
    });
    // The remaining calls could not be inlined.
    let called: Vec<Func> = b
        .collect_functions()
        .into_iter()
        .flat_map(|func| get_called_functions(b.get_function_view(func)))
        .collect();
    for func in called {
        if can_inline(b.get_function_view(func)) {
            b.set_function_control(func, FunctionControl::DontInline);
        }
    }
}

/// Inlines the functions that are called once or are only slightly larger than their calls, which
/// reduces code size.
#[module_pass]
pub fn inline_small(b: &mut Editor) {
    let roots = find_external_functions(b.get_globals());
    let functions = sort_bottom_up(b, &roots);
    let selected = select_size_reducing_functions(b, &functions);
    inline_selected_functions(b, roots, &functions, |callee| {
        selected.get_or_default(callee.get_func()) && !returns_handle_early(callee)
    });
}

/// Rewrites each function to have at most one return, as inlining does for the functions that it
/// copies.
///
/// A function that returns a handle from within a branch, or that nests as deep as SPIR-V allows, is left unchanged.
#[function_pass]
pub fn merge_returns(b: &mut Editor) {
    // The rewrite adds one level of nesting.
    let is_too_deep = b.block_index().get_max_depth() >= MAX_CONTROL_DEPTH.into();
    if !is_too_deep && !returns_handle_early(b.as_view()) {
        unify_returns(b);
    }
}

/// Inlines the functions that `is_selected` accepts. `functions` are those reachable from `roots`,
/// callees first.
#[helper]
fn inline_selected_functions(
    b: &mut Editor,
    roots: Vec<Func>,
    functions: &[Func],
    is_selected: impl Fn(View<'_>) -> bool,
) {
    let size: usize = functions
        .iter()
        .map(|&func| b.get_function_view(func).instr_count())
        .sum();
    let budget =
        (BASE_GROWTH_BUDGET + GROWTH_FACTOR * size).min(MAX_MODULE_SIZE.saturating_sub(size));
    let mut inliner = Inliner {
        budget,
        ..Inliner::default()
    };
    for &func in functions {
        let ir = b.get_function_view(func);
        if can_inline(ir) && is_selected(ir) && ir.block_index().get_max_depth() < MAX_NESTING_DEPTH
        {
            let add_callee_size = |size: usize, callee| {
                size.saturating_add(inliner.expanded_size.get_or_default(callee))
            };
            *inliner.expanded_size.entry(func) =
                find_callees(ir).fold(ir.instr_count(), add_callee_size);
        }
    }
    mark_volatile_accesses(b, functions);
    let mut pending = roots;
    let mut retained = Vec::new();
    let mut is_retained = Table::<Func, bool>::default();
    while let Some(func) = pending.pop() {
        if !std::mem::replace(is_retained.entry(func), true) {
            retained.push(func);
            if b.get_function_view(func).may_contain_op(Op::FunctionCall) {
                inline_calls_in_function(b, func, &mut inliner);
            }
            pending.extend(find_callees(b.get_function_view(func)));
        }
    }
    retain_functions(b, retained);
}

fn get_called_functions(ir: View<'_>) -> impl Iterator<Item = Func> {
    let edges = ir.body.iter_call_edges();
    edges
        .filter(move |edge| ir.get_op(edge.instr) == Op::FunctionCall)
        .map(|edge| edge.callee)
}

fn can_inline(callee: View<'_>) -> bool {
    !callee.is_import()
        && !callee
            .globals
            .get_function_control(callee.get_func())
            .contains(FunctionControl::DontInline)
}

#[derive(Default)]
struct Inliner {
    /// How many more instructions may be added.
    budget: usize,
    /// The size of each function once all its calls are inlined; zero if it is never inlined.
    expanded_size: Table<Func, usize>,
    has_single_return: Table<Func, bool>,
    map: CopyMap,
    exit_functions: ExitFunctions,
}

/// A call, and its position among the enclosing constructs.
#[derive(Clone, Copy)]
struct CallSite {
    call: Instr,
    in_loop: bool,
    in_continue: bool,
    depth: u32,
    /// Whether its size was deducted from the budget with that of an outer call.
    is_budgeted: bool,
}

/// The calls of a function, in program order.
fn get_call_sites(ir: View<'_>) -> impl Iterator<Item = CallSite> {
    let body = ir.body;
    let index = ir.body.block_index();
    let blocks = if body.may_contain_op(Op::FunctionCall) {
        index.order()
    } else {
        &[]
    };
    blocks.iter().flat_map(move |&block| {
        let in_loop = index.get_innermost_loop(block).is_some();
        let in_continue = index.is_in_continue_construct(block);
        let calls = body
            .instrs(block)
            .filter(move |&instr| body.get_op(instr) == Op::FunctionCall);
        calls.map(move |call| CallSite {
            call,
            in_loop,
            in_continue,
            depth: index.get_depth(block),
            is_budgeted: false,
        })
    })
}

#[helper]
fn inline_calls_in_function(b: &mut Editor, caller: Func, inliner: &mut Inliner) {
    // The last call is inlined first, so that splitting a block moves each instruction once.
    let mut stack: Vec<CallSite> = get_call_sites(b.get_function_view(caller)).collect();
    let mut unprepared: Vec<Func> = find_callees(b.get_function_view(caller)).collect();
    while let Some(func) = unprepared.pop() {
        if inliner.expanded_size.get_or_default(func) > 0
            && !std::mem::replace(inliner.has_single_return.entry(func), true)
        {
            b.enter(func);
            unify_returns(b);
            unprepared.extend(find_callees(b.as_view()));
        }
    }
    b.enter(caller);
    let mut rerouted = Vec::new();
    while let Some(site) = stack.pop() {
        let FunctionCall(callee, ..) = site.call else {
            continue;
        };
        let size = inliner.expanded_size.get_or_default(callee);
        let is_too_deep = || {
            site.depth + b.get_function_view(callee).block_index().get_max_depth()
                > MAX_NESTING_DEPTH
        };
        if size == 0 || !site.is_budgeted && size > inliner.budget || is_too_deep() {
            continue;
        }
        inliner.budget -= if site.is_budgeted { 0 } else { size };
        inline_call(b, site, callee, &mut inliner.map, &mut rerouted);
        stack.extend(
            get_call_sites(b.get_function_view(callee)).filter_map(|inner| {
                let in_loop = site.in_loop || inner.in_loop;
                let in_continue = site.in_continue || inner.in_continue;
                Some(CallSite {
                    call: inliner.map.map_value(inner.call.into()).as_instr()?,
                    in_loop,
                    in_continue,
                    depth: site.depth + inner.depth,
                    is_budgeted: true,
                })
            }),
        );
    }
    if !rerouted.is_empty() {
        reroute_exits(b, &rerouted, &mut inliner.exit_functions);
        repair_ssa(b);
    }
}

/// Inlines a function with one return at most. Each other jump that leaves a continue construct is
/// added to `rerouted`, with the block that it must branch to instead. The jump is recorded instead
/// of its block, since inlining a later call may split that block.
#[helper]
fn inline_call(
    b: &mut Editor,
    site: CallSite,
    callee: Func,
    map: &mut CopyMap,
    rerouted: &mut Vec<(Instr, Block)>,
) {
    b.set_cursor_before(site.call);
    b.begin_inlining(site.call, map);
    propagate_non_uniform_to_arguments(b, site.call, callee);
    decorate_arguments(b, site.call, callee);
    bind_pointer_arguments(b.as_view(), b.get_function_view(callee), map);
    initialize_locals(b, callee, site.in_loop, map);
    let index = b.get_function_view(callee).block_index().clone();
    let source = b.get_function_view(callee);
    let exit = index.order().last().copied().filter(|&last| {
        matches!(
            source.get_op(source.get_jump(last)),
            Op::Return | Op::ReturnValue
        )
    });
    let result = exit.and_then(|exit| source.iter_args(source.get_jump(exit)).next());
    if let (&[only_block], Some(_)) = (index.order(), exit) {
        b.copy_instrs(callee, only_block, map);
    } else {
        let head = b.block_of(site.call);
        let tail = b.split_block(site.call);
        b.copy_blocks(callee, index.order(), map);
        b.set_jump(head, Jump::Branch(map.map_block(index.order()[0])));
        if let Some(exit) = exit {
            b.set_jump(map.map_block(exit), Jump::Branch(tail));
        }
        for &block in index.order().iter().filter(|&&block| {
            site.in_continue && b.iter_outgoing(map.map_block(block)).next().is_none()
        }) {
            let enclosing_merge = index
                .get_enclosing_construct(block)
                .and_then(|header| b.get_merge(map.map_block(header)).get_merge_block());
            rerouted.push((
                b.get_jump(map.map_block(block)),
                enclosing_merge.unwrap_or(tail),
            ));
        }
    }
    match result {
        Some(result) => b.replace_instr(site.call, map.map_value(result)),
        None if b.get_type(site.call) == Type::VOID => b.remove(site.call),
        None => b.replace_instr(site.call, b.intern_undef(b.get_type(site.call))),
    }
}

/// Propagates `NonUniform` from each parameter, or its cast, to the argument that replaces it.
#[helper]
fn propagate_non_uniform_to_arguments(b: &mut Editor, call: Instr, callee: Func) {
    let source = b.get_function_view(callee);
    let is_non_uniform = |instr| source.flags(instr).contains(Flags::NON_UNIFORM);
    let is_non_uniform_param = |&(param, _): &(Instr, Value)| {
        is_non_uniform(param)
            || source
                .iter_users(param)
                .any(|user| source.get_op(user) == Op::DerefCast && is_non_uniform(user))
    };
    let non_uniform_arguments: SmallVec<Instr, 4> = source
        .iter_params()
        .zip(b.iter_args(call))
        .filter(is_non_uniform_param)
        .filter_map(|(_, argument)| argument.as_instr())
        .collect();
    for argument in non_uniform_arguments {
        if b.get_op(argument) != Op::DerefVar {
            b.set_flags(argument, b.flags(argument) | Flags::NON_UNIFORM);
        }
    }
}

/// Maps each cast of a pointer parameter to the deref that is passed for that parameter.
fn bind_pointer_arguments(caller: View<'_>, callee: View<'_>, map: &mut CopyMap) {
    for param in callee.iter_params() {
        let argument = map.map_value(param.into());
        if caller.get_def_op(argument).get_kind() == Kind::Deref {
            let casts = callee.iter_users(param).filter(|&user| {
                callee.get_op(user) == Op::DerefCast
                    && callee.get_type(user) == callee.get_type(param)
            });
            casts.for_each(|cast| map.bind_value(cast, argument));
        }
    }
}

/// Stores the initializers of the variables of `callee`. If `in_loop`, stores undef to its other
/// variables, so that they are not live across iterations.
#[helper]
fn initialize_locals(b: &mut Editor, callee: Func, in_loop: bool, map: &CopyMap) {
    let variables: SmallVec<_, 8> = get_local_variables(b.get_function_view(callee)).into();
    for (var, root) in variables {
        let initial_value = match (
            b.get_globals().get_initializer(var).map(Operand::unpack),
            b.get_globals().get_value_type(var),
        ) {
            (Some(Unpacked::Const(constant)), _) => constant.into(),
            (Some(Unpacked::Var(target)), _) => b.deref_var(target),
            (_, Some(ty)) if in_loop && b.get_globals().is_non_opaque_type(ty) => {
                b.intern_undef(ty).into()
            }
            _ => continue,
        };
        b.store(map.map_value(root.into()), initial_value);
    }
}
