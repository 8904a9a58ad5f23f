//! One module on several threads.

use shadewright::manager::{PassError, Threads};
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::{Optimizer, Options, random, spirv, text};
use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::ThreadId;

const FUNCTION_COUNT: usize = 12;
/// With `FUNCTION_COUNT`, enough instructions for three threads.
const STEP_COUNT: usize = 150;

fn limit_threads(count: usize) -> Threads {
    Threads::AtMost(count.try_into().unwrap())
}

/// Entry points whose folded constants partly coincide.
fn generate_module() -> Module {
    let mut source =
        "swir 1\nvar @in: Input vec4<f32> [Location 0]\nvar @out: Output vec4<f32> [Location 0]\n"
            .to_string();
    for function in 0..FUNCTION_COUNT {
        source += &format!(
            "EntryPoint Vertex, @main{function}, \"main{function}\", @in, @out
            fn @main{function}() {{
              %input = Load @in
              %v0 = FMul %input, %input\n"
        );
        for step in 0..STEP_COUNT {
            let next = step + 1;
            let factor = function % 5 + step + 2;
            source += &format!(
                "%a{step} = FMul %v{step}, vec4<f32>({factor}.5)
                %b{step} = FMul %a{step}, vec4<f32>(0.25)
                %c{step} = Sin %b{step}
                %v{next} = FAdd %c{step}, %input\n"
            );
        }
        source += &format!("Store @out, %v{STEP_COUNT}\nReturn\n}}\n");
    }
    text::parse(&source).unwrap()
}

fn assert_same_bytes_on_any_thread_count(module: &Module, options: &Options) {
    let words = spirv::write(module).unwrap();
    let optimize = |count| {
        Optimizer::new(options)
            .unwrap()
            .with_threads(limit_threads(count))
            .optimize(&words)
            .unwrap()
    };
    let expected = optimize(1);
    assert!(expected.len() < words.len());
    assert!(optimize(2) == expected && optimize(5) == expected);
}

#[test]
fn entry_points_give_the_same_bytes() {
    for passes in [OPTIMIZE, OPTIMIZE_SIZE] {
        assert_same_bytes_on_any_thread_count(
            &generate_module(),
            &Options {
                passes,
                ..Options::default()
            },
        );
    }
}

#[test]
fn random_functions_give_the_same_bytes() {
    let options = Options {
        disabled_passes: vec!["inline".to_string()],
        ..Options::default()
    };
    for seed in 0..2 {
        let module = text::parse(&random::source(seed, 1500)).unwrap();
        assert_same_bytes_on_any_thread_count(&module, &options);
    }
}

static VISITING_THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

#[function_pass(function_local)]
fn record_thread(_b: &mut Editor) {
    VISITING_THREADS
        .lock()
        .unwrap()
        .push(std::thread::current().id());
}

#[function_pass(function_local)]
fn panic_in_every_function(_b: &mut Editor) {
    panic!("planted");
}

#[function_pass(function_local)]
fn add_global(b: &mut Editor) {
    b.add_variable(StorageClass::Private, Type::BOOL);
}

fn run_trusted(pipeline: Pipeline) -> Result<bool, PassError> {
    let mut builder = shadewright::manager::PipelineBuilder::default();
    builder.push(pipeline).trust_all_passes();
    let manager = builder.build().unwrap().with_threads(limit_threads(3));
    shadewright::manager::catch_panic(|| manager.run(&mut generate_module()))
}

#[test]
fn each_function_is_visited_once_on_some_thread() {
    assert_eq!(run_trusted(pipeline![record_thread]), Ok(false));
    let threads = VISITING_THREADS.lock().unwrap();
    assert_eq!(threads.len(), FUNCTION_COUNT);
    assert_eq!(threads.iter().collect::<HashSet<_>>().len(), 3);
}

#[test]
fn a_panic_names_its_pass() {
    let error = run_trusted(pipeline![panic_in_every_function]).unwrap_err();
    assert!(matches!(
        error,
        PassError::Panicked {
            pass: Some("panic_in_every_function"),
            ..
        }
    ));
}

#[test]
fn a_false_claim_is_an_error() {
    let error = run_trusted(pipeline![add_global]).unwrap_err().to_string();
    assert!(
        error.contains("`add_global`") && error.contains("claims to be `function_local`"),
        "{error}"
    );
}
