//! Shadewright's shader IR, with its analyses, editor, pass manager and SPIR-V reader and writer.

// The pass attributes name the crate that users depend on.
#[cfg(test)]
extern crate self as shadewright;

pub mod analysis;
pub mod edit;
pub mod effects;
mod input;
pub mod ir;
pub mod manager;
pub mod pass;
pub mod pattern;
pub mod rules;
pub mod semantics;
pub mod spirv;
#[doc(hidden)]
pub mod support;
pub mod text;
pub mod validate;

pub use shadewright_ops as ops;
