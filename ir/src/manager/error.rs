//! The errors of a pipeline run.

use crate::pass::{Forms, list_flag_names};

fn format_quoted_list(names: &[impl AsRef<str>]) -> String {
    names
        .iter()
        .map(|name| format!("`{}`", name.as_ref()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Why a pipeline stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PassError {
    /// A pass returned a diagnostic.
    #[error("pass `{pass}` failed{location}: {message}")]
    Failed {
        /// The pass's name.
        pass: &'static str,
        /// The function and instruction, as far as they are known, as a phrase with a leading space.
        location: String,
        /// The diagnostic's message.
        message: String,
    },
    /// A pass called the editor with arguments that violate a precondition.
    #[error("pass `{pass}` made an invalid edit{location}: {message}")]
    InvalidEdit {
        /// The pass's name.
        pass: &'static str,
        /// The function and instruction, as in [`PassError::Failed`].
        location: String,
        /// The precondition.
        message: String,
    },
    /// The module is not in forms that the pipeline requires of it.
    #[error("the pipeline requires the form {}, which the module is not in", format_quoted_list(&list_flag_names(*.0)))]
    MissingForms(Forms),
    /// A fixed point is never reached.
    #[error("a fixpoint does not converge: {} kept changing the module", format_quoted_list(.0))]
    Oscillation(Vec<&'static str>),
    /// The module is not in a custom form that the pipeline requires of it.
    #[error("the pipeline requires the form `{0}`, which the module is not in")]
    MissingCustomForm(&'static str),
    /// An observer, such as the checker, rejected the result of a pass.
    #[error("check failed after {}: {reason}", format_quoted_list(passes))]
    Rejected {
        /// The pass, or all passes of a fused traversal if the error cannot be attributed to one.
        passes: Vec<&'static str>,
        /// The check that failed.
        reason: String,
    },
    /// The interpreter computed different results before and after a rewrite.
    #[error("pass `{pass}` changed behaviour at rewrite {rewrite}, {report}")]
    Miscompiled {
        /// The pass.
        pass: &'static str,
        /// The number of the rewrite in the whole run, from one.
        rewrite: u64,
        /// The seed of the inputs.
        seed: u64,
        /// The number of steps that the interpreter executed for these inputs.
        step_count: u64,
        /// The inputs and both results.
        report: String,
    },
    /// A panic that [`catch_panic`](super::catch_panic) caught.
    #[error("{} panicked: {message}", pass.map_or("code outside any pass".to_string(), |pass| format!("pass `{pass}`")))]
    Panicked {
        /// The pass that was running.
        pass: Option<&'static str>,
        /// The panic message.
        message: String,
    },
    /// The checker rejected the module before any pass ran.
    #[error("the input is not valid: {0}")]
    InvalidInput(String),
}

impl PassError {
    /// The passes that the error is attributed to.
    pub fn get_passes(&self) -> &[&'static str] {
        match self {
            PassError::Failed { pass, .. }
            | PassError::InvalidEdit { pass, .. }
            | PassError::Miscompiled { pass, .. } => std::slice::from_ref(pass),
            PassError::Oscillation(passes) | PassError::Rejected { passes, .. } => passes,
            PassError::Panicked { pass, .. } => pass.as_slice(),
            PassError::MissingForms(_)
            | PassError::MissingCustomForm(_)
            | PassError::InvalidInput(_) => &[],
        }
    }

    /// Whether `other` is the same kind of failure of the same passes, perhaps on another module.
    pub fn is_same_failure(&self, other: &PassError) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && self.get_passes() == other.get_passes()
    }
}
