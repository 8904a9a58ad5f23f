//! Malformed input produces an error or a valid result: no panic, no hang, and no invalid module.

mod fuzz_regressions;
mod mutate;
mod shapeless_arithmetic;

use mutate::{mutate_instructions, mutate_text, mutate_words};
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE, SPECIALIZE};
use shadewright::prelude::*;
use shadewright::{spirv, text, validate};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

static MANAGERS: LazyLock<[PassManager; 3]> = LazyLock::new(|| {
    [OPTIMIZE, OPTIMIZE_SIZE, pipeline![SPECIALIZE, OPTIMIZE]].map(PassManager::new)
});

/// An accepted module must stay valid through the passes, and be writable as SPIR-V and as text.
fn assert_no_panic(mut module: Module, manager: &PassManager) {
    if manager.run(&mut module).is_ok() {
        validate::validate_deeply(&module)
            .unwrap_or_else(|error| panic!("the passes produced invalid IR: {error}"));
        _ = (spirv::write(&module), text::print(&module));
    }
}

fn read_modules(directory: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<PathBuf> = directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let read_input = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => read_modules(&path),
        Some(extension) if extension == "spv" => vec![(path.clone(), std::fs::read(path).unwrap())],
        _ => Vec::new(),
    };
    paths.into_iter().flat_map(read_input).collect()
}

fn read_test_shaders() -> Vec<(PathBuf, Vec<u8>)> {
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traps/built"))
}

/// Runs `count` mutated copies, each within `timeout`, and returns how many were accepted.
fn run_mutated_modules(
    modules: Vec<(PathBuf, Vec<u8>)>,
    count: u64,
    timeout: Duration,
    read_input: fn(&[u8], u64) -> Option<Module>,
) -> u64 {
    let (sender, progress) = channel();
    let worker = std::thread::spawn(move || {
        let mut accepted_count = 0;
        let mut failures = Vec::new();
        for (seed, (path, bytes)) in (0..count).zip(modules.iter().cycle()) {
            let case = format!("{} with seed {seed}", path.display());
            sender.send(case.clone()).unwrap();
            let run = || {
                read_input(bytes, seed).map(|module| {
                    assert_no_panic(module, &MANAGERS[(seed % 8).saturating_sub(5) as usize])
                })
            };
            match catch_unwind(AssertUnwindSafe(run)) {
                Ok(outcome) => accepted_count += u64::from(outcome.is_some()),
                Err(_) => failures.push(case),
            }
        }
        assert!(
            failures.is_empty(),
            "{} panicked:\n{}",
            failures.len(),
            failures.join("\n")
        );
        accepted_count
    });
    let mut latest_case = String::new();
    loop {
        match progress.recv_timeout(timeout) {
            Ok(case) => latest_case = case,
            Err(RecvTimeoutError::Timeout) => panic!("{latest_case} hangs"),
            Err(RecvTimeoutError::Disconnected) => return worker.join().unwrap(),
        }
    }
}

fn read_mutated_words(bytes: &[u8], seed: u64) -> Option<Module> {
    spirv::read_bytes(&mutate_words(bytes, seed)).ok()
}

/// Long enough that no test fails because the machine is busy.
const HANG_TIMEOUT: Duration = Duration::from_secs(600);

#[test]
fn mutated_words_never_panic() {
    let accepted_count =
        run_mutated_modules(read_test_shaders(), 3000, HANG_TIMEOUT, read_mutated_words);
    assert!(
        (300..2700).contains(&accepted_count),
        "{accepted_count} were accepted"
    );
}

#[test]
fn mutated_instructions_never_panic() {
    let read_input = |bytes: &[u8], seed| spirv::read_bytes(&mutate_instructions(bytes, seed)).ok();
    let accepted_count = run_mutated_modules(read_test_shaders(), 1500, HANG_TIMEOUT, read_input);
    assert!(
        (150..1350).contains(&accepted_count),
        "{accepted_count} were accepted"
    );
}

#[test]
fn mutated_text_never_panics() {
    let convert_to_text = |(path, bytes): (PathBuf, Vec<u8>)| {
        (
            path,
            text::print(&spirv::read_bytes(&bytes).unwrap()).into_bytes(),
        )
    };
    let read_input =
        |bytes: &[u8], seed| text::parse(&mutate_text(str::from_utf8(bytes).unwrap(), seed)).ok();
    let accepted_count = run_mutated_modules(
        read_test_shaders()
            .into_iter()
            .map(convert_to_text)
            .collect(),
        1500,
        HANG_TIMEOUT,
        read_input,
    );
    assert!(
        (50..1400).contains(&accepted_count),
        "{accepted_count} were accepted"
    );
}

#[test]
#[ignore = "needs a directory of modules in $CORPUS, and a number in $COUNT"]
fn mutated_corpus_never_panics() {
    let corpus = std::env::var_os("CORPUS").unwrap();
    let count = std::env::var("COUNT").unwrap().parse().unwrap();
    let accepted_count = run_mutated_modules(
        read_modules(Path::new(&corpus)),
        count,
        Duration::from_secs(10),
        read_mutated_words,
    );
    println!(
        "{accepted_count} of {count} mutated modules were accepted and optimized, and the rest rejected"
    );
}
