//! The counterpart of [`shadewright::Optimizer`].

use crate::binary::ShadewrightBinary;
use crate::options::{ShadewrightOptions, copy_options};
use crate::pointer::{borrow_slice, borrow_string, borrow_value, create_handle, destroy_handle};
use crate::status::{ShadewrightDiagnostics, ShadewrightStatus};
use shadewright::Optimizer;
use std::ffi::c_char;

/// Passes that are prepared once, for any number of modules and threads.
pub struct ShadewrightOptimizer(Optimizer);

/// Creates an optimizer from `options`, or from the default options if that is NULL.
///
/// # Safety
/// `options` is NULL or a live handle. `out_optimizer` is writable. The caller owns the handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_create_optimizer(
    options: *const ShadewrightOptions,
    out_optimizer: *mut *mut ShadewrightOptimizer,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let options = unsafe { copy_options(options) }?;
        Ok(ShadewrightOptimizer(Optimizer::new(&options)?))
    };
    unsafe { create_handle("out_optimizer", out_optimizer, diagnostics, create) }
}

/// Creates the optimizer that the command uses for `flags`, such as {"-O", "--target-env=vulkan1.2"}.
///
/// # Safety
/// `flags` points to `flag_count` NUL-terminated strings, and may be NULL if that is 0. `out_optimizer` is writable.
/// The caller owns the handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_create_optimizer_from_flags(
    flags: *const *const c_char,
    flag_count: usize,
    out_optimizer: *mut *mut ShadewrightOptimizer,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let mut strings = Vec::new();
        for (index, &flag) in unsafe { borrow_slice("flags", flags, flag_count) }?
            .iter()
            .enumerate()
        {
            strings.push(unsafe { borrow_string(&format!("flags[{index}]"), flag) }?);
        }
        Ok(ShadewrightOptimizer(Optimizer::from_flags(strings)?))
    };
    unsafe { create_handle("out_optimizer", out_optimizer, diagnostics, create) }
}

/// Optimizes one module, given as words in either byte order.
///
/// # Safety
/// `optimizer` is a live handle. `words` points to `word_count` words. `out_binary` is writable. The caller owns the
/// handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_optimize(
    optimizer: *const ShadewrightOptimizer,
    words: *const u32,
    word_count: usize,
    out_binary: *mut *mut ShadewrightBinary,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let optimizer = unsafe { borrow_value("optimizer", optimizer) }?;
        let words = unsafe { borrow_slice("words", words, word_count) }?;
        Ok(ShadewrightBinary(optimizer.0.optimize(words)?))
    };
    unsafe { create_handle("out_binary", out_binary, diagnostics, create) }
}

/// Frees `optimizer`.
///
/// # Safety
/// `optimizer` is NULL, or a live handle that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_destroy_optimizer(optimizer: *mut ShadewrightOptimizer) {
    unsafe { destroy_handle(optimizer) }
}
