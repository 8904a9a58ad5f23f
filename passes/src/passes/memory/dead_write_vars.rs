use crate::prelude::*;
use crate::transform::dead_writes::remove_dead_writes;

/// Deletes the stores and copies that later ones in their block overwrite before anything can read them.
#[function_pass(matches(Store, CopyMemory), preserves(dominance), function_local)]
pub fn dead_write_vars(b: &mut Editor) {
    remove_dead_writes(b);
}
