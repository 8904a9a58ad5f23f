//! Reports an editor call whose arguments violate its preconditions.
//!
//! Builders return values so that calls nest, and therefore cannot return a `Result`. Instead the
//! call unwinds to the manager, without invoking the panic hook, and the run ends with an error
//! that names the pass. Outside `catch_misuse`, the call panics.

use std::cell::Cell;
use std::fmt::Display;

thread_local! {
    static IS_CAUGHT: Cell<bool> = const { Cell::new(false) };
}

/// The payload of the unwinding.
pub(crate) struct Misuse(pub(crate) String);

/// Calls `run`, in which a rejected call unwinds with a [`Misuse`].
pub(crate) fn catch_misuse<T>(run: impl FnOnce() -> T) -> std::thread::Result<T> {
    let was_caught = IS_CAUGHT.replace(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
    IS_CAUGHT.set(was_caught);
    outcome
}

#[cold]
#[track_caller]
pub(crate) fn reject_call(message: impl Display) -> ! {
    if IS_CAUGHT.get() {
        std::panic::resume_unwind(Box::new(Misuse(message.to_string())));
    }
    panic!("{message}");
}

/// Rejects the call unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let is_met: bool = $condition;
        if !is_met {
            $crate::edit::misuse::reject_call(format_args!($($message)+));
        }
    };
}
pub(crate) use require;

pub(crate) trait OrReject<T> {
    /// The value, or else rejects the call with `message`.
    fn or_reject(self, message: &str) -> T;
}

impl<T> OrReject<T> for Option<T> {
    #[inline]
    #[track_caller]
    fn or_reject(self, message: &str) -> T {
        match self {
            Some(value) => value,
            None => reject_call(message),
        }
    }
}
