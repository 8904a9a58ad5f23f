//! Passes on the inputs and outputs of a stage.

mod combine_output_stores;
mod lower_io;
mod mark_volatile_built_ins;
mod normalize_varyings;
mod outputs_to_locals;
mod raise_io;
mod remap_varyings;
mod remove_unread_outputs;
mod remove_unused_interface_variables;
mod shrink_vertex_inputs;
mod split_varying_structs;

pub use combine_output_stores::combine_output_stores;
pub use lower_io::lower_io;
pub use mark_volatile_built_ins::mark_volatile_built_ins;
pub use normalize_varyings::normalize_varyings;
pub use outputs_to_locals::outputs_to_locals;
pub use raise_io::raise_io;
pub use remap_varyings::remap_varyings;
pub use remove_unread_outputs::remove_unread_outputs;
pub use remove_unused_interface_variables::remove_unused_interface_variables;
pub use shrink_vertex_inputs::shrink_vertex_inputs;
pub use split_varying_structs::split_varying_structs;
