//! The SPIRV-Tools optimizer library, called in this process so that no process startup is timed.
#![allow(unsafe_code, reason = "the library has a C interface")]

use libloading::Library;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::time::Instant;

type Handle = *mut c_void;
type OptimizerRunFn = unsafe extern "C" fn(Handle, *const u32, usize, *mut Handle, Handle) -> c_int;

const UNIVERSAL_1_6: c_int = 24;

pub struct SpirvOptLibrary(Library);

impl SpirvOptLibrary {
    /// Loads the library from the installation of the `spirv-opt` in `PATH`.
    pub fn load() -> SpirvOptLibrary {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let program = std::env::split_paths(&path)
            .find_map(|directory| directory.join("spirv-opt").canonicalize().ok());
        let file = program
            .expect("spirv-opt is on the path")
            .with_file_name("../lib/libSPIRV-Tools-opt.so");
        // SAFETY: loading SPIRV-Tools only initializes its own tables.
        SpirvOptLibrary(
            unsafe { Library::new(&file) }
                .unwrap_or_else(|error| panic!("{}: {error}", file.display())),
        )
    }

    /// The seconds of one run, without validation and without setting the passes up.
    pub fn time_optimization(&self, flags: &[&str], bytes: &[u8]) -> f64 {
        let words: Vec<u32> = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect();
        // SAFETY: the signatures are those of libspirv.h. Each handle is destroyed once, after its last use.
        unsafe {
            let optimizer = self
                .get_function::<unsafe extern "C" fn(c_int) -> Handle>("spvOptimizerCreate")(
                UNIVERSAL_1_6,
            );
            let options = self
                .get_function::<unsafe extern "C" fn() -> Handle>("spvOptimizerOptionsCreate")(
            );
            self.get_function::<unsafe extern "C" fn(Handle, bool)>(
                "spvOptimizerOptionsSetRunValidator",
            )(options, false);
            let register = self
                .get_function::<unsafe extern "C" fn(Handle, *const c_char) -> bool>(
                    "spvOptimizerRegisterPassFromFlag",
                );
            for flag in flags
                .iter()
                .map(|&flag| CString::new(flag).expect("a flag has no zero"))
            {
                assert!(
                    register(optimizer, flag.as_ptr()),
                    "spirv-opt has no such flag"
                );
            }
            let run = self.get_function::<OptimizerRunFn>("spvOptimizerRun");
            let mut output = null_mut();
            let start = Instant::now();
            assert_eq!(
                run(
                    optimizer,
                    words.as_ptr(),
                    words.len(),
                    &raw mut output,
                    options
                ),
                0,
                "spirv-opt's library fails"
            );
            let seconds = start.elapsed().as_secs_f64();
            for (destroy, handle) in [
                ("spvBinaryDestroy", output),
                ("spvOptimizerOptionsDestroy", options),
                ("spvOptimizerDestroy", optimizer),
            ] {
                self.get_function::<unsafe extern "C" fn(Handle)>(destroy)(handle);
            }
            seconds
        }
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn get_function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller guarantees that `F` is the function's type.
        *unsafe { self.0.get::<F>(name.as_bytes()) }
            .unwrap_or_else(|error| panic!("{name}: {error}"))
    }
}
