use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn forms_a_dot_product() {
    check(
        "fixpoint(form_dot_products, remove_unused)",
        "fn @f(%v: vec2<f32>, %w: vec2<f32>) -> f32 {
           %a = CompositeExtract %v, 0
           %b = CompositeExtract %v, 1
           %c = CompositeExtract %w, 0
           %d = CompositeExtract %w, 1
           %p = FMul %a, %c
           %q = FMul %d, %b
           %r = FAdd %p, %q
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%v: vec2<f32>, %w: vec2<f32>) -> f32 {
              %0: f32 = Dot %w, %v
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn preserves_an_exact_sum() {
    check_unchanged(
        "form_dot_products",
        "fn @f(%v: vec2<f32>) -> f32 {
           %a = CompositeExtract %v, 0
           %b = CompositeExtract %v, 1
           %p = FMul %a, 2.0 [NoContraction]
           %q = FMul %b, 3.0 [NoContraction]
           %r = FAdd %p, %q [NoContraction]
           ReturnValue %r
         }",
    );
}

#[test]
fn forms_a_matrix_product() {
    check(
        "fixpoint(form_matrix_products, remove_unused)",
        "fn @f(%c: vec2<f32>, %d: vec2<f32>, %w: vec2<f32>) -> vec2<f32> {
           %x = CompositeExtract %w, 0
           %y = CompositeExtract %w, 1
           %p = VectorTimesScalar %c, %x
           %q = VectorTimesScalar %d, %y
           %r = FAdd %p, %q
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%c: vec2<f32>, %d: vec2<f32>, %w: vec2<f32>) -> vec2<f32> {
              %0: mat2x2<f32> = CompositeConstruct %c, %d
              %1: vec2<f32> = MatrixTimesVector %0, %w
              ReturnValue %1
            }
        "#]],
    );
}
