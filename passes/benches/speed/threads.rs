//! One module with many large functions, on one thread and on two.

use crate::scaling::time_command;
use crate::shapes::{DebugInfo, compile_glsl, generate_lines};

const FUNCTION_COUNT: usize = 16;
/// The statement pairs in each function: modules of about 0.3 MB and 3 MB.
const STEP_COUNTS: [usize; 2] = [30, 300];
/// Without inlining, the functions stay separate, as those of entry points do.
const FLAGS: &str = "-O --disable-pass inline";
/// `time_command` repeats a run only briefly, and two threads vary more than one.
const REPEAT_COUNT: usize = 5;

pub fn run_benchmark() {
    println!("| input | no passes | `-j1` | `-j2` | speed-up |\n| --: | --: | --: | --: | --: |");
    for step_count in STEP_COUNTS {
        let functions = generate_lines(FUNCTION_COUNT, |function| {
            let steps = generate_lines(step_count, |step| {
                format!(
                    "a = a * b + sin(d[k + {step}] * {}.5); if (a > b) b += cos(a) * d[{step}]; else a -= b;",
                    step + function
                )
            });
            format!("float f{function}(float a, float b, int k) {{ {steps} return a + b; }}")
        });
        let calls = generate_lines(FUNCTION_COUNT, |function| {
            format!("x = f{function}(x, y, k);")
        });
        let file = compile_glsl("threads", &functions, &calls, DebugInfo::None);
        let [serial_seconds, one_thread_seconds, two_thread_seconds] = [
            "-j1".to_string(),
            format!("{FLAGS} -j1"),
            format!("{FLAGS} -j2"),
        ]
        .map(|flags| {
            (0..REPEAT_COUNT)
                .map(|_| time_command(&flags, &file))
                .fold(f64::MAX, f64::min)
        });
        println!(
            "| {} KB | {:.1} ms | {:.1} ms | {:.1} ms | {:.2}× |",
            std::fs::metadata(&file)
                .expect("the module was written")
                .len()
                / 1000,
            serial_seconds * 1e3,
            one_thread_seconds * 1e3,
            two_thread_seconds * 1e3,
            one_thread_seconds / two_thread_seconds
        );
    }
}
