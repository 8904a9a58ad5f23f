//! Transforms that passes share. They use only the public API.

pub mod blocks;
pub mod build_vector;
pub mod copies;
pub mod dead_writes;
pub mod declarations;
pub mod fold;
pub mod image;
pub mod loop_copies;
pub mod speculate;
pub mod ssa_construction;
pub mod ssa_repair;
pub mod variables;
pub mod varyings;
