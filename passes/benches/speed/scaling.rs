//! Checks that time and memory grow linearly with the size of the input.

use crate::shapes::Shape;
use crate::timing::{SHADEWRIGHT, get_temp_path, measure_min_time_with_setup, time_process};
use shadewright::command::Command;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::time::Duration;

/// The subcommand that this program runs in a child process.
pub const PEAK_MEMORY_SUBCOMMAND: &str = "peak-memory";

/// How long one command is repeated.
const TIME_BUDGET: Duration = Duration::from_millis(100);

/// Measures each shape at about `small_size` bytes, and at ten times that.
pub fn run_benchmark(shapes: &[&Shape], small_size: usize) {
    let small_kb = small_size / 1000;
    println!(
        "| shape | flags | {small_kb} KB | {small_kb}0 KB | growth | `-Os` growth | peak memory | memory growth |"
    );
    println!("| --- | --- | --: | --: | --: | --: | --: | --: |");
    for shape in shapes {
        let files = [small_size, 10 * small_size].map(|bytes| shape.compile_to_size(bytes));
        let sizes = files
            .each_ref()
            .map(|file| fs::metadata(file).expect("the module was written").len() as f64);
        let compute_growth = |costs: [f64; 2]| 10.0 * (costs[1] / sizes[1]) / (costs[0] / sizes[0]);
        let measure_times = |flags| files.each_ref().map(|file| time_command(flags, file));
        let times = measure_times(shape.flags);
        let size_growth = match shape.flags {
            "-O" => format!("{:.1}×", compute_growth(measure_times("-Os"))),
            _ => String::new(),
        };
        let peak_bytes = files
            .each_ref()
            .map(|file| measure_peak_memory(shape.flags, file));
        println!(
            "| {} | `{}` | {:.0} ms | {:.0} ms | {:.1}× | {size_growth} | {:.0} MB | {:.1}× |",
            shape.name,
            shape.flags,
            times[0] * 1e3,
            times[1] * 1e3,
            compute_growth(times),
            peak_bytes[1] / 1e6,
            compute_growth(peak_bytes),
        );
    }
}

/// The command uses one thread, unless `flags` selects a number.
fn build_arguments(flags: &str, file: &Path) -> Vec<OsString> {
    let output = get_temp_path(if flags == "link" {
        "linked"
    } else {
        "ours.spv"
    });
    let mut arguments: Vec<OsString> = flags.split(' ').map(OsString::from).collect();
    if flags != "link" && !flags.contains("-j") {
        arguments.push("-j1".into());
    }
    arguments.extend([file.into(), "-o".into(), output.into()]);
    arguments
}

/// Uses a new process for each run, so that none inherits memory that is already mapped.
pub fn time_command(flags: &str, file: &Path) -> f64 {
    let arguments = build_arguments(flags, file);
    let arguments: Vec<&dyn AsRef<OsStr>> =
        arguments.iter().map(|argument| argument as _).collect();
    let run_command = |()| {
        time_process(SHADEWRIGHT, &arguments)
            .unwrap_or_else(|| panic!("`{flags}` fails on {}", file.display()))
    };
    measure_min_time_with_setup(TIME_BUDGET, || (), run_command)
}

fn measure_peak_memory(flags: &str, file: &Path) -> f64 {
    let executable = std::env::current_exe().expect("the program has a path");
    let output = std::process::Command::new(executable)
        .args([PEAK_MEMORY_SUBCOMMAND, flags])
        .arg(file)
        .output()
        .expect("the program can run itself");
    String::from_utf8_lossy(&output.stdout)
        .trim()
        .parse::<f64>()
        .expect("it prints a number")
        * 1024.0
}

/// Runs the command with `flags` on `file`, and prints the peak resident memory in KiB.
pub fn print_peak_memory(flags: &str, file: &Path) {
    let arguments = std::iter::once("shadewright".into()).chain(build_arguments(flags, file));
    let _ = Command::new("shadewright").run_with(arguments);
    let status = fs::read_to_string("/proc/self/status").expect("memory is measured on Linux");
    println!(
        "{}",
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))
            .expect("Linux reports it")
    );
}
