use crate::analysis::varyings::{Direction, InputNeeds, StageVaryings, VaryingVector};
use crate::prelude::*;

/// Deletes the stores to outputs that neither the next stage, nor fixed function, nor this stage reads.
///
/// The variables remain declared. Captured, invariant and volatile outputs keep their stores.
#[module_pass]
pub fn remove_unread_outputs(
    b: &mut Editor,
    /// The outputs that the next stage reads; by default all.
    #[option]
    needs: &InputNeeds,
    /// The index of the producer's entry point.
    #[option(default = 0)]
    entry_index: usize,
) {
    if entry_index >= b.get_globals().get_header().entry_points.len() {
        return;
    }
    let outputs = StageVaryings::new(
        b.get_globals(),
        |func| b.get_function_view(func),
        entry_index,
        Direction::Output,
    );
    for variable in &outputs.variables {
        for access in &variable.accesses {
            let is_live = |vector: &VaryingVector| {
                let mut components = access.selection.get_components(vector);
                vector.is_pinned
                    || components.any(|component| {
                        vector.is_read(component) || needs.contains(vector.slots[component])
                    })
            };
            let is_store = b.get_function_view(access.func).get_op(access.instr) == Op::Store;
            if is_store
                && !variable.vectors[access.selection.vectors.clone()]
                    .iter()
                    .any(is_live)
            {
                b.enter(access.func);
                b.remove(access.instr);
            }
        }
    }
}
