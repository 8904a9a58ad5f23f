//! Every other code path, on each shape at 100 KB and 1 MB. A quadratic one would grow 100 times.

use crate::shapes::Shape;
use crate::timing::{SHADEWRIGHT, get_temp_path, measure_min_time_with_setup, time_process};
use shadewright::analysis::Analysis;
use shadewright::pass::Registry;
use shadewright::prelude::*;
use shadewright::{reduce::reduce, spirv, text};
use std::path::PathBuf;
use std::time::Duration;

struct Input {
    file: PathBuf,
    bytes: Vec<u8>,
    original: Module,
    /// After inlining and promotion of variables to SSA values, which is the input of most passes.
    promoted: Module,
}

type Timer = Box<dyn Fn(&Input) -> f64>;

const TIME_BUDGET: Duration = Duration::from_millis(30);
/// Below this, timer resolution and cache effects dominate the measurement.
const NOISE_FLOOR_SECONDS: f64 = 0.5e-3;

fn build_timer<O>(work: impl Fn(&Input) -> O + 'static) -> Timer {
    Box::new(move |input| measure_min_time_with_setup(TIME_BUDGET, || (), |()| work(input)))
}

fn build_analysis_timer<A: Analysis>() -> Timer {
    build_timer(|input| {
        input
            .promoted
            .iter_functions()
            .map(|func| A::compute(input.promoted.get_view(func)))
            .collect::<Vec<_>>()
    })
}

fn build_command_timer(flag: String) -> Timer {
    build_timer(move |input| {
        time_process(
            SHADEWRIGHT,
            &[&"-O", &flag, &input.file, &"-o", &get_temp_path("ours.spv")],
        )
        .expect("it succeeds")
    })
}

/// The greater of the pass's times on the original and the promoted module. A pass that fails on
/// the shape takes no time.
fn build_pass_timer(manager: PassManager) -> Timer {
    Box::new(move |input| {
        let time_on = |module: &Module| {
            measure_min_time_with_setup(
                TIME_BUDGET,
                || module.clone(),
                |mut module| (manager.run(&mut module), module),
            )
        };
        time_on(&input.original).max(time_on(&input.promoted))
    })
}

fn list_code_paths() -> Vec<(String, Timer)> {
    let has_store = |module: &Module| {
        module
            .iter_functions()
            .map(|func| module.get_view(func))
            .any(|ir| {
                ir.iter_all_instrs()
                    .any(|instr| ir.get_op(instr) == Op::Store)
            })
    };
    let parse: Timer = Box::new(|input| {
        let source = text::print(&input.original);
        measure_min_time_with_setup(
            TIME_BUDGET,
            || (),
            |()| text::parse(&source).expect("printed text parses"),
        )
    });
    let fixed_timers = [
        (
            "read SPIR-V",
            build_timer(|input| spirv::read_bytes(&input.bytes)),
        ),
        (
            "write SPIR-V",
            build_timer(|input| spirv::write(&input.original)),
        ),
        (
            "print `.swir`",
            build_timer(|input| text::print(&input.original)),
        ),
        ("parse `.swir`", parse),
        ("`block_index`", build_analysis_timer::<BlockIndex>()),
        ("`dominance`", build_analysis_timer::<Dominance>()),
        ("`live_defs`", build_analysis_timer::<LiveDefs>()),
        ("`instr_index`", build_analysis_timer::<InstrIndex>()),
        ("`loop_analysis`", build_analysis_timer::<LoopAnalysis>()),
        ("`divergence`", build_analysis_timer::<Divergence>()),
        ("`-O --check`", build_command_timer("--check".into())),
        ("`-O --verify`", build_command_timer("--verify".into())),
        (
            "`-O --report`",
            build_command_timer(format!(
                "--report={}",
                get_temp_path("report.html").display()
            )),
        ),
        (
            "`reduce`",
            build_timer(move |input| reduce(input.original.clone(), has_store)),
        ),
    ];
    let registry = Registry::from_linked(&[]).expect("names are distinct");
    let standard = registry
        .get_passes()
        .iter()
        .filter(|pass| pass.get_crate_name() == "shadewright");
    let single_pass_timers = standard.filter_map(|info| {
        Some((
            format!("pass `{}`", info.name),
            build_pass_timer(PassManager::parse(info.name, &registry).ok()?),
        ))
    });
    fixed_timers
        .into_iter()
        .map(|(name, timer)| (name.to_string(), timer))
        .chain(single_pass_timers)
        .collect()
}

fn load_input(file: PathBuf) -> Input {
    use shadewright::passes::{inline, split_vars, vars_to_ssa};
    let bytes = std::fs::read(&file).expect("glslang wrote it");
    let original = spirv::read_bytes(&bytes).expect("the input is valid");
    let mut promoted = original.clone();
    pipeline![inline, split_vars, vars_to_ssa]
        .run(&mut promoted)
        .expect("the passes succeed");
    Input {
        file,
        bytes,
        original,
        promoted,
    }
}

pub fn run_benchmark(shapes: &[&Shape]) {
    let inputs: Vec<[Input; 2]> = shapes
        .iter()
        .map(|shape| [100_000, 1_000_000].map(|bytes| load_input(shape.compile_to_size(bytes))))
        .collect();
    println!("| path | 100 KB, median | 1 MB, median | worst growth |\n| --- | --: | --: | --- |");
    for (name, timer) in list_code_paths() {
        let times: Vec<[f64; 2]> = inputs
            .iter()
            .map(|pair| pair.each_ref().map(&timer))
            .collect();
        let compute_median = |size_index: usize| {
            let mut seconds: Vec<f64> = times.iter().map(|pair| pair[size_index]).collect();
            seconds.sort_by(f64::total_cmp);
            seconds[seconds.len() / 2] * 1e3
        };
        let growths = times
            .iter()
            .zip(shapes)
            .filter(|(pair, _)| pair[1] > NOISE_FLOOR_SECONDS)
            .map(|(pair, shape)| (pair[1] / pair[0], shape.name));
        let worst = growths.max_by(|(first, _), (second, _)| first.total_cmp(second));
        let worst = worst.map_or("always under 0.5 ms".to_string(), |(growth, shape)| {
            format!("{growth:.0}× ({shape})")
        });
        println!(
            "| {name} | {:.2} ms | {:.2} ms | {worst} |",
            compute_median(0),
            compute_median(1)
        );
    }
}
