//! Passes that lower an operation or a form to a simpler one, and their inverses.

mod from_ssa;
mod lower_alpha_test;
mod lower_alu_to_scalar;
mod lower_clip;
mod lower_flatshade;
mod lower_indirect_derefs;
mod lower_point_size;
mod lower_robust_access;
mod lower_tex;

mod lower_locals_to_regs;
mod lower_var_copies;
mod regs_to_ssa;
mod split_logical_copies;

pub use from_ssa::from_ssa;
pub use lower_alpha_test::{CompareOp, lower_alpha_test};
pub use lower_alu_to_scalar::lower_alu_to_scalar;
pub use lower_clip::{Maybe, lower_clip_fs, lower_clip_gs, lower_clip_vs};
pub use lower_flatshade::lower_flatshade;
pub use lower_indirect_derefs::lower_indirect_derefs;
pub use lower_locals_to_regs::lower_locals_to_regs;
pub use lower_point_size::lower_point_size;
pub use lower_robust_access::lower_robust_access;
pub use lower_tex::{Swizzle, lower_tex};
pub use lower_var_copies::lower_var_copies;
pub use regs_to_ssa::regs_to_ssa;
pub use split_logical_copies::split_logical_copies;
