//! The error type of the high-level API.

use super::format::Format;
use super::target::TargetEnv;
use crate::ToSpirvError;
use crate::ir::Version;
use crate::manager::PassError;
use crate::pass::PipelineError;
use crate::spirv::ReadError;

/// Why a module could not be optimized.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name in `disabled_passes` is not that of a pass that would run.
    #[error("cannot disable `{}`: the pipeline has no pass of that name", .0.escape_debug())]
    DisabledPassNotRun(String),
    /// The input has a format other than SPIR-V.
    #[error("{}", .0.get_advice())]
    NotSpirv(Format),
    /// The module is malformed, exceeds a limit, or is not a shader.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The target environment does not support the module's version of SPIR-V.
    #[error("the module is SPIR-V 1.{}, but {target} supports at most 1.{}", version.minor, target.newest_version().minor)]
    TooNew {
        /// The module's version.
        version: Version,
        /// The environment that the options select.
        target: TargetEnv,
    },
    /// The passes cannot run in this order.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// A pass rejected the module, or has a bug.
    #[error(transparent)]
    Pass(#[from] PassError),
    /// The optimized module cannot be encoded as SPIR-V.
    #[error(transparent)]
    Write(#[from] ToSpirvError),
    /// The id bound of the optimized module exceeds `Options::max_id_bound`.
    #[error("the output needs an id bound of {bound}, which is above the limit of {limit}")]
    TooManyIds {
        /// One more than the greatest id.
        bound: u32,
        /// [`Options::max_id_bound`](super::Options::max_id_bound).
        limit: u32,
    },
}
