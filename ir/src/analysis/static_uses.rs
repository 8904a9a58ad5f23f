//! The global variables that each entry point statically uses.

use super::CallGraph;
use crate::ir::{Body, Decl, Func, Globals, Modes, Table, Var};

/// For each entry point, in the order of the header, the variables of `modes` that its call tree
/// references. Each is listed once, in the order in which a depth-first search finds it.
pub fn collect_static_uses<'a>(
    globals: &Globals,
    get_body: impl Fn(Func) -> &'a Body,
    modes: Modes,
) -> Vec<Vec<Var>> {
    let iter_variables = |func| {
        let variables = get_body(func).iter_variable_derefs().map(|(var, _)| var);
        variables.filter(move |&var| globals.get_mode(var).intersects(modes))
    };
    let call_graph = CallGraph::new(globals.iter_all_functions().map(&get_body));
    let representatives = find_representatives(globals, &call_graph, |func| {
        iter_variables(func).next().is_some()
    });
    // The index of the last entry point that visited each function and variable.
    let mut last_visitor = Table::<Decl, u32>::with_value(globals.get_decl_count(), u32::MAX);
    let mut uses = Vec::new();
    for (entry_index, entry) in (0..).zip(&globals.get_header().entry_points) {
        let mut mark_visited =
            |decl: Decl| std::mem::replace(&mut last_visitor[decl], entry_index) != entry_index;
        let mut variables = Vec::new();
        let mut functions = vec![entry.func];
        while let Some(func) = functions.pop() {
            variables.extend(iter_variables(func).filter(|&var| mark_visited(var.into())));
            let callees = call_graph
                .get_outgoing_edges(func)
                .iter()
                .filter_map(|edge| representatives.get_or_default(edge.callee));
            functions.extend(callees.filter(|&callee| mark_visited(callee.into())));
        }
        uses.push(variables);
    }
    uses
}

/// For each function, the first function of its call tree that adds a variable to an interface or
/// has several such callees; `None` if there is none. Skipping the others keeps the time linear
/// when many entry points share a long call chain.
fn find_representatives(
    globals: &Globals,
    call_graph: &CallGraph,
    has_variables: impl Fn(Func) -> bool,
) -> Table<Func, Option<Func>> {
    let mut representatives = Table::<Func, Option<Func>>::default();
    let entries = globals
        .get_header()
        .entry_points
        .iter()
        .map(|entry| entry.func);
    let callees = entries
        .flat_map(|func| call_graph.get_outgoing_edges(func))
        .map(|edge| edge.callee);
    for func in call_graph.sort_bottom_up(callees).unwrap_or_default() {
        let mut callees = call_graph
            .get_outgoing_edges(func)
            .iter()
            .filter_map(|edge| representatives.get_or_default(edge.callee));
        let first_callee = callees.next();
        let is_forwarding =
            !has_variables(func) && callees.all(|callee| Some(callee) == first_callee);
        *representatives.entry(func) = if is_forwarding {
            first_callee
        } else {
            Some(func)
        };
    }
    representatives
}
