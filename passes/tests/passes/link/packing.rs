//! Packing the live components of varyings into locations.

use super::{build_passthrough, build_stage, format_linked, link_checked};
use shadewright::pipelines::OPTIMIZE;
use shadewright::testing::expect;

#[test]
fn packs_five_varyings_with_three_live_components_into_one_location() {
    let declare_varyings = |class| -> String {
        (0..5)
            .map(|index| format!("var @v{index}: {class} vec2<f32> [Location {index}]\n"))
            .collect()
    };
    let stores: String = (0..5)
        .map(|index| {
            format!("%p{index} = VectorTimesScalar %in, {index}.5\nStore @v{index}, %p{index}\n")
        })
        .collect();
    expect![[r#"
        EntryPoint Vertex, @main, "main", @in, @v1_v4
        var @in: Input vec2<f32> [Location 0]
        var @v1_v4: Output vec3<f32> [Location 0]
        fn @main() {
          %in: vec2<f32> = Load @in
          %p1: vec2<f32> = VectorTimesScalar %in, 1.5
          %0: f32 = CompositeExtract %in, 1
          %1: f32 = FMul %0, 4.5
          %2: vec3<f32> = CompositeConstruct %p1, %1
          Store @v1_v4, %2
          Return
        }
        EntryPoint Fragment, @main, "main", @color, @v1_v4
        var @color: Output vec3<f32> [Location 0]
        var @v1_v4: Input vec3<f32> [Location 0]
        fn @main() {
          %0: vec3<f32> = Load @v1_v4
          Store @color, %0
          Return
        }
    "#]]
    .assert_eq(&format_linked(vec![
        build_stage(
            "Vertex",
            &(declare_varyings("Output") + "var @in: Input vec2<f32> [Location 0]"),
            &format!("%in = Load @in\n{stores}"),
        ),
        build_stage(
            "Fragment",
            &(declare_varyings("Input") + "var @color: Output vec3<f32> [Location 0]"),
            "%a = Load @v1
             %b = Load @v4
             %color: vec3<f32> = VectorShuffle %a, %b, 0, 1, 3
             Store @color, %color",
        ),
    ]));
}

#[test]
fn packs_only_compatible_components_together() {
    let count_locations = |varyings: &[(&str, &str)]| {
        link_checked(&mut build_passthrough(varyings), OPTIMIZE).unwrap()[0]
            .after
            .location_count
    };
    assert_eq!(count_locations(&[("vec3<f32>", ""); 4]), 3);
    assert_eq!(
        count_locations(&[("f32", ""), ("f32", "RelaxedPrecision")]),
        1
    );
    assert_eq!(
        count_locations(&[
            ("f32", ""),
            ("f32", "Flat"),
            ("f32", "NoPerspective"),
            ("f32", "Centroid"),
            ("f32", "Sample")
        ]),
        5
    );
    assert_eq!(
        count_locations(&[("f32", "Flat"), ("i32", "Flat"), ("vec2<u32>", "Flat")]),
        1
    );
    assert_eq!(count_locations(&[("f32", "Flat"), ("f64", "Flat")]), 2);
    assert_eq!(
        count_locations(&[("vec3<f64>", "Flat"), ("f64", "Flat")]),
        2
    );
    // Without `Float16`, these vectors cannot be extracted or constructed.
    assert_eq!(count_locations(&[("vec2<f16>", ""); 2]), 2);
}

#[test]
fn bitcasts_floats_that_share_a_location_with_integers() {
    expect![[r#"
        EntryPoint Vertex, @main, "main", @in0, @in1, @out0_out1
        var @in0: Input f32 [Location 0]
        var @in1: Input u32 [Location 2]
        var @out0_out1: Output vec2<u32> [Location 0, Flat]
        fn @main() {
          %0: f32 = Load @in0
          %1: u32 = Bitcast %0
          %2: u32 = Load @in1
          %3: vec2<u32> = CompositeConstruct %1, %2
          Store @out0_out1, %3
          Return
        }
        EntryPoint Fragment, @main, "main", @out0, @out1, @in0_in1
        var @out0: Output f32 [Location 0]
        var @out1: Output u32 [Location 2]
        var @in0_in1: Input vec2<u32> [Location 0, Flat]
        fn @main() {
          %0: vec2<u32> = Load @in0_in1
          %1: u32 = CompositeExtract %0, 0
          %2: f32 = Bitcast %1
          Store @out0, %2
          %3: u32 = CompositeExtract %0, 1
          Store @out1, %3
          Return
        }
    "#]]
    .assert_eq(&format_linked(build_passthrough(&[
        ("f32", "Flat, RelaxedPrecision"),
        ("u32", "Flat, RelaxedPrecision"),
    ])));
}

#[test]
fn splits_a_block_that_contains_a_dynamically_indexed_array() {
    let declare_varyings = |class| {
        format!(
            "@Block = struct {{ dead: f32, table: array<f32, 2>, index: u32 [Flat] }} [Block]\nvar @block: {class} @Block [Location 0]\n"
        )
    };
    expect![[r#"
        EntryPoint Vertex, @main, "main", @in, @table, @index
        var @in: Input u32 [Location 0]
        var @table: Output array<f32, 2> [Location 1]
        var @index: Output u32 [Location 0, Flat]
        fn @main() {
          Store @table, array<f32, 2>(2.0, 3.0)
          %0: u32 = Load @in
          Store @index, %0
          Return
        }
        EntryPoint Fragment, @main, "main", @color, @table, @index
        var @color: Output f32 [Location 0]
        var @table: Input array<f32, 2> [Location 1]
        var @index: Input u32 [Location 0, Flat]
        fn @main() {
          %0: u32 = Load @index
          %1: ptr<Input, f32> = DerefArray @table, %0
          %2: f32 = Load %1
          Store @color, %2
          Return
        }
    "#]]
    .assert_eq(&format_linked(vec![
        build_stage(
            "Vertex",
            &(declare_varyings("Output") + "var @in: Input u32 [Location 0]"),
            "%dead = DerefStruct @block, 0
             Store %dead, 1.0
             %table = DerefStruct @block, 1
             Store %table, array<f32, 2>(2.0, 3.0)
             %index = DerefStruct @block, 2
             CopyMemory %index, @in",
        ),
        build_stage(
            "Fragment",
            &(declare_varyings("Input") + "var @color: Output f32 [Location 0]"),
            "%member = DerefStruct @block, 2
             %index = Load %member
             %table = DerefStruct @block, 1
             %element = DerefArray %table, %index
             CopyMemory @color, %element",
        ),
    ]));
}
