//! What source-level debug information costs for each byte of input.

use crate::scaling::time_command;
use crate::shapes::{COMMON_SHAPES, DebugInfo};

pub fn run_benchmark() {
    println!("| shape | no debug info | `-gVS` | cost per byte |\n| --- | --: | --: | --: |");
    for shape in COMMON_SHAPES {
        let count = shape.estimate_repeat_count(1_000_000);
        let measure = |debug| {
            let file = shape.compile_repeated(count, debug);
            let size = std::fs::metadata(&file).expect("glslang wrote it").len() as f64;
            (time_command("-O", &file), size)
        };
        let (base_seconds, base_size) = measure(DebugInfo::None);
        let (debug_seconds, debug_size) = measure(DebugInfo::Full);
        let ratio = (debug_seconds / debug_size) / (base_seconds / base_size);
        println!(
            "| {} | {:.0} ms | {:.0} ms | {ratio:.2}× |",
            shape.name,
            base_seconds * 1e3,
            debug_seconds * 1e3
        );
    }
}
