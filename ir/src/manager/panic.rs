//! Attributes a panic to the pass that caused it, at no cost to a run that does not panic.

use super::PassError;
use crate::pass::PassInfo;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static PANICKED_PASS: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// Records its pass as the one that panicked. It is dropped only during unwinding.
struct PanicGuard(&'static PassInfo);

impl Drop for PanicGuard {
    #[cold]
    fn drop(&mut self) {
        PANICKED_PASS.set(Some(self.0.name));
    }
}

#[inline(always)]
pub(super) fn run_with_panic_guard<T>(pass: &'static PassInfo, callback: impl FnOnce() -> T) -> T {
    let guard = PanicGuard(pass);
    let result = callback();
    std::mem::forget(guard);
    result
}

/// Converts a panic in `run` into [`PassError::Panicked`]. The module of that run is dropped during
/// unwinding.
pub fn catch_panic<T>(run: impl FnOnce() -> Result<T, PassError>) -> Result<T, PassError> {
    PANICKED_PASS.set(None);
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| Err(build_panic_error(&*payload)))
}

/// The pass that was running when the current thread last unwound.
pub(super) fn take_unwound_pass() -> Option<&'static str> {
    PANICKED_PASS.take()
}

pub(super) fn build_panic_error(payload: &(dyn std::any::Any + Send)) -> PassError {
    let message = payload
        .downcast_ref::<&str>()
        .copied()
        .or(payload.downcast_ref::<String>().map(String::as_str));
    PassError::Panicked {
        pass: take_unwound_pass(),
        message: message.unwrap_or("no message").to_string(),
    }
}
