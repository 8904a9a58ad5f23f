//! The mutator of the targets that take SPIR-V.

#[allow(dead_code, reason = "each target uses only some of the mutators")]
#[path = "../../tests/malformed_input/mutate.rs"]
mod mutate;

use libfuzzer_sys::{fuzz_mutator, fuzzer_mutate};

// Structure-aware mutations reach more code than byte mutations.
fuzz_mutator!(
    |bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
        let mutated = match seed % 8 {
            0 => return fuzzer_mutate(bytes, size, max_size),
            _ if size < 24 || bytes[12..16] == [0; 4] => {
                return fuzzer_mutate(bytes, size, max_size);
            }
            1 | 2 => mutate::mutate_instructions(&bytes[..size], seed.into()),
            _ => mutate::mutate_words(&bytes[..size], seed.into()),
        };
        let size = mutated.len().min(max_size);
        bytes[..size].copy_from_slice(&mutated[..size]);
        size
    }
);
