//! Removing the varyings that are unread, constant or duplicated.

use super::{build_passthrough, build_stage, format_linked, link_checked};
use shadewright::pipelines::OPTIMIZE;
use shadewright::testing::expect;

#[test]
fn propagates_constants_and_merges_duplicates_with_equal_interpolation() {
    let declare_varyings = |class| {
        format!(
            "var @a: {class} vec3<f32> [Location 0]\nvar @flat: {class} f32 [Location 1, Flat]\n"
        )
    };
    expect![[r#"
        EntryPoint Vertex, @main, "main", @in, @a, @flat
        var @in: Input f32 [Location 0]
        var @a: Output f32 [Location 0]
        var @flat: Output f32 [Location 1, Flat]
        fn @main() {
          %in: f32 = Load @in
          Store @a, %in
          Store @flat, %in
          Return
        }
        EntryPoint Fragment, @main, "main", @color, @a, @flat
        var @color: Output vec4<f32> [Location 0]
        var @a: Input f32 [Location 0]
        var @flat: Input f32 [Location 1, Flat]
        fn @main() {
          %0: f32 = Load @a
          %1: f32 = Load @flat
          %color: vec4<f32> = CompositeConstruct %0, 2.0, %0, %1
          Store @color, %color
          Return
        }
    "#]]
    .assert_eq(&format_linked(vec![
        build_stage(
            "Vertex",
            &(declare_varyings("Output") + "var @in: Input f32 [Location 0]"),
            "%in = Load @in
             %a: vec3<f32> = CompositeConstruct %in, 2.0, %in
             Store @a, %a
             Store @flat, %in",
        ),
        build_stage(
            "Fragment",
            &(declare_varyings("Input") + "var @color: Output vec4<f32> [Location 0]"),
            "%a = Load @a
             %flat = Load @flat
             %color: vec4<f32> = CompositeConstruct %a, %flat
             Store @color, %color",
        ),
    ]));
}

#[test]
fn does_not_merge_outputs_that_differ_at_one_emit() {
    let mut modules = vec![
        build_stage(
            "Geometry",
            "var @in: Input array<f32, 3> [Location 0]\nvar @out0: Output f32 [Location 0]\nvar @out1: Output f32 [Location 2]",
            "%in = Load @in
             %x = CompositeExtract %in, 0
             %y = CompositeExtract %in, 1
             Store @out0, %x
             Store @out1, %x
             EmitVertex
             Store @out0, %y
             Store @out1, %x
             EmitVertex",
        ),
        build_passthrough(&[("f32", ""); 2]).remove(1),
    ];
    assert_eq!(
        link_checked(&mut modules, OPTIMIZE).unwrap()[0]
            .after
            .component_count,
        2
    );
}

#[test]
fn removes_unread_outputs_transitively_through_all_stages() {
    expect![[r#"
        EntryPoint Vertex, @main, "main", @in, @position
        var @in: Input vec4<f32> [Location 0]
        var @position: Output vec4<f32> [BuiltIn Position]
        fn @main() {
          Return
        }
        EntryPoint Geometry, @main, "main", @position
        var @position: Output vec4<f32> [BuiltIn Position]
        fn @main() {
          Store @position, vec4<f32>(1.0)
          EmitVertex
          Return
        }
        EntryPoint Fragment, @main, "main"
        fn @main() {
          Return
        }
    "#]].assert_eq(&format_linked(vec![
        build_stage(
            "Vertex",
            "var @in: Input vec4<f32> [Location 0]\nvar @position: Output vec4<f32> [BuiltIn Position]\nvar @a: Output vec4<f32> [Location 0]",
            "%in = Load @in\n%root = Sqrt %in\nStore @a, %root\nStore @position, %in",
        ),
        build_stage(
            "Geometry",
            "var @in: Input array<vec4<f32>, 3> [Location 0]\nvar @position: Output vec4<f32> [BuiltIn Position]\nvar @a: Output vec4<f32> [Location 0]",
            "%first = DerefArray @in, 0u\nCopyMemory @a, %first\nStore @position, vec4<f32>(1.0)\nEmitVertex",
        ),
        build_stage("Fragment", "var @a: Input vec4<f32> [Location 0]", ""),
    ]));
}
