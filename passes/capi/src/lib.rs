//! The C API of Shadewright. cbindgen generates `include/shadewright.h` from these sources, with their doc comments.
//!
//! Each function that can fail runs inside `status::run_guarded`, so that no panic unwinds into C, and dereferences
//! its arguments only through the `pointer` module.

#![allow(unsafe_code, reason = "a C API takes raw pointers")]

pub mod binary;
pub mod link;
pub mod optimizer;
pub mod options;
mod pointer;
pub mod specializer;
pub mod status;

use std::ffi::c_char;

/// Returns the library's version, such as "0.1.0". The string is static, and must not be freed.
#[unsafe(no_mangle)]
pub extern "C" fn shadewright_get_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn header_matches_sources() {
        let crate_directory = Path::new(env!("CARGO_MANIFEST_DIR"));
        let config = cbindgen::Config::from_file(crate_directory.join("cbindgen.toml")).unwrap();
        let builder = cbindgen::Builder::new()
            .with_config(config)
            .with_src(crate_directory.join("src/lib.rs"));
        let mut header = Vec::new();
        builder.generate().unwrap().write(&mut header);
        expect_test::expect_file![crate_directory.join("include/shadewright.h")]
            .assert_eq(str::from_utf8(&header).unwrap());
    }
}
