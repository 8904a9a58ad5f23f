use shadewright::passes::remove_splats;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn multiplies_by_the_scalar() {
    check(
        &remove_splats,
        "fn @f(%v: vec2<f32>, %s: f32) -> vec2<f32> {
           %splat: vec2<f32> = CompositeConstruct %s, %s
           %scaled = FMul %splat, %v
           %doubled = FMul %scaled, vec2<f32>(2.0, 2.0)
           %weighted = FMul %doubled, vec2<f32>(2.0, 3.0)
           ReturnValue %weighted
         }",
        expect![[r#"
            fn @f(%v: vec2<f32>, %s: f32) -> vec2<f32> {
              %splat: vec2<f32> = CompositeConstruct %s, %s
              %scaled: vec2<f32> = VectorTimesScalar %v, %s
              %doubled: vec2<f32> = VectorTimesScalar %scaled, 2.0
              %weighted: vec2<f32> = FMul %doubled, vec2<f32>(2.0, 3.0)
              ReturnValue %weighted
            }
        "#]],
    );
}

#[test]
fn a_construct_of_two_equal_vectors_is_not_a_splat() {
    check_unchanged(
        &remove_splats,
        "fn @f(%v: vec4<f32>, %half: vec2<f32>) -> vec4<f32> {
           %both: vec4<f32> = CompositeConstruct %half, %half
           %product = FMul %v, %both
           ReturnValue %product
         }",
    );
}

#[test]
fn selects_by_one_condition_from_version_1_4() {
    let build_source = |version: &str| {
        format!(
            "spirv {version}
             fn @f(%c: bool, %x: vec2<f32>, %y: vec2<f32>) -> vec2<f32> {{
               %splat: vec2<bool> = CompositeConstruct %c, %c
               %selected = Select %splat, %x, %y
               ReturnValue %selected
             }}"
        )
    };
    check_unchanged(&remove_splats, &build_source("1.3"));
    check(
        &remove_splats,
        &build_source("1.4"),
        expect![[r#"
        fn @f(%c: bool, %x: vec2<f32>, %y: vec2<f32>) -> vec2<f32> {
          %splat: vec2<bool> = CompositeConstruct %c, %c
          %selected: vec2<f32> = Select %c, %x, %y
          ReturnValue %selected
        }
    "#]],
    );
}
