//! Status codes, diagnostics, and the guard that converts errors and panics into them.

use shadewright::manager::{PassError, catch_panic};
use shadewright::specialize::SpecError;
use shadewright::{Error, FlagError, LinkError, LinkErrorKind};
use std::ffi::{CString, c_char, c_void};

/// The result of a call.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShadewrightStatus {
    /// The call succeeded.
    Success = 0,
    /// A pointer is NULL or misaligned, a string is not UTF-8, or a count or a value is out of range.
    InvalidArgument = 1,
    /// A flag is unknown or unsupported, or has an invalid value.
    InvalidFlag = 2,
    /// The module is malformed, exceeds a limit, is not a shader, or is too new for the target environment.
    InvalidModule = 3,
    /// A pass rejected the module, or the result cannot be written within the id bound.
    OptimizationFailed = 4,
    /// The modules are not the stages of one graphics pipeline, or their interfaces do not match.
    LinkFailed = 5,
    /// Shadewright has a bug. All handles remain valid.
    InternalError = 6,
}

/// Receives the message of a call that fails.
#[repr(C)]
pub struct ShadewrightDiagnostics {
    /// Runs on the calling thread, and must return normally. `message` is UTF-8, and is valid until the callback
    /// returns. May be NULL.
    pub callback: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            status: ShadewrightStatus,
            message: *const c_char,
        ),
    >,
    /// The first argument of `callback`.
    pub user_data: *mut c_void,
}

/// A status other than `Success`, with its message.
#[derive(Debug)]
pub(crate) struct ApiError {
    status: ShadewrightStatus,
    message: String,
}

impl ApiError {
    fn new(status: ShadewrightStatus, message: impl ToString) -> Self {
        ApiError {
            status,
            message: message.to_string(),
        }
    }

    pub(crate) fn from_invalid_argument(message: impl ToString) -> Self {
        Self::new(ShadewrightStatus::InvalidArgument, message)
    }
}

fn classify_error(error: &Error) -> ShadewrightStatus {
    match error {
        Error::NotSpirv(_) | Error::Read(_) | Error::TooNew { .. } => {
            ShadewrightStatus::InvalidModule
        }
        Error::Pass(PassError::Panicked { .. }) => ShadewrightStatus::InternalError,
        _ => ShadewrightStatus::OptimizationFailed,
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self::new(classify_error(&error), error)
    }
}

impl From<LinkError> for ApiError {
    fn from(error: LinkError) -> Self {
        let status = match &*error.kind {
            LinkErrorKind::Optimize(cause) => classify_error(cause),
            _ => ShadewrightStatus::LinkFailed,
        };
        Self::new(status, error)
    }
}

impl From<SpecError> for ApiError {
    fn from(error: SpecError) -> Self {
        match error {
            SpecError::Pass(error) => Error::Pass(error).into(),
            SpecError::TargetEnv(message) => Self::new(ShadewrightStatus::InvalidModule, message),
            _ => Self::from_invalid_argument(error),
        }
    }
}

impl From<FlagError> for ApiError {
    fn from(error: FlagError) -> Self {
        Self::new(ShadewrightStatus::InvalidFlag, error)
    }
}

/// Runs `body`, and reports its error or panic to `diagnostics`.
///
/// # Safety
/// `diagnostics` is null or valid, and so is its callback.
pub(crate) unsafe fn run_guarded(
    diagnostics: *const ShadewrightDiagnostics,
    body: impl FnOnce() -> Result<(), ApiError>,
) -> ShadewrightStatus {
    let result = catch_panic(|| Ok(body())).unwrap_or_else(|panic| Err(Error::Pass(panic).into()));
    let Err(error) = result else {
        return ShadewrightStatus::Success;
    };
    if let Some(diagnostics) = unsafe { diagnostics.as_ref() }
        && let Some(callback) = diagnostics.callback
    {
        // A message can quote bytes of the input.
        let message = CString::new(error.message.replace('\0', "\\0")).unwrap_or_default();
        unsafe { callback(diagnostics.user_data, error.status, message.as_ptr()) };
    }
    error.status
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::ffi::CStr;

    unsafe extern "C" fn store_message(
        user_data: *mut c_void,
        _: ShadewrightStatus,
        message: *const c_char,
    ) {
        unsafe {
            *user_data.cast::<String>() = CStr::from_ptr(message).to_string_lossy().into_owned()
        };
    }

    #[test]
    fn panic_becomes_internal_error_with_escaped_message() {
        let mut message = String::new();
        let diagnostics = ShadewrightDiagnostics {
            callback: Some(store_message),
            user_data: (&raw mut message).cast(),
        };
        let status = unsafe { run_guarded(&diagnostics, || panic!("before\0after")) };
        assert_eq!(status, ShadewrightStatus::InternalError);
        assert!(message.ends_with("panicked: before\\0after"), "{message}");
    }
}
