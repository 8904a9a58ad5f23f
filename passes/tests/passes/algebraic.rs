//! The behaviour of the rule engine. The generated tests verify the rules themselves.

use shadewright::manager::{Observer, PassError, Rewrite};
use shadewright::passes::algebraic;
use shadewright::prelude::*;
use shadewright::testing::{Test, check, check_unchanged, expect};
use std::ops::ControlFlow;

const SCALED_TWICE: &str = "fn @f(%x: f32) -> f32 {
      %a = FMul 2.0, %x
      %b = FMul %a, 4.0
      ReturnValue %b
    }";

#[test]
fn matches_either_order_and_computes_constants_componentwise() {
    check(
        &algebraic,
        "fn @f(%x: vec2<u32>) -> vec2<u32> {
           %a = IAdd vec2<u32>(1, 2), %x
           %b = IAdd %a, vec2<u32>(10, 20)
           ReturnValue %b
         }",
        expect![[r#"
            fn @f(%x: vec2<u32>) -> vec2<u32> {
              %0: vec2<u32> = IAdd %x, vec2<u32>(11, 22)
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn a_guard_must_be_true_for_every_component() {
    check_unchanged(
        &algebraic,
        "fn @f(%x: vec2<u32>) -> vec2<u32> {
           %low = BitwiseAnd %x, vec2<u32>(3, 255)
           %limited = UMin %low, vec2<u32>(7, 7)
           ReturnValue %limited
         }",
    );
}

#[test]
fn does_not_grow_the_code_when_an_inner_operation_has_other_users() {
    check_unchanged(
        &algebraic,
        "fn @f(%x: u32, %y: u32, %z: u32) -> u32 {
           %a = IMul %x, %y
           %b = IMul %x, %z
           %sum = IAdd %a, %b
           %mixed = BitwiseXor %a, %b
           %all = BitwiseOr %sum, %mixed
           ReturnValue %all
         }",
    );
}

#[test]
fn a_fixpoint_fires_a_rule_once_its_innermost_operation_has_no_other_user() {
    check(
        pipeline![fixpoint(algebraic, shadewright::passes::dead_code)],
        "fn @f(%x: u32, %y: u32) -> u32 {
           %a = IAdd %x, 1u
           %unused = Not %a
           %b = IAdd %a, %y
           %c = IAdd %b, 2u
           ReturnValue %c
         }",
        expect![[r#"
            fn @f(%x: u32, %y: u32) -> u32 {
              %0: u32 = IAdd %x, %y
              %1: u32 = IAdd %0, 3u
              ReturnValue %1
            }
        "#]],
    );
}

#[test]
fn inexact_rules_skip_exact_floats() {
    check(
        &algebraic,
        SCALED_TWICE,
        expect![[r#"
        fn @f(%x: f32) -> f32 {
          %0: f32 = FMul %x, 8.0
          ReturnValue %0
        }
    "#]],
    );
    Test::new(&algebraic, SCALED_TWICE)
        .exact_floats()
        .changes_nothing();
    for operands in ["2.0, %x", "%a, 4.0"] {
        check_unchanged(
            &algebraic,
            &SCALED_TWICE.replace(operands, &format!("{operands} [NoContraction]")),
        );
    }
}

#[test]
fn exact_rules_preserve_no_contraction() {
    check(
        &algebraic,
        "fn @f(%x: f32, %y: f32) -> f32 {
           %negated = FNegate %y
           %sum = FAdd %x, %negated [NoContraction]
           ReturnValue %sum
         }",
        expect![[r#"
            fn @f(%x: f32, %y: f32) -> f32 {
              %0: f32 = FSub %x, %y [NoContraction]
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn does_not_combine_constants_that_overflow_or_cancel() {
    check_unchanged(
        &algebraic,
        &SCALED_TWICE.replace("2.0", "1e30").replace("4.0", "1e30"),
    );
    for (added, subtracted) in [("1.0", "1.0"), ("12582912.0", "12582785.0")] {
        let body = format!("%a = FAdd %x, {added}\n %b = FSub %a, {subtracted}\n ReturnValue %b");
        check_unchanged(&algebraic, &format!("fn @f(%x: f32) -> f32 {{\n{body}\n}}"));
    }
}

#[test]
fn preserves_tests_for_nan_and_infinity() {
    check_unchanged(
        &algebraic,
        "fn @f(%x: f32) -> bool {
           %zero = FMul %x, 0.0
           %is_special = FUnordNotEqual %zero, 0.0
           %difference = FSub %x, %x
           %is_nan = FUnordNotEqual %difference, %difference
           %either = LogicalOr %is_special, %is_nan
           ReturnValue %either
         }",
    );
}

#[test]
fn casts_a_result_of_different_signedness() {
    check(
        &algebraic,
        "fn @f(%x: u32) -> i32 {
           %same: i32 = IAdd %x, 0u
           ReturnValue %same
         }",
        expect![[r#"
            fn @f(%x: u32) -> i32 {
              %0: i32 = Bitcast %x
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn does_not_match_specialization_constants() {
    check_unchanged(
        &algebraic,
        "@offset: u32 = SpecConstant 0 [SpecId 0]
         fn @f(%x: u32) -> u32 {
           %sum = IAdd %x, @offset
           ReturnValue %sum
         }",
    );
}

#[test]
fn observers_receive_the_name_of_the_applied_rule() {
    struct RuleRecorder(Vec<Option<&'static str>>);
    impl Observer for RuleRecorder {
        fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
            self.0.push(rewrite.rule);
            Ok(ControlFlow::Continue(()))
        }
    }
    let source = "swir 1\nfn @f(%x: u32) -> u32 {\n %unused = Not %x\n %same = IAdd %x, 0u\n ReturnValue %same\n}";
    let mut module = shadewright::text::parse(source).unwrap();
    let mut recorder = RuleRecorder(Vec::new());
    let manager = PassManager::new(pipeline![algebraic, shadewright::passes::remove_unused]);
    manager.run_observed(&mut module, &mut recorder).unwrap();
    assert_eq!(recorder.0, [Some("add_zero"), None]);
}

#[test]
fn rule_names_are_distinct_across_rule_sets() {
    let mut names: Vec<_> = shadewright::passes::ALGEBRAIC_RULES
        .collect_rules()
        .iter()
        .map(|rule| rule.name)
        .collect();
    names.dedup();
    let distinct: std::collections::BTreeSet<_> = names.iter().collect();
    assert_eq!(distinct.len(), names.len());
}

#[test]
fn reapplies_rules_when_an_operand_has_no_other_users() {
    check(
        "fixpoint(remove_unused, algebraic, narrow_operations)",
        "fn @f(%x: f32) -> f32 {
           %twice = FMul %x, 2.0
           %splat: vec3<f32> = CompositeConstruct %twice, %twice, %twice
           %sum = FAdd %splat, %splat
           %component = CompositeExtract %sum, 1
           ReturnValue %component
         }",
        expect![[r#"
            fn @f(%x: f32) -> f32 {
              %0: f32 = FAdd %x, %x
              %1: f32 = FMul %0, 2.0
              ReturnValue %1
            }
        "#]],
    );
}
