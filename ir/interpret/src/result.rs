//! The result of comparing the behaviour of two modules.

use crate::AbortReason;
use std::fmt;

/// The result of a comparison that found no change of behaviour.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerificationResult {
    /// Every run gave the same results, or refined undefined ones.
    Verified {
        /// The number of runs that were compared after every pass.
        runs: usize,
        /// The number of blocks of the input that those runs reached.
        reached: usize,
        /// The number of blocks of the input.
        blocks: usize,
    },
    /// The runs show neither equal nor changed behaviour.
    Inconclusive(InconclusiveReason),
    /// An entry point could not be compared, for this reason.
    NotRun(String),
}

/// The reason why a comparison is inconclusive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InconclusiveReason {
    /// Results differ after these passes, but by no more than inexact float rewrites explain.
    InexactFloats(Vec<&'static str>),
    /// A run exceeded a limit of the interpreter.
    Limit {
        /// The name of the entry point or function.
        name: String,
        /// The limit.
        reason: AbortReason,
        /// The passes after which it was first exceeded. Empty if the input exceeds it.
        passes: Vec<&'static str>,
    },
}

impl fmt::Display for InconclusiveReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passes = match self {
            InconclusiveReason::InexactFloats(passes) => {
                f.write_str("results differ only as inexact float rewrites allow")?;
                passes
            }
            InconclusiveReason::Limit {
                name,
                reason,
                passes,
            } => {
                write!(f, "`{}` exceeds a limit: {reason}", name.escape_debug())?;
                passes
            }
        };
        if passes.is_empty() {
            Ok(())
        } else {
            write!(f, ", after `{}`", passes.join("`, `"))
        }
    }
}

impl fmt::Display for VerificationResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            VerificationResult::Verified {
                runs,
                reached,
                blocks,
            } => {
                let plural = if *runs == 1 { "" } else { "s" };
                write!(
                    f,
                    "verified on {runs} run{plural}, reaching {reached} of {blocks} blocks"
                )
            }
            VerificationResult::Inconclusive(reason) => write!(f, "inconclusive: {reason}"),
            VerificationResult::NotRun(reason) => write!(f, "not verified: {reason}"),
        }
    }
}

/// A change of behaviour, as text that lists the inputs and both results.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct Mismatch {
    /// The seed of the inputs.
    pub seed: u64,
    /// The step count of the run before the change.
    pub steps: u64,
    pub(crate) report: String,
}
