use shadewright::testing::{check, expect};

#[test]
fn computes_only_the_extracted_component() {
    check(
        "fixpoint(narrow_operations, remove_unused)",
        "fn @f(%v: vec4<f32>) -> f32 {
           %w = FAdd %v, vec4<f32>(1.0, 2.0, 3.0, 4.0)
           %r = CompositeExtract %w, 2
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%v: vec4<f32>) -> f32 {
              %0: f32 = CompositeExtract %v, 2
              %1: f32 = FAdd %0, 3.0
              ReturnValue %1
            }
        "#]],
    );
}
