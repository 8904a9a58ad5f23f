//! Passes on the declarations of a module.

mod canonicalize_ids;
mod freeze_spec_constants;
mod mark_forward_references;
mod mark_pointee_blocks;
mod remove_dead_members;
mod remove_dead_variables;
mod remove_duplicates;
mod set_spec_defaults;
mod strip_debug;
mod strip_nonsemantic;
mod trim_capabilities;
mod undo_growth;

pub use canonicalize_ids::{canonicalize_ids, compact_ids};
pub use freeze_spec_constants::freeze_spec_constants;
pub use mark_forward_references::mark_forward_references;
pub use mark_pointee_blocks::mark_pointee_blocks;
pub use remove_dead_members::remove_dead_members;
pub use remove_dead_variables::remove_dead_variables;
pub use remove_duplicates::remove_duplicates;
pub use set_spec_defaults::set_spec_defaults;
pub use strip_debug::strip_debug;
pub use strip_nonsemantic::strip_nonsemantic;
pub use trim_capabilities::trim_capabilities;
pub use undo_growth::{checkpoint, undo_growth};
