//! Checks the claim `function_local` around each run of a stage on a function.

use super::Stage;
use super::check::build_rejection;
use super::run::Stop;
use crate::edit::EditState;
use crate::ir::Module;

/// Detects whether the passes that run between `begin` and `finish` are function-local.
pub(super) struct LocalityCheck {
    /// The counters that any other pass would change.
    module_counters: [u64; 3],
    has_read_other_functions: bool,
}

impl LocalityCheck {
    #[inline]
    pub(super) fn begin(state: &EditState) -> Self {
        Self {
            module_counters: get_module_counters(&state.module),
            has_read_other_functions: state.reads_other_functions.replace(false),
        }
    }

    /// Returns whether the passes were function-local.
    #[inline]
    pub(super) fn finish(self, state: &EditState) -> bool {
        let reads_other_functions = state.reads_other_functions.get();
        state
            .reads_other_functions
            .set(reads_other_functions || self.has_read_other_functions);
        !reads_other_functions && get_module_counters(&state.module) == self.module_counters
    }
}

#[inline]
fn get_module_counters(module: &Module) -> [u64; 3] {
    [
        module.revision,
        module.results.len() as u64,
        module.intrinsic_names.len() as u64,
    ]
}

#[cold]
pub(super) fn build_locality_error(stage: &Stage) -> Stop {
    let passes: Vec<_> = stage.iter_passes().collect();
    let reason = "it claims to be `function_local`, but it read another function, changed a declaration or returned a result";
    build_rejection(&passes, reason.to_string()).into()
}
