//! Analyses: those that the pass manager caches, and the queries that the standard passes share.

pub mod call_graph;
pub mod code_size;
pub mod components;
pub mod cost;
pub mod demanded_components;
pub mod descriptors;
pub mod global_uses;
pub mod interface_legality;
pub mod repeated_accesses;
pub mod resource_types;
pub mod spec_values;
pub mod texel_offset;
pub mod varyings;

pub use shadewright_ir::analysis::*;
