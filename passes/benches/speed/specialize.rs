//! Variants of shaders, as an engine makes them at load time.

use crate::directory::find_modules;
use crate::shapes::{DebugInfo, compile_glsl, generate_lines};
use crate::timing::{
    measure_min_time, measure_min_time_with_setup, measure_spirv_opt_startup, time_spirv_opt,
};
use shadewright::ir::Module;
use shadewright::prelude::Op;
use shadewright::specialize::{SpecValues, Specializer};
use shadewright::{Optimizer, Options, spirv};
use std::path::Path;
use std::time::Duration;

const FEATURE_COUNT: usize = 160;
/// One feature in this many is enabled.
const ENABLED_FEATURE_STRIDE: usize = 16;

pub fn run_ubershader_benchmark() {
    let step = |i| {
        format!(
            "a = a * b + sin(d[k + {i}] * {i}.5); if (a > b) b += cos(a) * d[{i}]; else a -= b;"
        )
    };
    let feature = |f| {
        format!(
            "layout(constant_id = {f}) const bool USE_{f} = false;\n\
             float feature{f}(float a, float b, int k) {{ {} return a + b; }}",
            generate_lines(5, |i| step(f * 10 + i)),
        )
    };
    let body = generate_lines(FEATURE_COUNT, |f| {
        let steps = generate_lines(5, |i| step(f * 10 + 5 + i));
        format!("if (USE_{f}) {{ float a = x, b = y; {steps} x = feature{f}(a, b, k); }}")
    });
    let file = compile_glsl(
        "uber",
        &generate_lines(FEATURE_COUNT, feature),
        &body,
        DebugInfo::None,
    );
    let text = generate_lines(FEATURE_COUNT / ENABLED_FEATURE_STRIDE, |f| {
        format!("{}:true", f * ENABLED_FEATURE_STRIDE)
    })
    .replace('\n', " ");
    let bytes = std::fs::read(&file).expect("glslang wrote it");
    let values = text.parse::<SpecValues>().expect("it is well formed");

    let flags = [
        "--set-spec-const-default-value",
        text.trim(),
        "--freeze-spec-const",
        "-O",
    ];
    let spirv_opt_seconds =
        measure_min_time(|| time_spirv_opt(&flags, &file).expect("spirv-opt succeeds"))
            - measure_spirv_opt_startup();
    let module = spirv::read_bytes(&bytes).expect("the input is valid");
    println!(
        "The input has {} KB. spirv-opt takes {:.0} ms.\n",
        bytes.len() / 1000,
        spirv_opt_seconds * 1e3
    );
    println!("| Level | output | time | ratio to spirv-opt |\n| --- | --: | --: | --: |");
    for (name, cost) in
        LEVEL_NAMES
            .iter()
            .zip(measure_levels(&module, &values, Duration::from_secs(1)))
    {
        println!(
            "| {name} | {} KB | {:.3} ms | {:.0}× |",
            cost.byte_count / 1000,
            cost.seconds * 1e3,
            spirv_opt_seconds / cost.seconds
        );
    }
}

/// Times the default variant of each module in `directory` that has specialization constants.
pub fn run_directory_benchmark(directory: &Path) {
    let has_spec_constants = |module: &Module| {
        module
            .iter_decls()
            .any(|decl| module.get_op(decl) == Op::SpecConstant)
    };
    let costs: Vec<_> = find_modules(directory)
        .iter()
        .map(|path| std::fs::read(path).expect("the file is readable"))
        .map(|bytes| spirv::read_bytes(&bytes).expect("the input is valid"))
        .filter(has_spec_constants)
        // A default can be invalid, such as an array length of zero.
        .filter(|module| {
            Specializer::default()
                .variant(module, &SpecValues::default())
                .is_ok()
        })
        .map(|module| measure_levels(&module, &SpecValues::default(), Duration::from_millis(20)))
        .collect();
    println!("{} modules have specialization constants.\n", costs.len());
    println!(
        "| Level | output | time | speed-up of the total | median speed-up |\n| --- | --: | --: | --: | --: |"
    );
    let sum_seconds = |level: usize| {
        costs
            .iter()
            .map(|levels| levels[level].seconds)
            .sum::<f64>()
    };
    for (level, name) in LEVEL_NAMES.iter().enumerate() {
        let mut speed_ups: Vec<f64> = costs
            .iter()
            .map(|levels| levels[0].seconds / levels[level].seconds)
            .collect();
        speed_ups.sort_by(f64::total_cmp);
        println!(
            "| {name} | {} KB | {:.2} ms | {:.1}× | {:.1}× |",
            costs
                .iter()
                .map(|levels| levels[level].byte_count)
                .sum::<usize>()
                / 1000,
            sum_seconds(level) * 1e3,
            sum_seconds(0) / sum_seconds(level),
            speed_ups[speed_ups.len() / 2]
        );
    }
}

const LEVEL_NAMES: [&str; 3] = ["`variant`", "`write_variant`, then `-O`", "`write_variant`"];

struct VariantCost {
    seconds: f64,
    byte_count: usize,
}

/// The cost of one variant at each of `LEVEL_NAMES`, without the preparation that all variants share.
fn measure_levels(module: &Module, values: &SpecValues, budget: Duration) -> [VariantCost; 3] {
    let specializer = Specializer::default();
    let optimizer = Optimizer::new(&Options::default()).expect("the default pipeline is valid");
    let template = specializer
        .prepare_template(module)
        .expect("the passes succeed");
    let write_variant = || template.write_variant(values).expect("the values fit");
    let levels: [&dyn Fn() -> Vec<u32>; 3] = [
        &|| {
            spirv::write(&specializer.variant(module, values).expect("the values fit"))
                .expect("it is SPIR-V")
        },
        &|| {
            optimizer
                .optimize(&write_variant())
                .expect("the passes succeed")
        },
        &write_variant,
    ];
    levels.map(|make_variant| VariantCost {
        seconds: measure_min_time_with_setup(budget, || (), |()| make_variant()),
        byte_count: size_of_val(&*make_variant()),
    })
}
