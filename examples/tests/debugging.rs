//! The walkthrough of `docs/debugging.md`: incorrect passes of an external crate are identified,
//! bisected and reduced.

use std::path::{Path, PathBuf};
use std::process::Command;

/// A new directory that contains `terrain.spv`.
fn create_directory(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("debugging")
        .join(name);
    _ = std::fs::remove_dir_all(&path);
    std::fs::create_dir_all(&path).unwrap();
    std::fs::write(
        path.join("terrain.spv"),
        include_bytes!("../shaders/terrain.spv"),
    )
    .unwrap();
    path
}

/// Returns standard error. No argument in `command_line` contains a space.
#[track_caller]
fn run_faulty_opt(directory: &Path, expected_status: i32, command_line: &str) -> String {
    let words = command_line.split(' ').map(|word| word.trim_matches('\''));
    let output = Command::new(env!("CARGO_BIN_EXE_faulty-opt"))
        .current_dir(directory)
        .args(words)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(expected_status), "{text}");
    text
}

fn find_word_after<'a>(text: &'a str, marker: &str) -> &'a str {
    text.split_once(marker)
        .unwrap_or_else(|| panic!("{text}"))
        .1
        .split([' ', ','])
        .next()
        .unwrap()
}

/// Asserts that the command fails with `message`, as does the command line that it prints.
#[track_caller]
fn assert_failure_reproduces(directory: &Path, command_line: &str, message: &str) -> String {
    let first_stderr = run_faulty_opt(directory, 1, command_line);
    let second_stderr = run_faulty_opt(
        directory,
        1,
        first_stderr
            .rsplit_once("    faulty-opt ")
            .unwrap()
            .1
            .trim_end(),
    );
    assert!(
        first_stderr.contains(message) && second_stderr.contains(message),
        "{first_stderr}\n{second_stderr}"
    );
    assert!(!directory.join("out.spv").exists());
    first_stderr
}

#[test]
fn verify_reports_the_faulty_pass_and_its_rewrite() {
    let directory = create_directory("verify");
    let error = assert_failure_reproduces(
        &directory,
        "-O --verify terrain.spv -o out.spv",
        "pass `divide_by_shifting` changed behaviour",
    );
    assert!(
        error.contains("was 0 and is now -1") && error.contains("inputs:"),
        "{error}"
    );
    let rewrite: u64 = find_word_after(&error, "at rewrite ").parse().unwrap();
    assert!(
        run_faulty_opt(
            &directory,
            0,
            &format!("-O --verify terrain.spv --limit {}", rewrite - 1)
        )
        .contains("stopped after")
    );
    assert!(
        run_faulty_opt(
            &directory,
            0,
            &format!("-O terrain.spv -o x.swir --limit {rewrite}")
        )
        .contains("by `divide_by_shifting`")
    );
}

#[test]
fn reduce_shrinks_a_thousand_instructions_to_under_thirty() {
    let directory = create_directory("reduce");
    run_faulty_opt(
        &directory,
        0,
        "reduce -O --verify terrain.spv -o small.swir",
    );
    let original =
        shadewright::spirv::read_bytes(include_bytes!("../shaders/terrain.spv")).unwrap();
    let reduced =
        shadewright::text::parse(&std::fs::read_to_string(directory.join("small.swir")).unwrap())
            .unwrap();
    assert!(
        original.count_instrs() > 1000 && reduced.count_instrs() < 30,
        "{} instructions remain",
        reduced.count_instrs()
    );
    assert!(
        run_faulty_opt(&directory, 1, "-O --verify small.swir -o out.spv")
            .contains("pass `divide_by_shifting` changed behaviour")
    );
}

#[test]
fn an_invalid_edit_in_a_fixed_point_is_attributed_to_its_pass() {
    let directory = create_directory("invalid-edit");
    let passes = "--passes inline,fixpoint(remove_unused,drop_negations,algebraic)";
    let error = assert_failure_reproduces(
        &directory,
        &format!("terrain.spv -o out.spv {passes}"),
        "pass `drop_negations` made an invalid edit",
    );
    assert!(
        error.contains("out.spv.crash.swir --passes 'fixpoint("),
        "{error}"
    );
    assert!(
        run_faulty_opt(
            &directory,
            0,
            &format!("reduce terrain.spv -o small.swir {passes}")
        )
        .contains(" to 7 instructions")
    );
}

#[test]
fn a_failed_check_is_saved_and_reported() {
    let directory = create_directory("check");
    let command_line =
        "terrain.spv -o out.spv --passes vars_to_ssa,skip_dot_products --check --report r.html";
    assert_failure_reproduces(
        &directory,
        command_line,
        "check failed after `skip_dot_products`",
    );
    let html = std::fs::read_to_string(directory.join("r.html")).unwrap();
    assert!(html.contains("check failed after") && html.contains("2. skip_dot_products"));
}

#[test]
fn fuzz_reports_the_faulty_pass() {
    let error = run_faulty_opt(
        &create_directory("fuzz"),
        1,
        "fuzz --passes divide_by_shifting --seeds 200 -o failures",
    );
    assert!(
        error.contains("pass `divide_by_shifting` changed behaviour"),
        "{error}"
    );
}
