//! Passes that change descriptors and their bindings.

mod branch_on_descriptor_indices;
mod combine_image_samplers;
mod resolve_binding_conflicts;
mod split_descriptors;
mod split_image_samplers;
mod switch_descriptor_set;

pub use branch_on_descriptor_indices::branch_on_descriptor_indices;
pub use combine_image_samplers::combine_image_samplers;
pub use resolve_binding_conflicts::resolve_binding_conflicts;
pub use split_descriptors::split_descriptors;
pub use split_image_samplers::split_image_samplers;
pub use switch_descriptor_set::switch_descriptor_set;
