//! Searches for the input that causes the most work per byte in `-O`, `--legalize-hlsl` and `link`.
//!
//! An input is one or more concatenated SPIR-V modules. Work is measured in allocated bytes and in
//! instructions, which are deterministic. A slow loop that allocates nothing needs `-timeout`.

#![no_main]

mod mutate_spirv;

use libfuzzer_sys::fuzz_target;
use shadewright::manager::{Observer, PassError, Stage};
use shadewright::pipelines::{LEGALIZE_HLSL, OPTIMIZE};
use shadewright::prelude::*;
use shadewright::{link_modules, spirv};
use std::hint::black_box;
use std::sync::LazyLock;

/// The fixed costs of a run, such as tables that are built on first use.
const BASE_ALLOCATED_BYTES: u64 = 16 << 20;
/// The allocation that is allowed for each byte of input.
const ALLOCATED_BYTES_PER_INPUT_BYTE: u64 = 2048;
/// The allocation that is allowed for each instruction at the module's largest, since inlining and
/// unrolling may multiply the input.
const ALLOCATED_BYTES_PER_INSTR: u64 = 4096;
/// The growth that the limits on inlining, unrolling and splitting allow together.
const BASE_INSTR_COUNT: u64 = 1 << 21;
/// The instructions that are allowed for each byte of input beyond `BASE_INSTR_COUNT`.
const INSTRS_PER_INPUT_BYTE: u64 = 4;

const MAGIC_NUMBER: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

static OPTIMIZER: LazyLock<PassManager> = LazyLock::new(|| PassManager::new(OPTIMIZE));
static LEGALIZER: LazyLock<PassManager> = LazyLock::new(|| PassManager::new(LEGALIZE_HLSL));

fuzz_target!(|bytes: &[u8]| {
    let words = bytes.as_chunks::<4>().0;
    let binaries = words.chunk_by(|_, next| *next != MAGIC_NUMBER);
    let modules = binaries.map(|binary| spirv::read_bytes(binary.as_flattened()));
    let Ok(modules) = modules.collect::<Result<Vec<Module>, _>>() else {
        return;
    };
    for (name, manager) in [("-O", &*OPTIMIZER), ("--legalize-hlsl", &*LEGALIZER)] {
        assert_linear_work(name, bytes.len(), |observer| {
            for mut module in modules.iter().cloned() {
                if manager.run_observed(&mut module, observer).is_ok() {
                    _ = spirv::write(&module);
                }
            }
        });
    }
    assert_linear_work("link", bytes.len(), |observer| {
        _ = link_modules(&mut modules.clone(), |module| {
            OPTIMIZER.run_observed(module, observer).map(drop)
        });
    });
});

/// Records the greatest number of instructions that a module has between passes.
#[derive(Default)]
struct SizeObserver {
    max_instr_count: u64,
}

impl Observer for SizeObserver {
    fn after(&mut self, _: &Stage, module: &Module, _: bool) -> Result<(), PassError> {
        self.max_instr_count = self.max_instr_count.max(module.count_instrs() as u64);
        Ok(())
    }
}

fn assert_linear_work(name: &str, input_size: usize, run_passes: impl FnOnce(&mut SizeObserver)) {
    let input_size = input_size as u64;
    let mut observer = SizeObserver::default();
    let allocated_bytes = allocation_counter::measure(|| run_passes(&mut observer)).bytes_total;
    let instr_count = observer.max_instr_count;

    let max_instr_count = BASE_INSTR_COUNT + INSTRS_PER_INPUT_BYTE * input_size;
    assert!(
        instr_count <= max_instr_count,
        "`{name}` made {instr_count} instructions of {input_size} bytes; the limit is {max_instr_count}"
    );
    let max_allocated_bytes = BASE_ALLOCATED_BYTES
        + ALLOCATED_BYTES_PER_INPUT_BYTE * input_size
        + ALLOCATED_BYTES_PER_INSTR * instr_count;
    assert!(
        allocated_bytes <= max_allocated_bytes,
        "`{name}` allocated {allocated_bytes} bytes for {input_size} bytes of input; the limit is {max_allocated_bytes}"
    );
    report_work_ratio(allocated_bytes / input_size.max(1));
}

/// Makes each doubling of `ratio` new coverage, so that the fuzzer keeps an input that causes more
/// work even if it reaches no new code. libFuzzer distinguishes hit counts only in powers of two.
#[inline(never)]
fn report_work_ratio(ratio: u64) {
    /// The hit counters have eight bits, so each loop covers one range of `ratio`.
    const MAX_HIT_COUNT: u64 = 255;
    for step in 0..(ratio >> 4).min(MAX_HIT_COUNT) {
        black_box(step);
    }
    for step in 0..(ratio >> 11).min(MAX_HIT_COUNT) {
        black_box(step);
    }
}
