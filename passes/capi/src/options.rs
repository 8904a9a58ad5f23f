//! The counterpart of [`shadewright::Options`].

use crate::pointer::{
    borrow_string, borrow_value, borrow_value_mut, create_handle, destroy_handle,
};
use crate::status::{ApiError, ShadewrightDiagnostics, ShadewrightStatus, run_guarded};
use shadewright::pass::Pipeline;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::{Options, pipeline};
use std::ffi::c_char;

/// The options of an optimizer, a specializer or a link.
pub struct ShadewrightOptions(Options);

/// One of the `SHADEWRIGHT_OPTION_` constants. An option is 0 or 1, and defaults to 0, unless its comment says otherwise.
pub type ShadewrightOption = u32;

/// One of the `SHADEWRIGHT_PIPELINE_` constants. The default is `SHADEWRIGHT_PIPELINE_PERFORMANCE`.
pub const SHADEWRIGHT_OPTION_PIPELINE: ShadewrightOption = 0;
/// `--exact-floats`: keeps every float result bit for bit.
pub const SHADEWRIGHT_OPTION_EXACT_FLOATS: ShadewrightOption = 1;
/// `--legalize-hlsl`, before the pipeline.
pub const SHADEWRIGHT_OPTION_LEGALIZE_HLSL: ShadewrightOption = 2;
/// `--preserve-bindings`: keeps unused descriptors and push constants.
pub const SHADEWRIGHT_OPTION_PRESERVE_BINDINGS: ShadewrightOption = 3;
/// `--preserve-interface`: keeps every variable that an entry point lists.
pub const SHADEWRIGHT_OPTION_PRESERVE_INTERFACE: ShadewrightOption = 4;
/// `--strip-debug`, after the pipeline.
pub const SHADEWRIGHT_OPTION_STRIP_DEBUG: ShadewrightOption = 5;
/// `--strip-nonsemantic`, after the pipeline.
pub const SHADEWRIGHT_OPTION_STRIP_NONSEMANTIC: ShadewrightOption = 6;
/// `--max-id-bound`: the greatest id bound of an output. The default is 4194303.
pub const SHADEWRIGHT_OPTION_MAX_ID_BOUND: ShadewrightOption = 7;

/// Runs no optimizations.
pub const SHADEWRIGHT_PIPELINE_NONE: u32 = 0;
/// `-O`
pub const SHADEWRIGHT_PIPELINE_PERFORMANCE: u32 = 1;
/// `-Os`
pub const SHADEWRIGHT_PIPELINE_SIZE: u32 = 2;

/// A copy of the options behind `options`, or the defaults if it is null.
pub(crate) unsafe fn copy_options(options: *const ShadewrightOptions) -> Result<Options, ApiError> {
    if options.is_null() {
        return Ok(Options::default());
    }
    Ok(unsafe { borrow_value("options", options) }?.0.clone())
}

/// Creates the default options, which are equivalent to `-O`.
///
/// # Safety
/// `out_options` is writable. The caller owns the handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_create_options(
    out_options: *mut *mut ShadewrightOptions,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || Ok(ShadewrightOptions(Options::default()));
    unsafe { create_handle("out_options", out_options, diagnostics, create) }
}

/// Sets `option` to `value`. On failure `options` is unchanged.
///
/// # Safety
/// `options` is a live handle that no other thread is using.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_set_option(
    options: *mut ShadewrightOptions,
    option: ShadewrightOption,
    value: u32,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let body = || {
        let options = &mut unsafe { borrow_value_mut("options", options) }?.0;
        match option {
            SHADEWRIGHT_OPTION_PIPELINE => options.passes = decode_pipeline(value)?,
            SHADEWRIGHT_OPTION_EXACT_FLOATS => options.exact_floats = decode_bool(value)?,
            SHADEWRIGHT_OPTION_LEGALIZE_HLSL => options.legalize_hlsl = decode_bool(value)?,
            SHADEWRIGHT_OPTION_PRESERVE_BINDINGS => options.preserve_bindings = decode_bool(value)?,
            SHADEWRIGHT_OPTION_PRESERVE_INTERFACE => {
                options.preserve_interface = decode_bool(value)?
            }
            SHADEWRIGHT_OPTION_STRIP_DEBUG => options.strip_debug = decode_bool(value)?,
            SHADEWRIGHT_OPTION_STRIP_NONSEMANTIC => options.strip_nonsemantic = decode_bool(value)?,
            SHADEWRIGHT_OPTION_MAX_ID_BOUND => options.max_id_bound = value,
            _ => {
                let message =
                    format!("`option` is {option}, which is not a SHADEWRIGHT_OPTION_ constant");
                return Err(ApiError::from_invalid_argument(message));
            }
        }
        Ok(())
    };
    unsafe { run_guarded(diagnostics, body) }
}

fn decode_pipeline(value: u32) -> Result<Pipeline, ApiError> {
    match value {
        SHADEWRIGHT_PIPELINE_NONE => Ok(pipeline![]),
        SHADEWRIGHT_PIPELINE_PERFORMANCE => Ok(OPTIMIZE),
        SHADEWRIGHT_PIPELINE_SIZE => Ok(OPTIMIZE_SIZE),
        _ => Err(ApiError::from_invalid_argument(format!(
            "`value` is {value}, which is not a SHADEWRIGHT_PIPELINE_ constant"
        ))),
    }
}

fn decode_bool(value: u32) -> Result<bool, ApiError> {
    bool::try_from(value).map_err(|_| {
        ApiError::from_invalid_argument(format!("`value` is {value}, but must be 0 or 1"))
    })
}

/// `--target-env`: rejects modules that are too new for `target_env`, such as "vulkan1.2". By default none is rejected.
///
/// # Safety
/// `options` is a live handle that no other thread is using. `target_env` is NUL-terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_set_target_env(
    options: *mut ShadewrightOptions,
    target_env: *const c_char,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let body = || {
        let options = &mut unsafe { borrow_value_mut("options", options) }?.0;
        let name = unsafe { borrow_string("target_env", target_env) }?;
        options.target_env = Some(name.parse().map_err(ApiError::from_invalid_argument)?);
        Ok(())
    };
    unsafe { run_guarded(diagnostics, body) }
}

/// Frees `options`.
///
/// # Safety
/// `options` is NULL, or a live handle that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_destroy_options(options: *mut ShadewrightOptions) {
    unsafe { destroy_handle(options) }
}
