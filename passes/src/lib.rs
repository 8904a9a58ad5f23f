//! A fast SPIR-V optimizer with a pass language that the Rust compiler checks.
//!
//! To optimize shaders, call [`optimize`] or [`optimize_bytes`] with [`Options`], or keep an [`Optimizer`]:
//!
//! ```
//! let original = std::fs::read("../examples/shaders/terrain.spv")?;
//! let optimized = shadewright::optimize_bytes(&original, &shadewright::Options::default())?;
//! assert!(optimized.len() < original.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A pass is a function under an attribute. What it preserves, which opcodes it needs and whether it changed anything
//! are all derived:
//!
//! ```
//! use shadewright::prelude::*;
//!
//! /// Turns `x + (-y)` into `x - y`.
//! #[instr_pass(preserves(dominance))]
//! fn add_of_negation(b: &mut Editor, instr: Instr) {
//!     if let FAdd(x, FNegate(y)) = instr {
//!         b.replace_with(b.fsub(x, y));
//!     }
//! }
//!
//! const PIPELINE: Pipeline = pipeline![add_of_negation, shadewright::pipelines::OPTIMIZE];
//! assert!(add_of_negation.get_preserved_analyses().contains(Analyses::BLOCK_INDEX));
//! ```

// Generated code names this crate as its users do.
extern crate self as shadewright;

pub mod analysis;
mod api;
#[cfg(feature = "command")]
pub mod command;
pub mod deref;
pub mod forms;
pub mod io;
pub mod passes;
pub mod pipelines;
pub mod prelude;
mod raise;

#[cfg(any(feature = "command", feature = "testing"))]
pub mod testing;
pub mod transform;

pub use api::{
    Error, FlagError, Format, InterfaceSize, InterfaceStats, LinkError, LinkErrorKind, Optimizer,
    OptimizerFlags, Options, TargetEnv, UnknownTargetEnv, link, link_modules, optimize,
    optimize_bytes, specialize,
};
pub use raise::{ToSpirvError, to_spirv};
pub use shadewright_interpret as interpret;
pub use shadewright_ir::*;
pub use shadewright_macros::{
    form, function_pass, helper, instr_pass, module_pass, pipeline, rules,
};
#[cfg(any(feature = "command", feature = "testing"))]
pub use testing::{random, reduce};

#[doc(hidden)]
pub use pipelines::FORM_PROVIDERS;
