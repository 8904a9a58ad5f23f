//! The errors of the SPIR-V reader.

use crate::validate::ValidationError;
use shadewright_ops::{Op, OperandError, OperandKind};
use std::fmt;

/// An error in SPIR-V input, and its location.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ReadError {
    /// The offset, in words, of the instruction or header field. For [`ReadProblem::Invalid`] it is
    /// that of the function, or zero if the error is outside functions.
    pub word: usize,
    /// The instruction's opcode, if it is known.
    pub op: Option<Op>,
    /// The cause of the error.
    pub problem: ReadProblem,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.op {
            Some(op) => write!(f, "word {} (Op{op}): {}", self.word, self.problem),
            None if matches!(self.problem, ReadProblem::Invalid(_)) => self.problem.fmt(f),
            None => write!(f, "word {}: {}", self.word, self.problem),
        }
    }
}

/// The cause of a [`ReadError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message documents it")]
#[non_exhaustive]
pub enum ReadProblem {
    #[error("this is not SPIR-V: it does not start with the magic number")]
    NotSpirv,
    #[error("the module is truncated")]
    Truncated,
    #[error("the module is larger than the limit of {} MiB", super::MAX_WORDS >> 18)]
    TooLarge,
    #[error("SPIR-V {major}.{minor} is not supported; versions 1.0 to 1.6 are")]
    Version { major: u8, minor: u8 },
    #[error("the id bound {0} is above SPIR-V's limit of 4194303")]
    Bound(u32),
    #[error("the instruction has a length of zero")]
    EmptyInstruction,
    #[error("opcode {0} is unsupported: it is undefined, or newer than this Shadewright")]
    UnknownOpcode(u16),
    #[error(
        "instruction {number} of the set {set:?} is unsupported: it is undefined, or newer than this Shadewright"
    )]
    UnknownExtInst { set: String, number: u32 },
    #[error("{kind:?} {value} is unsupported: it is undefined, or newer than this Shadewright")]
    UnknownModel { kind: OperandKind, value: u32 },
    #[error("the extension {0} is unsupported")]
    UnsupportedExtension(&'static str),
    #[error("the module declares the unsupported {}, without which: {cause}", features.join(" and "))]
    UnknownFeatures {
        features: Vec<String>,
        cause: Box<ReadProblem>,
    },
    #[error("this is an OpenCL kernel, and only shaders are supported; use spirv-opt for kernels")]
    Kernel,
    #[error("{0}")]
    Operands(#[from] OperandError),
    #[error("the instruction has too few or too many operands")]
    OperandCount,
    #[error("id %{0} is zero or not below the module's bound")]
    IdOutOfRange(u32),
    #[error("id %{0} is not defined here")]
    Undefined(u32),
    #[error("id %{0} is defined twice")]
    Redefined(u32),
    #[error("id %{id} is not {expected}")]
    WrongKind { id: u32, expected: &'static str },
    #[error("{0}")]
    Malformed(&'static str),
    #[error("{0}")]
    Invalid(Box<ValidationError>),
}
