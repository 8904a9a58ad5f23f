//! Checks that a module satisfies the preconditions of passes.
//!
//! [`validate`] runs on every input, so it checks only what passes rely on: it is not a replacement
//! for `spirv-val`, and does not check capabilities, layouts or stages. It accepts every module
//! that `spirv-val` accepts, within the limits below. [`validate_deeply`] also checks the IR's
//! internal invariants, which only a bug in a pass or the editor can violate.

mod binary;
mod body;
mod calls;
mod declarations;
mod error;
mod instrs;
mod invariants;
mod structure;

pub(crate) use binary::{has_forbidden_equal_targets, is_block_local, is_storage_only};
pub use error::{ErrorLocation, ValidationError};

use crate::ir::Module;

/// The maximum nesting depth of types and composite constants. SPIR-V allows 255 levels of
/// structures.
pub const MAX_TYPE_DEPTH: u16 = 512;
/// The maximum nesting depth of selections and loops, as in SPIR-V.
pub const MAX_CONTROL_DEPTH: u16 = 1023;

/// Checks declarations, operands, types, dominance, phis, structured control flow, and the absence
/// of recursion.
pub fn validate(module: &Module) -> Result<(), ValidationError> {
    check_module(module).map_err(|error| ValidationError::new(module, *error))
}

/// Checks the IR's internal links, and then everything that [`validate`] does.
pub fn validate_deeply(module: &Module) -> Result<(), ValidationError> {
    validate_links(module)?;
    validate(module)
}

/// Checks the IR's internal links. A module that fails this cannot be printed, so the error names handles.
pub(crate) fn validate_links(module: &Module) -> Result<(), ValidationError> {
    module
        .iter_functions()
        .try_for_each(|func| invariants::check_function(module.get_view(func)))
        .map_err(ValidationError::from_raw_handles)
}

/// Checks a module that was just read from a binary for the rules that the IR may break and the writer restores:
/// handles are loaded in the block that consumes them, branch targets differ, and no undef has a storage-only type.
pub fn validate_binary_rules(module: &Module) -> Result<(), ValidationError> {
    binary::check_binary_rules(module).map_err(|error| ValidationError::new(module, *error))
}

fn check_module(module: &Module) -> error::ValidationResult {
    declarations::check_declarations(module)?;
    let mut checker = body::BodyChecker::default();
    module
        .iter_all_functions()
        .try_for_each(|func| checker.check_function(module.get_view(func)))?;
    calls::check_acyclic(module)
}
