//! Checked conversions between C pointers and Rust values. Each `name` is a parameter's name in the header.
//!
//! # Safety
//! These functions detect null and misaligned pointers and impossible lengths. The caller guarantees that any other
//! pointer is valid for its type and length during the returned lifetime.

use crate::status::{ApiError, ShadewrightDiagnostics, ShadewrightStatus, run_guarded};
use std::ffi::{CStr, c_char};

fn check_pointer<T>(name: &str, pointer: *const T) -> Result<(), ApiError> {
    if pointer.is_null() {
        return Err(ApiError::from_invalid_argument(format!("`{name}` is NULL")));
    }
    if !pointer.is_aligned() {
        return Err(ApiError::from_invalid_argument(format!(
            "`{name}` is not aligned to {} bytes",
            align_of::<T>()
        )));
    }
    Ok(())
}

fn check_array<T>(name: &str, pointer: *const T, length: usize) -> Result<(), ApiError> {
    if std::alloc::Layout::array::<T>(length).is_err() {
        return Err(ApiError::from_invalid_argument(format!(
            "the length of `{name}`, {length}, exceeds the address space"
        )));
    }
    if length == 0 {
        Ok(())
    } else {
        check_pointer(name, pointer)
    }
}

pub(crate) unsafe fn borrow_value<'a, T>(name: &str, pointer: *const T) -> Result<&'a T, ApiError> {
    check_pointer(name, pointer)?;
    Ok(unsafe { &*pointer })
}

pub(crate) unsafe fn borrow_value_mut<'a, T>(
    name: &str,
    pointer: *mut T,
) -> Result<&'a mut T, ApiError> {
    check_pointer(name, pointer)?;
    Ok(unsafe { &mut *pointer })
}

/// `pointer` may be null if `length` is zero.
pub(crate) unsafe fn borrow_slice<'a, T>(
    name: &str,
    pointer: *const T,
    length: usize,
) -> Result<&'a [T], ApiError> {
    check_array(name, pointer, length)?;
    Ok(if length == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(pointer, length) }
    })
}

pub(crate) unsafe fn borrow_string<'a>(
    name: &str,
    pointer: *const c_char,
) -> Result<&'a str, ApiError> {
    check_pointer(name, pointer)?;
    let string = unsafe { CStr::from_ptr(pointer) }.to_str();
    string
        .map_err(|error| ApiError::from_invalid_argument(format!("`{name}` is not UTF-8: {error}")))
}

/// Runs `create` under the guard, and stores its `handle_count` results in `out_handles`, or nulls if it fails.
pub(crate) unsafe fn create_handles<T, Values: IntoIterator<Item = T>>(
    name: &str,
    out_handles: *mut *mut T,
    handle_count: usize,
    diagnostics: *const ShadewrightDiagnostics,
    create: impl FnOnce() -> Result<Values, ApiError>,
) -> ShadewrightStatus {
    let body = || {
        check_array(name, out_handles, handle_count)?;
        for index in 0..handle_count {
            unsafe { out_handles.add(index).write(std::ptr::null_mut()) };
        }
        for (index, value) in (0..handle_count).zip(create()?) {
            unsafe { out_handles.add(index).write(Box::into_raw(Box::new(value))) };
        }
        Ok(())
    };
    unsafe { run_guarded(diagnostics, body) }
}

/// As [`create_handles`], for one handle.
pub(crate) unsafe fn create_handle<T>(
    name: &str,
    out_handle: *mut *mut T,
    diagnostics: *const ShadewrightDiagnostics,
    create: impl FnOnce() -> Result<T, ApiError>,
) -> ShadewrightStatus {
    unsafe { create_handles(name, out_handle, 1, diagnostics, || Ok([create()?])) }
}

/// `handle` is null, or a result of [`create_handles`] that is not used again.
pub(crate) unsafe fn destroy_handle<T>(handle: *mut T) {
    if !handle.is_null() {
        drop(unsafe { Box::from_raw(handle) });
    }
}
