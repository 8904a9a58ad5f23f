//! Saving and restoring the state of the module.

use super::Editor;
use crate::effects::{Contract, Effects};
use crate::ir::{Body, Module};
use shadewright_macros::edits;

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Keeps a copy of the module for the rest of the run, replacing any earlier one. This leaves
    /// the current function.
    #[effects(declare)]
    pub fn save_checkpoint(&mut self) {
        self.state.checkpoint = Some(Box::new(self.state.get_module().clone()));
    }

    /// Restores and consumes the checkpoint, if there is one. All handles are then those of the
    /// checkpoint.
    #[effects(
        variables,
        control_flow,
        builds_call,
        builds_copy,
        builds_register,
        builds_io_deref,
        changes_mode
    )]
    pub fn restore_checkpoint(&mut self) {
        let Some(saved) = self.state.checkpoint.take() else {
            return;
        };
        let state = &mut *self.state;
        state.leave_function();
        state.module = *saved;
        state.body = Body::default();
        state.cursor = Default::default();
        state.needs_pruning = false;
        // No function may repeat a revision that the manager has already recorded.
        state
            .module
            .bodies
            .iter_mut()
            .for_each(|body| body.journal.revision += state.revision);
        state.record_global_effects(Effects::VARIABLES | Effects::CONTROL_FLOW);
    }
}

impl<C: Contract> Editor<'_, C> {
    /// The module as it was at the last [`save_checkpoint`](Self::save_checkpoint).
    pub fn get_checkpoint(&self) -> Option<&Module> {
        self.state.checkpoint.as_deref()
    }
}
