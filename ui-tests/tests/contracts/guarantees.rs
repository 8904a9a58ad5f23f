//! Float protection, skipping, forms and validity, without `--check`.

use crate::probes::{force_invariant, scale_position};
use crate::{assert_contains, read_input, run_passes};
use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;

fn count_multiplications(mut module: Module, pipeline: Pipeline) -> usize {
    pipeline.run(&mut module).unwrap();
    let text = shadewright::text::print(&module);
    text.matches("FMul").count() + text.matches("VectorTimesScalar").count()
}

#[test]
fn a_new_invariant_decoration_protects_its_slice() {
    assert_eq!(count_multiplications(read_input("invariant"), OPTIMIZE), 1);
    assert_eq!(
        count_multiplications(
            read_input("invariant"),
            pipeline![force_invariant, OPTIMIZE]
        ),
        2
    );
}

#[test]
fn code_that_feeds_a_protected_value_is_protected() {
    const SCALE: Pipeline = pipeline![scale_position, OPTIMIZE];
    assert!(count_multiplications(read_input("invariant"), SCALE) < 4);
    assert_eq!(
        count_multiplications(read_input("already_invariant"), SCALE),
        4
    );
    let mut exact = read_input("invariant");
    exact.protect_all_floats();
    assert_eq!(count_multiplications(exact, SCALE), 4);
}

#[test]
fn the_fast_math_mode_follows_the_value() {
    let output = run_passes("fast_math", "add_of_negation").unwrap();
    assert_contains(&output, &["FSub %x, %y [FPFastMathMode None]"]);
}

#[test]
fn a_guard_or_inexact_protects_the_inner_operation_of_a_pattern() {
    for pass in ["fuse_fma", "fuse_inexact"] {
        assert!(!run_passes("inner_precise", pass).unwrap().contains("Fma"));
        assert_contains(&run_passes("invariant", pass).unwrap(), &["Fma"]);
    }
}

#[test]
fn a_pass_runs_again_after_the_header_changes() {
    assert_contains(
        &run_passes("div", "narrow_if_fp16,enable_fp16,narrow_if_fp16").unwrap(),
        &["FConvert"],
    );
}

#[test]
fn a_pass_runs_again_after_a_function_that_it_read_changes() {
    let output = run_passes("callee", "fixpoint(fold_constant_calls,fold_constants)").unwrap();
    assert_contains(&output, &["Store @out, 6.0"]);
}

#[test]
fn edits_that_can_break_a_form_do() {
    let error = run_passes("callee", "inline,clear_dont_inline,needs_inlined").unwrap_err();
    assert_contains(&error, &["`inlined`, which `clear_dont_inline` can break"]);
    let error = run_passes(
        "modes",
        "lower_io,private_to_output,fixup_deref_modes,needs_lowered_io",
    )
    .unwrap_err();
    assert_contains(
        &error,
        &["`lowered_io`, which `private_to_output` can break"],
    );
    let error = run_passes(
        "callee",
        "clear_dont_inline,pretend_to_inline,needs_inlined",
    )
    .unwrap_err();
    assert_contains(
        &error,
        &["requires the form `inlined`", "`pretend_to_inline`"],
    );
}

#[test]
fn the_visited_instruction_stays_current_when_the_cursor_moves() {
    assert_contains(&run_passes("div", "guard_then_replace").unwrap(), &["Phi"]);
}

#[test]
fn invalid_edits_are_errors_that_name_the_pass() {
    for (input, pass, cause) in [
        ("div", "wrong_type", "operand 1 cannot be of type"),
        ("modes", "decorate_shared", "shared by all its uses"),
        ("div", "spec_by_decoration", "add_spec_constant"),
        ("div", "spec_constant", "dedicated builder"),
        ("invariant", "demote", "not allowed in a Vertex shader"),
    ] {
        assert_contains(&run_passes(input, pass).unwrap_err(), &[pass, cause]);
    }
}

#[test]
fn what_an_edit_requires_is_declared() {
    for (input, pass, expected) in [
        ("div", "no_capability", "Capability Float16"),
        ("div", "demote", "SPV_EXT_demote_to_helper_invocation"),
        ("div", "write_depth", "DepthReplacing"),
        (
            "div",
            "scale_by_spec_constant",
            "SpecConstant 0.5 [SpecId 3]",
        ),
        (
            "invariant",
            "scalar_select",
            "vec4<bool> = CompositeConstruct",
        ),
        ("invariant", "vector_plus_scalar", "vec4<f32>(1.0)"),
    ] {
        assert_contains(&run_passes(input, pass).unwrap(), &[expected]);
    }
}

#[test]
fn only_standard_optimizations_are_exempt_from_validation() {
    assert!(
        PassManager::new(OPTIMIZE)
            .iter_passes()
            .all(|pass| !pass.is_validated())
    );
    assert!(force_invariant.is_validated());
}
