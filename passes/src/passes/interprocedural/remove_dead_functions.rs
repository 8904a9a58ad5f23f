use crate::analysis::call_graph::{find_external_functions, retain_functions, sort_bottom_up};
use crate::prelude::*;

/// Deletes the functions that are unreachable from every entry point and export.
#[module_pass]
pub fn remove_dead_functions(b: &mut Editor) {
    if b.get_globals().iter_all_functions().nth(1).is_none()
        && !b.get_globals().get_header().entry_points.is_empty()
    {
        return;
    }
    let reachable = sort_bottom_up(b, &find_external_functions(b.get_globals()));
    retain_functions(b, reachable);
}
