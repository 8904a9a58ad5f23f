//! The interpreter against a real driver, on the compute shaders in `tests/traps`.

use crate::compute::{Kernel, Memory, find_bindings};
use crate::vulkan::GPU;
use shadewright::interpret::{
    self, Inputs, IoAddress, Observation, Outcome, Start, StorageLocation,
};
use shadewright::prelude::*;
use shadewright::{pipelines, spirv};
use std::ops::Range;
use std::path::Path;

const BUFFER_BYTES: usize = 2048;

fn get_byte_range(observation: &Observation) -> Option<((u32, u32), Range<usize>)> {
    let StorageLocation::Buffer {
        binding, element, ..
    } = observation.io_address.storage
    else {
        return None;
    };
    let start = observation.io_address.index as usize;
    Some((
        (binding, element),
        start..start + observation.to_scalar().get_bit_width() as usize / 8,
    ))
}

/// Returns buffers that contain the interpreter's inputs for `seed` at every address that the
/// shader reads, so that each value has the type of its load.
fn generate_memory(module: &Module, start: Start, seed: u64) -> Memory {
    let descriptors = find_bindings(module)
        .into_iter()
        .flat_map(|(binding, (_, count))| (0..count).map(move |element| (binding, element)));
    let mut memory: Memory = descriptors
        .map(|key| (key, vec![0x5a; BUFFER_BYTES]))
        .collect();
    let mut inputs = Inputs::from_seed(seed);
    inputs.subgroup_size = GPU.subgroup_size;
    inputs.buffers_alias = false;
    inputs.specializes = false;
    for observation in interpret::run(module, start, &inputs).inputs_read() {
        if let Some((key, range)) = get_byte_range(observation) {
            memory.get_mut(&key).unwrap()[range.clone()]
                .copy_from_slice(&observation.bits.unwrap().to_le_bytes()[..range.len()]);
        }
    }
    memory
}

fn run_interpreter(module: &Module, start: Start, memory: &Memory) -> Outcome {
    let mut inputs = Inputs::from_seed(0);
    inputs.subgroup_size = GPU.subgroup_size;
    for (&(binding, element), bytes) in memory {
        inputs.set_bytes(
            IoAddress::start_of(StorageLocation::Buffer {
                set: 0,
                binding,
                element,
            }),
            bytes,
        );
    }
    interpret::run(module, start, &inputs)
}

/// Returns how many components were compared, or the first that differs.
fn compare_results(
    outcome: &Outcome,
    before: &Memory,
    device: &Memory,
    preserves_signed_zero: bool,
) -> Result<usize, String> {
    let mut unmodified = device.clone();
    let mut compared_count = 0;
    for observation in outcome
        .results()
        .iter()
        .filter(|observation| observation.effect.is_none())
    {
        let (key, range) =
            get_byte_range(observation).expect("a compute shader writes only to buffers");
        unmodified.get_mut(&key).unwrap()[range.clone()]
            .copy_from_slice(&before[&key][range.clone()]);
        let bits = device[&key][range]
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        // A device may produce any NaN payload and, without `SignedZeroInfNanPreserve`, either sign
        // of zero.
        let is_equivalent = observation.to_float().is_some_and(|interpreted| {
            let device_value = ScalarValue::new(observation.to_scalar(), bits).to_float();
            interpreted.is_nan() && device_value.is_nan()
                || interpreted == device_value && !preserves_signed_zero
        });
        if observation
            .bits
            .is_some_and(|interpreted| interpreted != bits && !is_equivalent)
        {
            return Err(format!(
                "{} is {}, but has the bits {bits:#x} on the device",
                observation.io_address,
                observation.format_value()
            ));
        }
        compared_count += usize::from(observation.bits.is_some());
    }
    if unmodified == *before {
        Ok(compared_count)
    } else {
        Err("the device wrote where the interpreter did not".to_string())
    }
}

/// Compares the interpreter on the input with the device on the input and on its optimized form.
fn compare_entry_point(words: &[u32], entry: usize) -> Result<usize, String> {
    let module = spirv::read(words).unwrap();
    let start = Start::Entry(entry);
    let mut optimized = module.clone();
    pipelines::OPTIMIZE.run(&mut optimized).unwrap();
    let kernels = [words, &spirv::write(&optimized).unwrap()]
        .map(|words| Kernel::new(words, &start.get_name(&module)));
    let preserves_signed_zero = module
        .get_header()
        .has_any_mode(&[ExecutionMode::SignedZeroInfNanPreserve]);
    let mut compared_count = 0;
    for seed in 0..8 {
        let memory = generate_memory(&module, start, seed);
        let outcome = run_interpreter(&module, start, &memory);
        outcome.abort_reason.map_or(Ok(()), |abort_reason| {
            Err(format!("seed {seed}: {abort_reason}"))
        })?;
        if outcome.undefined_behavior.is_some() {
            continue;
        }
        for (kernel, name) in kernels.iter().zip(["input", "output of -O"]) {
            compared_count += compare_results(
                &outcome,
                &memory,
                &kernel.run(&memory),
                preserves_signed_zero,
            )
            .map_err(|error| format!("seed {seed}, {name}: {error}"))?;
        }
    }
    Some(compared_count)
        .filter(|&component_count| component_count > 0)
        .ok_or("nothing was compared".to_string())
}

#[test]
#[ignore = "needs a Vulkan driver, and the built regression shaders in $TRAPS"]
fn interpreter_results_match_the_device() {
    let directory = Path::new(&std::env::var_os("TRAPS").expect("$TRAPS is set")).join("plain");
    let mut entry_points = 0;
    let mut component_count = 0;
    let mut failures = Vec::new();
    for path in directory
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path())
    {
        let words: Vec<u32> = std::fs::read(&path)
            .unwrap()
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect();
        let module = spirv::read(&words).unwrap();
        for (entry, _) in module
            .get_header()
            .entry_points
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.model == ExecutionModel::GLCompute)
        {
            entry_points += 1;
            match compare_entry_point(&words, entry) {
                Ok(compared_count) => component_count += compared_count,
                Err(error) => failures.push(format!("{}: {error}", path.display())),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(
        entry_points >= 20,
        "only {entry_points} compute shaders were found"
    );
    println!("{entry_points} entry points agree on {component_count} components");
}
