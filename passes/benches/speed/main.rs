//! Benchmarks Shadewright, against spirv-opt where that can do the same job, and prints Markdown
//! tables.
//!
//! It needs `spirv-opt` and `glslang` in `PATH`, and Linux to measure memory. `docs/performance.md`
//! describes each benchmark.

mod chart;
mod debug_info;
mod directory;
mod dispatch;
mod paths;
mod scaling;
mod shapes;
mod specialize;
mod spirv_opt_library;
mod threads;
mod timing;

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "usage: cargo bench --bench speed -- BENCHMARK
  folder DIR [FLAG]   time and output size beside spirv-opt, for -O or -Os
  scaling [SHAPE]     time and memory on generated modules of 100 KB and 1 MB
  large [SHAPE]       the same at 1 and 10 MB, on the common shapes
  chart FILE          time against size beside spirv-opt, as SVG
  debug-info          the cost of glslang's -gVS
  dispatch DIR        the cost of a pass that does nothing, and what skipping saves
  specialize [DIR]    one variant of an ubershader, or of each module in DIR
  threads             one module on one thread and on two
  paths [SHAPE]       each pass, each analysis, text, checks and tools";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["folder", directory] => directory::run_benchmark(Path::new(directory), "-O"),
        ["folder", directory, flag @ ("-O" | "-Os")] => {
            directory::run_benchmark(Path::new(directory), flag)
        }
        ["scaling", ref names @ ..] => {
            let groups = [shapes::COMMON_SHAPES, shapes::WORST_CASE_SHAPES];
            scaling::run_benchmark(&shapes::select_shapes_or(names, &groups), 100_000)
        }
        ["large", ref names @ ..] => {
            scaling::run_benchmark(&shapes::select_shapes(names), 1_000_000)
        }
        [scaling::PEAK_MEMORY_SUBCOMMAND, flags, file] => {
            scaling::print_peak_memory(flags, Path::new(file))
        }
        ["chart", file] => chart::write_chart(Path::new(file)),
        ["threads"] => threads::run_benchmark(),
        ["debug-info"] => debug_info::run_benchmark(),
        ["dispatch", directory] => dispatch::run_benchmark(Path::new(directory)),
        ["specialize"] => specialize::run_ubershader_benchmark(),
        ["specialize", directory] => specialize::run_directory_benchmark(Path::new(directory)),
        ["paths", ref shapes @ ..] => paths::run_benchmark(&shapes::select_shapes(shapes)),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(if arguments.is_empty() { 0 } else { 2 });
        }
    }
    ExitCode::SUCCESS
}
