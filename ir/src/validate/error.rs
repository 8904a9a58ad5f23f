//! The errors of the validator.

use std::fmt;

use crate::ir::{Block, Decl, Func, Instr, Module};

/// The location of a validation error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorLocation {
    /// The entry points or execution modes.
    Header,
    /// A type, constant, variable or function signature.
    Decl(Decl),
    /// A block as a whole.
    Block(Func, Block),
    /// An instruction.
    Instr(Func, Instr),
}

/// The first error that the validator found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{context}: {cause}")]
pub struct ValidationError {
    /// The location of the error.
    pub location: ErrorLocation,
    /// The location as text: the function and the opcode. The readers and `--check` print the whole instruction.
    pub context: String,
    /// The cause of the error.
    pub cause: String,
}

impl ValidationError {
    pub(super) fn new(module: &Module, CheckError { location, cause }: CheckError) -> Self {
        Self {
            location,
            context: format_location(module, location),
            cause,
        }
    }

    #[expect(clippy::boxed_local, reason = "checks return boxed errors")]
    pub(super) fn from_raw_handles(error: Box<CheckError>) -> Self {
        Self {
            location: error.location,
            context: format!("{:?}", error.location),
            cause: error.cause,
        }
    }
}

fn format_location(module: &Module, location: ErrorLocation) -> String {
    let format_function = |func: Func| match module.get_name(func) {
        Some(name) => format!("in function `{}`", name.escape_debug()),
        None => format!("in function {func:?}"),
    };
    match location {
        ErrorLocation::Header => "in the module's header".into(),
        ErrorLocation::Decl(decl) => format!("in {} {decl:?}", module.get_op(decl)),
        ErrorLocation::Block(func, block) => format!("{}, block {block:?}", format_function(func)),
        ErrorLocation::Instr(func, instr) => format!(
            "{}, at {} {instr:?}",
            format_function(func),
            module.get_body(func).get_op(instr)
        ),
    }
}

pub(super) struct CheckError {
    location: ErrorLocation,
    cause: String,
}

/// The result of a check. The error is boxed so that the result fits in a register.
pub(super) type ValidationResult<T = ()> = Result<T, Box<CheckError>>;

/// Creates an error whose location the caller sets with [`WithLocation::with_location`].
#[cold]
#[inline(never)]
pub(super) fn create_error(cause: fmt::Arguments<'_>) -> Box<CheckError> {
    Box::new(CheckError {
        location: ErrorLocation::Header,
        cause: cause.to_string(),
    })
}

pub(super) trait WithLocation {
    fn with_location(self, location: ErrorLocation) -> Self;
}

impl<T> WithLocation for ValidationResult<T> {
    #[inline]
    fn with_location(mut self, location: ErrorLocation) -> Self {
        if let Err(error) = &mut self {
            error.location = location;
        }
        self
    }
}

macro_rules! fail {
    ($($cause:tt)+) => {
        return Err($crate::validate::error::create_error(format_args!($($cause)+)))
    };
}

macro_rules! ensure {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            $crate::validate::error::fail!($($cause)+);
        }
    };
}

pub(super) use {ensure, fail};
