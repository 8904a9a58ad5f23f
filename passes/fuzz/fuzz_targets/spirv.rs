#![no_main]

mod harness;
mod mutate_spirv;

use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    match shadewright::spirv::read_bytes(bytes) {
        Ok(module) => harness::assert_no_panic(module),
        Err(error) => drop(error.to_string()),
    }
});
