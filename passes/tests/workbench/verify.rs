//! Each test edits a module's text as a faulty or a correct pass would.

use crate::{build_kernel_source, parse};
use shadewright::interpret::{Mismatch, VerificationResult, compare};

fn compare_edited(source: &str, old: &str, new: &str) -> Result<VerificationResult, Mismatch> {
    assert!(source.contains(old));
    compare(&parse(source), &parse(&source.replace(old, new)))
}

#[track_caller]
fn assert_differs(outcome: Result<VerificationResult, Mismatch>, expected_message: &str) {
    let report = outcome
        .expect_err("the change was not detected")
        .to_string();
    assert!(report.contains(expected_message), "{report}");
}

const SUM: &str = "fn @f(%x: f32, %y: f32, %z: f32) -> f32 {
      %first = FAdd %x, %y
      %sum = FAdd %first, %z
      ReturnValue %sum
    }";

#[test]
fn a_change_of_rounding_is_inconclusive_unless_floats_are_exact() {
    let regrouped = SUM
        .replace("%x, %y\n", "%y, %z\n")
        .replace("%first, %z", "%first, %x");
    assert!(matches!(
        compare(&parse(SUM), &parse(&regrouped)),
        Ok(VerificationResult::Inconclusive(_))
    ));
    let mut exact = parse(SUM);
    exact.protect_all_floats();
    assert_differs(compare(&exact, &parse(&regrouped)), "result[0] was");
}

#[test]
fn a_float_error_beyond_rounding_is_a_mismatch() {
    assert_differs(
        compare_edited(SUM, "FAdd %first", "FSub %first"),
        "arg2[0] = ",
    );
    assert_differs(
        compare_edited(
            SUM,
            "ReturnValue %sum",
            "%more = FMul %sum, 1.001\nReturnValue %more",
        ),
        "result[0] was",
    );
    assert!(matches!(
        compare_edited(SUM, "%x, %y\n", "%y, %x\n"),
        Ok(VerificationResult::Verified { .. })
    ));
}

#[test]
fn an_undefined_value_may_be_refined_but_not_introduced() {
    let source = "fn @f() -> u32 {\nReturnValue undef<u32>\n}";
    assert!(matches!(
        compare_edited(source, "undef<u32>", "7u"),
        Ok(VerificationResult::Verified { .. })
    ));
    assert_differs(
        compare_edited(&source.replace("undef<u32>", "0u"), "0u", "undef<u32>"),
        "was 0 and is now undefined",
    );
}

#[test]
fn forwarding_past_a_store_to_another_buffer_needs_restrict() {
    let source = build_kernel_source(
        "var @other: StorageBuffer @Block [DescriptorSet 0, Binding 1]",
        "%others = DerefStruct @other, 0
         %other_word = DerefArray %others, %id
         Store %invocation_word, 1u
         Store %other_word, 2u
         %again = Load %invocation_word
         %more = IAdd %again, 10u
         Store %invocation_word, %more",
    );
    assert_differs(
        compare_edited(&source, "IAdd %again", "IAdd 1u"),
        "with all storage buffers as one",
    );
    let restricted = source.replace("Binding 1", "Binding 1, Restrict");
    assert!(matches!(
        compare_edited(&restricted, "IAdd %again", "IAdd 1u"),
        Ok(VerificationResult::Verified { .. })
    ));
}

#[test]
fn a_uniform_buffer_does_not_alias_storage_buffers() {
    let source = "EntryPoint GLCompute, @main, \"main\"
        ExecutionMode @main, LocalSize 1 1 1
        @Word = struct { u32 [Offset 0] } [Block]
        var @settings: Uniform @Word [DescriptorSet 0, Binding 0]
        var @results: StorageBuffer @Word [DescriptorSet 0, Binding 1]
        fn @main() {
          %setting = DerefStruct @settings, 0
          %result = DerefStruct @results, 0
          %first = Load %setting
          Store %result, 77u
          %again = Load %setting
          %sum = IAdd %first, %again
          Store %result, %sum
          Return
        }";
    assert!(matches!(
        compare_edited(source, "%first, %again", "%first, %first"),
        Ok(VerificationResult::Verified { .. })
    ));
}

#[test]
fn removing_a_volatile_load_is_a_mismatch() {
    let source = build_kernel_source("", "%unused = Load %invocation_word")
        .replace("Binding 0", "Binding 0, Volatile");
    assert_differs(
        compare_edited(&source, "%unused = Load %invocation_word", ""),
        "was Load and is now nothing",
    );
}

#[test]
fn replacing_a_specialization_constant_with_its_default_is_a_mismatch() {
    let source = build_kernel_source(
        "@size: u32 = SpecConstant 4 [SpecId 0]",
        "Store %invocation_word, @size",
    );
    assert_differs(
        compare_edited(&source, "%invocation_word, @size", "%invocation_word, 4u"),
        "spec0[0] = ",
    );
}

const INFINITE_LOOP: &str = "fn @f() {
    ^entry:
      Branch ^loop
    ^loop:
      BranchConditional true, ^loop, ^done merge ^done continue ^loop
    ^done:
      Return
    }";

#[test]
fn a_module_that_deadlocks_is_not_verified() {
    let result = compare(&parse(INFINITE_LOOP), &parse(INFINITE_LOOP)).unwrap();
    assert_eq!(
        result.to_string(),
        "not verified: `f` cannot be run: it deadlocks: a loop repeats forever without changing any state"
    );
}

#[test]
fn a_loop_that_no_longer_terminates_is_a_mismatch() {
    assert_differs(
        compare_edited(&INFINITE_LOOP.replace("true", "false"), "false", "true"),
        "it ended before",
    );
}

#[test]
fn every_input_is_negative_in_some_run_of_a_long_function() {
    // Six runs of this loop exhaust the step budget.
    let build_source = |parameter_index: usize| {
        let params: Vec<_> = (0..4).map(|index| format!("%x{index}: i32")).collect();
        format!(
            "fn @f({}) -> i32 {{
            ^entry:
              Branch ^loop
            ^loop:
              %count = Phi 0u ^entry, %next ^loop
              %next = IAdd %count, 1u
              %repeats = ULessThan %next, 6500u
              BranchConditional %repeats, ^loop, ^done merge ^done continue ^loop
            ^done:
              %size = SAbs %x{parameter_index}
              ReturnValue %size
            }}",
            params.join(", ")
        )
    };
    (0..4).for_each(|parameter_index| {
        assert_differs(
            compare_edited(&build_source(parameter_index), "SAbs", "CopyObject"),
            "result[0] was",
        )
    });
}
