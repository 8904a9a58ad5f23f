//! Correct transformations, for which `--check` and `--verify` must not report an error.

use crate::load_shader;
use shadewright::interpret::{VerificationResult, verify};
use shadewright::passes::{dead_code, propagate_constants, unroll_loops};
use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;
use shadewright::{spirv, text};

/// Runs `-O --check --verify` on a shader of `false-positives/`.
fn verify_shader(name: &str) -> (VerificationResult, Module) {
    let mut module = spirv::read(&load_shader(&format!("false-positives/{name}"))).unwrap();
    let result = verify(&PassManager::new(OPTIMIZE), &mut module, true, &mut ());
    (
        result.unwrap_or_else(|error| panic!("{name}: {error}")),
        module,
    )
}

#[test]
fn texel_pointers_into_a_volatile_image_may_be_merged() {
    let (result, module) = verify_shader("verify-false-alarm-volatile-image-atomics.comp");
    assert!(
        matches!(result, VerificationResult::Verified { .. }),
        "{result}"
    );
    let output = text::print(&module);
    assert!(
        output.contains("AtomicIAdd") && output.contains("AtomicUMax"),
        "{output}"
    );
}

#[test]
fn a_large_step_count_is_not_a_behaviour_change() {
    let (result, _) = verify_shader("verify-step-limit.comp");
    assert!(!matches!(result, VerificationResult::NotRun(_)), "{result}");
}

/// Runs `passes` under `--check` on a shader of `false-positives/`, and returns the output as text.
fn check_shader(name: &str, passes: Pipeline) -> String {
    let mut module = spirv::read(&load_shader(&format!("false-positives/{name}"))).unwrap();
    PassManager::new(passes)
        .run_checked(&mut module)
        .unwrap_or_else(|error| panic!("{name}: {error}"));
    text::print(&module)
}

#[test]
fn check_accepts_constant_propagation_without_a_conditional_branch() {
    let name = "check-fails-ccp-without-conditional-branch.spvasm";
    check_shader(name, OPTIMIZE);
    let output = check_shader(name, pipeline![propagate_constants, dead_code]);
    assert!(!output.contains("Phi"), "{output}");
}

#[test]
fn check_accepts_unrolling_a_loop_without_a_phi() {
    let name = "check-fails-unroll-of-one-trip-loop.comp";
    check_shader(name, OPTIMIZE);
    let output = check_shader(name, pipeline![unroll_loops]);
    assert_ne!(output, check_shader(name, pipeline![]));
}
