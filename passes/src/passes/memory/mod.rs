//! Passes on variables, loads, stores and copies.

mod copy_prop_vars;
mod dead_write_vars;
mod find_copies;
mod fixup_deref_modes;
mod forward_local_arrays;
mod merge_stores;
mod narrow_loads;
mod private_to_local;
mod remove_dead_derefs;
mod remove_unread_stores;
mod split_var_copies;
mod split_vars;
mod vars_to_ssa;
mod widen_loads;

pub use copy_prop_vars::copy_prop_vars;
pub use dead_write_vars::dead_write_vars;
pub use find_copies::find_copies;
pub use fixup_deref_modes::fixup_deref_modes;
pub use forward_local_arrays::forward_local_arrays;
pub use merge_stores::merge_stores;
pub use narrow_loads::narrow_loads;
pub use private_to_local::private_to_local;
pub use remove_dead_derefs::remove_dead_derefs;
pub use remove_unread_stores::remove_unread_stores;
pub use split_var_copies::split_var_copies;
pub use split_vars::{split_small_vars, split_vars};
pub use vars_to_ssa::{resources_to_ssa, vars_to_ssa};
pub use widen_loads::widen_loads;
