use shadewright::passes::simplify_composites;
use shadewright::testing::{check, expect};

#[test]
fn reads_a_component_from_its_origin() {
    check(
        "fixpoint(simplify_composites, remove_unused)",
        "fn @f(%v: vec4<f32>, %s: f32) -> f32 {
           %i = CompositeInsert %s, %v, 1
           %w: vec2<f32> = VectorShuffle %i, %i, 3, 1
           %a = CompositeExtract %w, 0
           %b = CompositeExtract %w, 1
           %r = FAdd %a, %b
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%v: vec4<f32>, %s: f32) -> f32 {
              %a: f32 = CompositeExtract %v, 3
              %r: f32 = FAdd %a, %s
              ReturnValue %r
            }
        "#]],
    );
}

#[test]
fn converts_a_construct_of_extracts_to_a_shuffle() {
    check(
        "fixpoint(simplify_composites, remove_unused)",
        "fn @f(%v: vec4<f32>) -> vec3<f32> {
           %z = CompositeExtract %v, 2
           %x = CompositeExtract %v, 0
           %r: vec3<f32> = CompositeConstruct %z, %x, 1.0
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%v: vec4<f32>) -> vec3<f32> {
              %r: vec3<f32> = VectorShuffle %v, vec3<f32>(1.0), 2, 0, 6
              ReturnValue %r
            }
        "#]],
    );
}

#[test]
fn replaces_a_reassembled_struct_with_its_source() {
    check(
        "fixpoint(simplify_composites, remove_unused)",
        "@S = struct { a: u32, b: f32 }
         fn @f(%s: @S) -> @S {
           %a = CompositeExtract %s, 0
           %b = CompositeExtract %s, 1
           %r: @S = CompositeConstruct %a, %b
           ReturnValue %r
         }",
        expect![[r#"
            @S = struct {
              a: u32,
              b: f32,
            }

            fn @f(%s: @S) -> @S {
              ReturnValue %s
            }
        "#]],
    );
}

#[test]
fn removes_an_identity_shuffle() {
    check(
        &simplify_composites,
        "fn @f(%v: vec2<f32>) -> vec2<f32> {
           %r: vec2<f32> = VectorShuffle %v, %v, 0, 1
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%v: vec2<f32>) -> vec2<f32> {
              ReturnValue %v
            }
        "#]],
    );
}
