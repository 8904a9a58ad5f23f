use shadewright::passes::join_scalars;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn joins_scalar_operations_into_one_vector_operation() {
    check(
        "fixpoint(join_scalars, remove_unused)",
        "fn @f(%v: vec2<f32>, %s: f32) -> vec2<f32> {
           %x = CompositeExtract %v, 0
           %y = CompositeExtract %v, 1
           %a = FMul %x, %s
           %b = FMul %s, %y
           %r: vec2<f32> = CompositeConstruct %a, %b
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%v: vec2<f32>, %s: f32) -> vec2<f32> {
              %0: vec2<f32> = VectorTimesScalar %v, %s
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn preserves_scalars_whose_operands_would_need_new_vectors() {
    check_unchanged(
        &join_scalars,
        "fn @f(%p: f32, %q: f32, %s: f32, %t: f32) -> vec2<f32> {
           %a = FAdd %p, %q
           %b = FAdd %s, %t
           %r: vec2<f32> = CompositeConstruct %a, %b
           ReturnValue %r
         }",
    );
}
