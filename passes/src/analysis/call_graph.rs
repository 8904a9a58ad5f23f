//! Queries on the call graph: reachable functions and call sites.

use crate::prelude::*;

/// The functions that are referenced from outside the code: entry points, exports and operands of
/// non-semantic instructions.
pub fn find_external_functions(globals: &Globals) -> Vec<Func> {
    let entries = globals
        .get_header()
        .entry_points
        .iter()
        .map(|entry| entry.func);
    let linked = globals
        .iter_all_functions()
        .filter(|&func| globals.is_decorated(func, Decoration::LinkageAttributes));
    entries
        .chain(linked)
        .chain(find_declaration_references(globals).filter_map(Operand::as_func))
        .collect()
}

/// The variables and functions that declarations reference, excluding debug information.
pub fn find_declaration_references(globals: &Globals) -> impl Iterator<Item = Operand> + '_ {
    let count = if globals.may_reference_definitions() {
        globals.get_decl_count()
    } else {
        0
    };
    globals
        .iter_decls()
        .take(count)
        .filter(|&decl| !globals.is_removed(decl))
        .flat_map(move |decl| {
            let annotation_operands = globals
                .iter_annotations(globals.get_annotations(decl))
                .flat_map(|annotation| annotation.operands);
            let references = globals
                .get_operands(decl)
                .iter()
                .chain(annotation_operands)
                .copied();
            references.filter(move |operand| {
                (operand.as_var().is_some() || operand.as_func().is_some())
                    && !globals
                        .get_instruction_set(decl)
                        .is_some_and(|set| globals.is_debug_set(set))
            })
        })
}

/// The functions that a body calls or uses as an operand, including duplicates.
pub fn find_callees(ir: View<'_>) -> impl Iterator<Item = Func> {
    ir.body.iter_call_edges().map(|edge| edge.callee)
}

/// The functions that are reachable from `roots`, each after all of its callees.
#[helper]
pub fn sort_bottom_up(b: &mut Editor, roots: &[Func]) -> Vec<Func> {
    let call_graph = CallGraph::new(
        b.get_globals()
            .iter_all_functions()
            .map(|func| b.get_function_view(func).body),
    );
    call_graph
        .sort_bottom_up(roots.iter().copied())
        .expect("a valid module has no recursion")
}

/// Deletes every function that is not in `retained`.
#[helper]
pub fn retain_functions(b: &mut Editor, mut retained: Vec<Func>) {
    retained.sort_unstable();
    for func in b
        .collect_functions()
        .into_iter()
        .filter(|func| retained.binary_search(func).is_err())
    {
        b.remove_function(func);
    }
}

/// The call sites of each function.
pub struct CallSites {
    calls: Table<Func, Vec<(Func, Instr)>>,
    /// Whether anything other than a call references the function.
    escapes: Table<Func, bool>,
}

/// Finds the calls in `functions`.
#[helper]
pub fn find_call_sites(b: &mut Editor, functions: &[Func]) -> CallSites {
    let mut sites = CallSites {
        calls: Table::default(),
        escapes: Table::default(),
    };
    find_external_functions(b.get_globals())
        .into_iter()
        .for_each(|func| *sites.escapes.entry(func) = true);
    for &caller in functions {
        let ir = b.get_function_view(caller);
        for CallEdge {
            instr: user,
            callee,
            ..
        } in ir.iter_call_edges()
        {
            sites.calls.entry(callee).push((caller, user));
            *sites.escapes.entry(callee) |= ir.get_op(user) != Op::FunctionCall;
        }
    }
    sites
}

impl CallSites {
    /// Each caller of `func` and its call, or `None` if `func` escapes.
    pub fn get_all_calls(&self, func: Func) -> Option<&[(Func, Instr)]> {
        if self.escapes.get_or_default(func) {
            return None;
        }
        self.calls.get(func).map(Vec::as_slice)
    }
}
