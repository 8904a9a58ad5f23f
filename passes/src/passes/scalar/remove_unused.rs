use crate::prelude::*;

/// Deletes instructions whose results are unused. `dead_code` also removes dead cycles and control
/// flow, in a separate traversal.
#[instr_pass(function_local)]
pub fn remove_unused(b: &mut Editor, instr: Instr) {
    if !b.is_used(instr) && !b.has_side_effects(instr) {
        b.remove(instr);
    }
}
