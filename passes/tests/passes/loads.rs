use shadewright::testing::{check, expect};

#[test]
fn components_of_an_input_share_one_load() {
    check(
        "widen_loads, cse, dead_code",
        "var @i: Input vec4<f32> [Location 0]
         fn @f() -> f32 {
           %p = DerefArray @i, 0u
           %x = Load %p
           %q = DerefArray @i, 3u
           %w = Load %q
           %r = FAdd %x, %w
           ReturnValue %r
         }",
        expect![[r#"
            var @i: Input vec4<f32> [Location 0]

            fn @f() -> f32 {
              %0: vec4<f32> = Load @i
              %1: f32 = CompositeExtract %0, 0
              %2: f32 = CompositeExtract %0, 3
              %r: f32 = FAdd %1, %2
              ReturnValue %r
            }
        "#]],
    );
}

#[test]
fn loads_only_the_extracted_member() {
    check(
        "narrow_loads",
        "@S = struct { a: u32, b: f32 }
         var @s: Private @S = @S(1u, 2.0)
         fn @f() -> f32 {
           %all = Load @s
           %r = CompositeExtract %all, 1
           ReturnValue %r
         }",
        expect![[r#"
            @S = struct {
              a: u32,
              b: f32,
            }

            var @s: Private @S = @S(1u, 2.0)

            fn @f() -> f32 {
              %0: ptr<Private, f32> = DerefStruct @s, 1
              %1: f32 = Load %0
              ReturnValue %1
            }
        "#]],
    );
}
