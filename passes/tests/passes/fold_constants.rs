use shadewright::passes::fold_constants;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn folds_vectors_and_extended_instructions() {
    check(
        &fold_constants,
        "fn @f() -> f32 {
           %v = FAdd vec2<f32>(1.0, 2.0), vec2<f32>(2.0, 2.0)
           %r = Length %v
           ReturnValue %r
         }",
        expect![[r#"
            fn @f() -> f32 {
              ReturnValue 5.0
            }
        "#]],
    );
}

#[test]
fn does_not_fold_a_division_by_zero() {
    check_unchanged(
        &fold_constants,
        "fn @f(%c: bool) -> u32 {
         ^a:
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           %r = UDiv 1u, 0u
           ReturnValue %r
         ^c:
           ReturnValue 0u
         }",
    );
}

#[test]
fn preserves_an_exact_operation_that_drivers_round_differently() {
    check_unchanged(
        &fold_constants,
        "fn @f() -> f32 {
           %r = Sin 1.0 [NoContraction]
           ReturnValue %r
         }",
    );
}

#[test]
fn does_not_fold_a_specialization_constant() {
    check_unchanged(
        &fold_constants,
        "@k: u32 = SpecConstant 4 [SpecId 0]
         fn @f() -> u32 {
           %r = IAdd @k, 1u
           ReturnValue %r
         }",
    );
}
