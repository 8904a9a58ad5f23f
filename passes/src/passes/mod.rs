//! The standard passes, one per file, grouped by subject and re-exported from this module.

mod cfg;
mod descriptors;
mod interface;
mod interprocedural;
mod legalize;
mod loops;
mod lowering;
mod memory;
mod module;
mod precision;
mod scalar;
mod vector;

pub use cfg::*;
pub use descriptors::*;
pub use interface::*;
pub use interprocedural::*;
pub use legalize::*;
pub use loops::*;
pub use lowering::*;
pub use memory::*;
pub use module::*;
pub use precision::*;
pub use scalar::*;
pub use vector::*;
