//! The steps between reading a module, from a binary or from text, and running passes on it.

use crate::analysis::protect_floats;
use crate::edit::EditState;
use crate::ir::Module;
use crate::validate::{ValidationError, validate};

/// Prunes `module`, validates it and marks its protected floats.
pub(crate) fn prepare_input(module: &mut Module) -> Result<(), ValidationError> {
    prune_unreachable_blocks(module);
    validate(module)?;
    protect_floats(module);
    Ok(())
}

/// Deletes unreachable blocks, so that no pass has to handle them.
fn prune_unreachable_blocks(module: &mut Module) {
    let mut state = EditState::new(std::mem::take(module));
    for index in 0..state.module.functions.len() {
        state.enter_function(state.module.functions[index]);
        state.needs_pruning = true;
        state.prune_blocks_if_needed();
        state.body.journal.changed.clear();
    }
    *module = state.into_module();
}
