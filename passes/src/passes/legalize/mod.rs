//! Legalization of the raw output of HLSL compilers. They treat resources as values, and give every
//! parameter the storage class Function; Vulkan requires each use of a resource to reference its
//! variable directly.

mod arrays;
mod calls;
mod interface;
mod offsets;
mod operands;
mod phis;
mod pointers;
mod report;
mod stage_instrs;

pub use arrays::flatten_resource_arrays;
pub use calls::force_inline_resources;
pub use interface::remove_illegal_interface_variables;
pub use offsets::{fold_texel_offsets, mark_texel_offset_loops};
pub use operands::forward_pointer_operands;
pub use phis::resolve_resource_phis;
pub use pointers::fix_pointer_types;
pub use report::require_legal_resources;
pub use stage_instrs::replace_invalid_instrs;
