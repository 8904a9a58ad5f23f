//! The counterpart of [`shadewright::link()`].

use crate::binary::ShadewrightBinary;
use crate::options::{ShadewrightOptions, copy_options};
use crate::pointer::{borrow_slice, create_handles};
use crate::status::{ShadewrightDiagnostics, ShadewrightStatus};

/// The SPIR-V of one stage, which the caller owns.
#[repr(C)]
pub struct ShadewrightStage {
    /// The module's words, in either byte order.
    pub words: *const u32,
    /// The number of words.
    pub word_count: usize,
}

/// Optimizes the stages of one pipeline together, with `options`, or with the default options if that is NULL.
/// `out_binaries[i]` receives the result for `stages[i]`. The results match only each other, and keep unused
/// descriptors.
///
/// # Safety
/// `options` is NULL or a live handle. `stages` points to `stage_count` elements, and `out_binaries` to as many
/// writable ones. The caller owns each handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_link(
    options: *const ShadewrightOptions,
    stages: *const ShadewrightStage,
    stage_count: usize,
    out_binaries: *mut *mut ShadewrightBinary,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let options = unsafe { copy_options(options) }?;
        let mut modules = Vec::new();
        for (index, stage) in unsafe { borrow_slice("stages", stages, stage_count) }?
            .iter()
            .enumerate()
        {
            let name = format!("stages[{index}].words");
            modules.push(unsafe { borrow_slice(&name, stage.words, stage.word_count) }?);
        }
        let outputs = shadewright::link(&modules, &options)?;
        Ok(outputs.into_iter().map(ShadewrightBinary))
    };
    unsafe {
        create_handles(
            "out_binaries",
            out_binaries,
            stage_count,
            diagnostics,
            create,
        )
    }
}
