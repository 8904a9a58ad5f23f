//! Timers. Other load on the machine only adds time, so each returns the minimum of several runs,
//! in seconds.

use shadewright::manager::PassManager;
use shadewright::spirv;
use std::ffi::OsStr;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub const SHADEWRIGHT: &str = env!("CARGO_BIN_EXE_shadewright");

/// Enough runs to discard a cold first run and one outlier.
const MIN_RUN_COUNT: u32 = 3;
/// After this time, a slow operation is not repeated merely to reach `MIN_RUN_COUNT`.
const SLOW_RUN_TIMEOUT: Duration = Duration::from_secs(2);

/// Times `operation` on a new `input` for about `budget`, and at least `MIN_RUN_COUNT` times unless
/// that exceeds `SLOW_RUN_TIMEOUT`.
pub fn measure_min_time_with_setup<I, O>(
    budget: Duration,
    mut input: impl FnMut() -> I,
    mut operation: impl FnMut(I) -> O,
) -> f64 {
    let start_time = Instant::now();
    let mut min_seconds = f64::MAX;
    let mut run_count = 0;
    while start_time.elapsed() < budget
        || run_count < MIN_RUN_COUNT && start_time.elapsed() < SLOW_RUN_TIMEOUT
    {
        run_count += 1;
        let input = input();
        let start = Instant::now();
        let output = operation(black_box(input));
        min_seconds = min_seconds.min(start.elapsed().as_secs_f64());
        black_box(output);
    }
    min_seconds
}

pub fn measure_min_time<O>(mut operation: impl FnMut() -> O) -> f64 {
    measure_min_time_with_setup(Duration::from_millis(1000), || (), |()| operation())
}

/// The time of one run of `program`, if it succeeds.
pub fn time_process(program: &str, arguments: &[&dyn AsRef<OsStr>]) -> Option<f64> {
    let mut command = Command::new(program);
    command
        .args(arguments.iter().map(|argument| argument.as_ref()))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let start = Instant::now();
    let status = command
        .status()
        .unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    status.success().then(|| start.elapsed().as_secs_f64())
}

/// The time of one run of spirv-opt, without validation. It writes to [`get_spirv_opt_output_path`].
pub fn time_spirv_opt(flags: &[&str], input: &Path) -> Option<f64> {
    let output = get_spirv_opt_output_path();
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"--skip-validation", &input, &"-o", &output];
    arguments.extend(flags.iter().map(|flag| flag as &dyn AsRef<OsStr>));
    time_process("spirv-opt", &arguments)
}

/// The startup time of the spirv-opt process, which its library does not have.
pub fn measure_spirv_opt_startup() -> f64 {
    measure_min_time(|| time_process("spirv-opt", &[&"--version"]))
}

pub fn get_spirv_opt_output_path() -> PathBuf {
    get_temp_path("spirv-opt.spv")
}

pub fn get_temp_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// Reads `bytes`, runs `manager` and writes the result, as a user of the library does.
pub fn optimize_module(manager: &PassManager, bytes: &[u8]) -> Vec<u32> {
    let mut module = spirv::read_bytes(bytes).expect("the input is valid");
    manager.run(&mut module).expect("the passes succeed");
    spirv::write(&module).expect("the output is SPIR-V")
}
