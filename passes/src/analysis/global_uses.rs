//! Which functions and entry points use each global variable.

use crate::analysis::collect_static_uses;
use crate::prelude::*;

/// The sorted global variables that each entry point statically uses, in the order of the header.
#[helper]
pub fn collect_entry_point_uses(b: &mut Editor) -> Vec<Vec<Var>> {
    let get_body = |func| b.get_function_view(func).body;
    let mut uses = collect_static_uses(b.get_globals(), get_body, Modes::FUNCTION.complement());
    uses.iter_mut()
        .for_each(|variables| variables.sort_unstable());
    uses
}

/// For each variable, the functions that reference it, each with its `DerefVar`.
#[helper]
pub fn collect_variable_derefs(b: &mut Editor) -> Table<Var, Vec<(Func, Instr)>> {
    let mut derefs = Table::<Var, Vec<(Func, Instr)>>::default();
    for func in b.collect_functions() {
        for (var, deref) in b.get_function_view(func).iter_variable_derefs() {
            derefs.entry(var).push((func, deref));
        }
    }
    derefs
}

/// For each variable, the indices of the entry points whose interface lists it.
pub fn collect_listing_entry_points(globals: &Globals) -> Table<Var, Vec<usize>> {
    let mut entry_indices = Table::<Var, Vec<usize>>::default();
    for (index, entry) in globals.get_header().entry_points.iter().enumerate() {
        entry
            .interface
            .iter()
            .for_each(|&var| entry_indices.entry(var).push(index));
    }
    entry_indices
}
