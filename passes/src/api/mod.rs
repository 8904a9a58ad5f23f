//! The high-level API: SPIR-V in, SPIR-V out. The command is built on it.

mod error;
pub(crate) mod flag_table;
pub(crate) mod flags;
mod format;
mod link;
mod optimizer;
mod options;
mod pass_values;
pub mod specialize;
mod target;

pub use error::Error;
pub use flags::{FlagError, OptimizerFlags};
pub use format::Format;
pub use link::{InterfaceSize, InterfaceStats, LinkError, LinkErrorKind, link, link_modules};
pub use optimizer::{Optimizer, optimize, optimize_bytes};
pub use options::Options;
pub use target::{TargetEnv, UnknownTargetEnv};
