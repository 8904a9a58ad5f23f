//! The counterpart of [`shadewright::specialize`].

use crate::binary::ShadewrightBinary;
use crate::options::{ShadewrightOptions, copy_options};
use crate::pointer::{borrow_slice, borrow_value, create_handle, destroy_handle};
use crate::status::{ShadewrightDiagnostics, ShadewrightStatus};
use shadewright::ir::Module;
use shadewright::specialize::{SpecError, SpecValue, SpecValues, Specializer, VariantTemplate};
use shadewright::{Error, spirv};

/// A module that is read once, for any number of variants and threads.
pub struct ShadewrightModule(Module);

/// Passes that freeze specialization constants and then optimize, for any number of modules and threads.
pub struct ShadewrightSpecializer(Specializer);

/// An optimized module from which variants are made at load time, by any number of threads.
pub struct ShadewrightTemplate(VariantTemplate);

/// The value of one specialization constant.
#[repr(C)]
pub struct ShadewrightSpecValue {
    /// The constant's `SpecId`.
    pub id: u32,
    /// The value's bit pattern, in the low bits. A boolean is true unless this is 0.
    pub bits: u64,
}

/// Reads a module, given as words in either byte order.
///
/// # Safety
/// `words` points to `word_count` words. `out_module` is writable. The caller owns the handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_read_module(
    words: *const u32,
    word_count: usize,
    out_module: *mut *mut ShadewrightModule,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let words = unsafe { borrow_slice("words", words, word_count) }?;
        Ok(ShadewrightModule(spirv::read(words).map_err(Error::Read)?))
    };
    unsafe { create_handle("out_module", out_module, diagnostics, create) }
}

/// Creates a specializer from `options`, or from the default options if that is NULL.
///
/// # Safety
/// `options` is NULL or a live handle. `out_specializer` is writable. The caller owns the handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_create_specializer(
    options: *const ShadewrightOptions,
    out_specializer: *mut *mut ShadewrightSpecializer,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let options = unsafe { copy_options(options) }?;
        Ok(ShadewrightSpecializer(Specializer::new(&options)?))
    };
    unsafe { create_handle("out_specializer", out_specializer, diagnostics, create) }
}

/// Writes the variant of `module` for `values`. A constant without a value keeps its default, an id that the module
/// lacks is ignored, and a repeated id is an error.
///
/// # Safety
/// `specializer` and `module` are live handles. `values` points to `value_count` elements, and may be NULL if that
/// is 0. `out_binary` is writable. The caller owns the handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_specialize(
    specializer: *const ShadewrightSpecializer,
    module: *const ShadewrightModule,
    values: *const ShadewrightSpecValue,
    value_count: usize,
    out_binary: *mut *mut ShadewrightBinary,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let specializer = &unsafe { borrow_value("specializer", specializer) }?.0;
        let module = &unsafe { borrow_value("module", module) }?.0;
        let values = collect_values(unsafe { borrow_slice("values", values, value_count) }?)?;
        let variant = specializer.variant(module, &values)?;
        Ok(ShadewrightBinary(
            specializer.get_optimizer().write(&variant)?,
        ))
    };
    unsafe { create_handle("out_binary", out_binary, diagnostics, create) }
}

/// Runs the passes of `specializer` once on `module`, which keeps its specialization constants.
///
/// # Safety
/// `specializer` and `module` are live handles. `out_template` is writable. The caller owns the handle that it
/// receives, which borrows from neither.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_prepare_template(
    specializer: *const ShadewrightSpecializer,
    module: *const ShadewrightModule,
    out_template: *mut *mut ShadewrightTemplate,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let specializer = &unsafe { borrow_value("specializer", specializer) }?.0;
        let module = &unsafe { borrow_value("module", module) }?.0;
        Ok(ShadewrightTemplate(specializer.prepare_template(module)?))
    };
    unsafe { create_handle("out_template", out_template, diagnostics, create) }
}

/// As `shadewright_specialize`, but runs no pass: it only freezes the constants and deletes the code that they disable.
///
/// # Safety
/// `variant_template` is a live handle. `values` points to `value_count` elements, and may be NULL if that is 0.
/// `out_binary` is writable. The caller owns the handle that it receives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_write_variant(
    variant_template: *const ShadewrightTemplate,
    values: *const ShadewrightSpecValue,
    value_count: usize,
    out_binary: *mut *mut ShadewrightBinary,
    diagnostics: *const ShadewrightDiagnostics,
) -> ShadewrightStatus {
    let create = || {
        let template = &unsafe { borrow_value("variant_template", variant_template) }?.0;
        let values = collect_values(unsafe { borrow_slice("values", values, value_count) }?)?;
        Ok(ShadewrightBinary(template.write_variant(&values)?))
    };
    unsafe { create_handle("out_binary", out_binary, diagnostics, create) }
}

fn collect_values(entries: &[ShadewrightSpecValue]) -> Result<SpecValues, SpecError> {
    let mut values = SpecValues::default();
    for entry in entries {
        if values.get(entry.id).is_some() {
            return Err(SpecError::Repeated(entry.id));
        }
        values = values.with(entry.id, SpecValue::Bits(entry.bits));
    }
    Ok(values)
}

/// Frees `module`.
///
/// # Safety
/// `module` is NULL, or a live handle that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_destroy_module(module: *mut ShadewrightModule) {
    unsafe { destroy_handle(module) }
}

/// Frees `specializer`.
///
/// # Safety
/// `specializer` is NULL, or a live handle that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_destroy_specializer(specializer: *mut ShadewrightSpecializer) {
    unsafe { destroy_handle(specializer) }
}

/// Frees `variant_template`.
///
/// # Safety
/// `variant_template` is NULL, or a live handle that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadewright_destroy_template(variant_template: *mut ShadewrightTemplate) {
    unsafe { destroy_handle(variant_template) }
}
