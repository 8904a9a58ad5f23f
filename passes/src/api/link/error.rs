//! The error types of linking.

use crate::analysis::varyings::Mismatch;
use crate::api::Error;
use crate::manager::PassError;
use crate::ops::ExecutionModel;

/// Why modules could not be linked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.format_with_names(|index| format!("module {index}")))]
#[non_exhaustive]
pub struct LinkError {
    /// The indices of the modules that caused the error, the earlier stage first. It may be empty.
    pub module_indices: Vec<usize>,
    /// The cause.
    pub kind: Box<LinkErrorKind>,
}

/// The cause of a [`LinkError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkErrorKind {
    /// The list of modules is empty.
    #[error("there are no modules to link")]
    NoModules,
    /// A module is a library.
    #[error("the module has no entry point")]
    NoEntryPoint,
    /// An entry point is a compute or ray tracing shader.
    #[error("a {0} entry point is not a stage of a graphics pipeline")]
    UnsupportedStage(ExecutionModel),
    /// Two entry points have the same stage.
    #[error("there are two {0} entry points, but a pipeline has each stage once")]
    DuplicateStage(ExecutionModel),
    /// A stage is missing between two others, or they belong to different kinds of pipeline.
    #[error("a {consumer} stage cannot directly follow a {producer} stage")]
    NonAdjacentStages {
        /// The earlier stage.
        producer: ExecutionModel,
        /// The later stage.
        consumer: ExecutionModel,
    },
    /// An input has no matching output.
    #[error(transparent)]
    Mismatch(#[from] Mismatch),
    /// A module could not be read, optimized or written, or the options are invalid.
    #[error(transparent)]
    Optimize(#[from] Error),
}

impl From<PassError> for LinkErrorKind {
    fn from(error: PassError) -> LinkErrorKind {
        LinkErrorKind::Optimize(error.into())
    }
}

impl LinkError {
    pub(super) fn new(
        module_indices: impl Into<Vec<usize>>,
        kind: impl Into<LinkErrorKind>,
    ) -> LinkError {
        let mut module_indices = module_indices.into();
        module_indices.dedup();
        LinkError {
            module_indices,
            kind: Box::new(kind.into()),
        }
    }

    /// The message, with `get_name(index)`, such as a file name, for each module.
    pub fn format_with_names(&self, get_name: impl Fn(usize) -> String) -> String {
        let names: Vec<String> = self.module_indices.iter().copied().map(get_name).collect();
        if names.is_empty() {
            self.kind.to_string()
        } else {
            format!("{}: {}", names.join(" and "), self.kind)
        }
    }
}
