//! The words of an output module.

use crate::pointer::destroy_handle;

/// A SPIR-V module that the library has written, as words in host byte order.
pub struct ShadewrightBinary(pub(crate) Vec<u32>);

/// Returns the words of `binary`, which owns them until it is destroyed. Returns NULL for NULL.
///
/// # Safety
/// `binary` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_get_words(binary: *const ShadewrightBinary) -> *const u32 {
    unsafe { binary.as_ref() }.map_or(std::ptr::null(), |binary| binary.0.as_ptr())
}

/// Returns the number of words in `binary`. Returns 0 for NULL.
///
/// # Safety
/// `binary` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_get_word_count(binary: *const ShadewrightBinary) -> usize {
    unsafe { binary.as_ref() }.map_or(0, |binary| binary.0.len())
}

/// Frees `binary`.
///
/// # Safety
/// `binary` is NULL, or a live handle that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_destroy_binary(binary: *mut ShadewrightBinary) {
    unsafe { destroy_handle(binary) }
}
