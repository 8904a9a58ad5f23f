use crate::analysis::components::can_compute_with;
use crate::analysis::interface_legality::has_nested_type;
use crate::prelude::*;
use crate::transform::copies::{deduct_element_count, rebuild_with_type};

/// A copy with more elements is not split, since each element becomes two instructions.
const MAX_ELEMENT_COUNT: u32 = 32;

/// Turns each small `CopyLogical` into extracts and a construct, which naga translates and which
/// have no run-time cost on a GPU.
#[instr_pass(function_local)]
pub fn split_logical_copies(b: &mut Editor, instr: Instr) {
    if let CopyLogical(source) = instr
        && can_split(b.get_globals(), b.get_type(instr))
    {
        b.replace_with(rebuild_with_type(b, source, b.get_type(instr)));
    }
}

/// Whether `ty` is small, and has no narrow scalar that the module can only load and store.
fn can_split(globals: &Globals, ty: Type) -> bool {
    deduct_element_count(globals, ty, 1, &mut { MAX_ELEMENT_COUNT }).is_some()
        && !has_nested_type(globals, ty, |element| !can_compute_with(globals, element))
}
