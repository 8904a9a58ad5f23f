//! The passes that normalize the accesses to varyings before and after linking.

use shadewright::passes::{combine_output_stores, normalize_varyings};
use shadewright::testing::{Test, expect};

#[test]
fn combines_component_stores_unless_they_are_observed_or_aliased() {
    Test::new(
        &combine_output_stores,
        "var @whole: Output vec2<f32> [Location 0]
         var @emitted: Output vec2<f32> [Location 1]
         var @aliased: Output array<vec2<f32>, 3> [Location 2]
         fn @f(%i: u32) {
           %a = DerefArray @emitted, 0u
           Store %a, 1.0
           EmitVertex
           %b = DerefArray @whole, 1u
           Store %b, 2.0
           %c = DerefArray @emitted, 1u
           Store %c, 3.0
           %d = DerefArray @whole, 0u
           Store %d, 4.0
           %first = DerefArray @aliased, 0u
           %any = DerefArray @aliased, %i
           %e = DerefArray %first, 0u
           Store %e, 5.0
           %f = DerefArray %any, 0u
           Store %f, 6.0
           %g = DerefArray %first, 1u
           Store %g, 7.0
           Return
         }",
    )
    .unverified()
    .gives(expect![[r#"
        var @whole: Output vec2<f32> [Location 0]
        var @emitted: Output vec2<f32> [Location 1]
        var @aliased: Output array<vec2<f32>, 3> [Location 2]

        fn @f(%i: u32) {
          %a: ptr<Output, f32> = DerefArray @emitted, 0u
          Store %a, 1.0
          EmitVertex
          %b: ptr<Output, f32> = DerefArray @whole, 1u
          %c: ptr<Output, f32> = DerefArray @emitted, 1u
          Store %c, 3.0
          %d: ptr<Output, f32> = DerefArray @whole, 0u
          %0: vec2<f32> = CompositeConstruct 4.0, 2.0
          Store @whole, %0
          %first: ptr<Output, vec2<f32>> = DerefArray @aliased, 0u
          %any: ptr<Output, vec2<f32>> = DerefArray @aliased, %i
          %e: ptr<Output, f32> = DerefArray %first, 0u
          Store %e, 5.0
          %f: ptr<Output, f32> = DerefArray %any, 0u
          Store %f, 6.0
          %g: ptr<Output, f32> = DerefArray %first, 1u
          Store %g, 7.0
          Return
        }
    "#]]);
}

#[test]
fn normalizes_initializers_copies_and_dynamic_components() {
    Test::new(
        &normalize_varyings,
        r#"EntryPoint Vertex, @main, "main", @in, @index, @first, @second
           var @in: Input vec4<f32> [Location 0]
           var @index: Input u32 [Location 1]
           var @first: Output f32 = 2.0 [Location 0]
           var @second: Output f32 [Location 1]
           fn @main() {
             %index = Load @index
             %masked = BitwiseAnd %index, 3u
             %component = DerefArray @in, %masked
             CopyMemory @second, %component
             Return
           }"#,
    )
    .gives(expect![[r#"
        EntryPoint Vertex, @main, "main", @in, @index, @first, @second

        var @in: Input vec4<f32> [Location 0]
        var @index: Input u32 [Location 1]
        var @first: Output f32 [Location 0]
        var @second: Output f32 [Location 1]

        fn @main() {
          Store @first, 2.0
          %index: u32 = Load @index
          %masked: u32 = BitwiseAnd %index, 3u
          %component: ptr<Input, f32> = DerefArray @in, %masked
          %0: vec4<f32> = Load @in
          %1: f32 = VectorExtractDynamic %0, %masked
          Store @second, %1
          Return
        }
    "#]]);
}
