#![no_main]

#[allow(dead_code, reason = "each target uses only some of the mutators")]
#[path = "../../tests/malformed_input/mutate.rs"]
mod mutate;
mod harness;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

fuzz_target!(|source: &str| {
    if let Ok(module) = shadewright::text::parse(source) {
        shadewright::text::print(&module);
        harness::assert_no_panic(module);
    }
});

// Structure-aware mutations reach more code than byte mutations.
fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mutated = match str::from_utf8(&bytes[..size]) {
        Ok(source) if size > 0 && seed % 3 != 0 => mutate::mutate_text(source, seed.into()).into_bytes(),
        _ => return fuzzer_mutate(bytes, size, max_size),
    };
    let size = mutated.len().min(max_size);
    bytes[..size].copy_from_slice(&mutated[..size]);
    size
});
