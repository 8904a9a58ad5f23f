use crate::prelude::*;

/// Removes names, lines, source text and source-level debug information.
#[module_pass(without(ssa))]
pub fn strip_debug(b: &mut Editor) {
    b.remove_debug_info();
}
