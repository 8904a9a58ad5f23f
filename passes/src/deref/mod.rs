//! Analysis of derefs: their paths, their aliasing, and the memory effects of instructions.
//!
//! [`compare`] is the alias query for one pair of derefs. A pass that would call it for every pair
//! uses [`Places`], which queries all earlier accesses at once.
//!
//! ```
//! use shadewright::deref::{Alias, compare};
//! use shadewright::prelude::*;
//!
//! let module = shadewright::text::parse(
//!     "swir 1
//!      fn @f(%i: u32) {
//!        var %a: array<f32, 4>
//!        %all = DerefWildcard %a
//!        %one = DerefArray %a, %i
//!        Return
//!      }",
//! )?;
//! let ir = module.get_view(module.iter_functions().next().unwrap());
//! let find = |op| Value::from(ir.iter_all_instrs().find(|&instr| ir.get_op(instr) == op).unwrap());
//! assert_eq!(compare(ir, find(Op::DerefWildcard), find(Op::DerefArray)), Alias::Contains);
//! # Ok::<(), shadewright::text::ParseError>(())
//! ```

mod alias;
mod build;
mod effect;
mod locations;
mod path;
mod tree;

pub use alias::{Alias, Overlap, compare};
pub use build::{
    add_volatile_operand, build_access_operands, build_aligned_load, build_aligned_store, follow,
    remove_deref_if_dead, split_copy, substitute,
};
pub use effect::Touch;
pub use locations::{LocationCheckpoint, MAX_PATH_LENGTH, MemoryLocation, MemoryVersion, Places};
pub use path::{Path, Selector};
pub use tree::{
    get_constant_index, get_deref_chain, get_local_variables, is_non_volatile_access,
    visit_transitive_uses,
};
