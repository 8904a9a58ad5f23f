use shadewright::passes::{lower_io, raise_io};
use shadewright::testing::{Test, check, expect};
use shadewright::text;

/// The lowered accesses, after checking that the module behaves the same after lowering and after
/// raising.
fn format_lowered_accesses(input: &str) -> String {
    let printed = text::print(&Test::new(&lower_io, input).output());
    Test::new(&raise_io, &printed).output();
    let is_io = |line: &&str| {
        ["LoadInput", "LoadOutput", "StoreOutput"]
            .iter()
            .any(|op| line.contains(op))
    };
    printed
        .lines()
        .filter(is_io)
        .map(|line| format!("{}\n", line.trim()))
        .collect()
}

#[test]
fn variables_become_bases_components_and_offsets() {
    let input = r#"EntryPoint Vertex, @main, "main", @zw, @matrix, @i, @block, @lights
        @PerVertex = struct { vec4<f32> [BuiltIn Position], array<f32, 2> [BuiltIn ClipDistance] } [Block]
        @Light = struct { f32, array<vec2<f32>, 2> }
        var @zw: Input vec2<f32> [Location 1, Component 2]
        var @matrix: Input mat2x2<f32> [Location 2]
        var @i: Input i32 [Location 0]
        var @block: Output @PerVertex
        var @lights: Output array<@Light, 2> [Location 4]
        fn @main() {
          %component = DerefArray @zw, 1u
          %w = Load %component
          %whole = Load @matrix
          %column = CompositeExtract %whole, 1
          %distances = DerefStruct @block, 1
          %distance = DerefArray %distances, 1u
          Store %distance, %w
          %any = Load @i
          %index = BitwiseAnd %any, 1i
          %light = DerefArray @lights, %index
          %pairs = DerefStruct %light, 1
          %pair = DerefArray %pairs, 1u
          Store %pair, %column
          %x = DerefArray %pair, %index
          Store %x, %w
          Return
        }"#;
    expect![[r#"
        %0: f32 = LoadInput Location, 1, 3, 0u
        %1: vec2<f32> = LoadInput Location, 2, 0, 0u
        %2: vec2<f32> = LoadInput Location, 2, 0, 1u
        StoreOutput %0, BuiltIn, ClipDistance, 0, 1u
        %4: i32 = LoadInput Location, 0, 0, 0u
        StoreOutput %column, Location, 5, 0, %6
        StoreOutput %0, Location, 5, 0, %8
        StoreOutput %0, Location, 5, 1, %8
    "#]]
    .assert_eq(&format_lowered_accesses(input));
}

#[test]
fn vertices_patches_and_interpolation_are_distinguished() {
    let control = r#"EntryPoint TessellationControl, @main, "main", @in, @out, @patch
        var @in: Input array<f64, 3> [Location 0, Component 2]
        var @out: Output array<f64, 3> [Location 0]
        var @patch: Output f64 [Location 0, Patch]
        fn @main() {
          %from = DerefArray @in, 2u
          %to = DerefArray @out, 1u
          CopyMemory %to, %from
          CopyMemory @patch, %to
          Return
        }"#;
    let fragment = r#"EntryPoint Fragment, @main, "main", @in, @first, @second
        var @in: Input f32 [Location 0]
        var @first: Output f32 [Location 0]
        var @second: Output f32 [Location 0, Index 1]
        fn @main() {
          %sample: f32 = InterpolateAtSample @in, 1u
          %fraction: f32 = Modf %sample, @first
          Store @second, %fraction
          Return
        }"#;
    expect![[r#"
        %0: f64 = LoadInput Location, 0, 2, 0u, 2u
        StoreOutput %0, Location, 0, 0, 0u, 1u
        %1: f64 = LoadOutput Location, 0, 0, 0u, 1u
        StoreOutput %1, Location, 10000, 0, 0u
        %1: f32 = LoadInputAtSample 1u, Location, 0, 0, 0u
        StoreOutput %2, Location, 0, 0, 0u
        StoreOutput %fraction, Location, 20000, 0, 0u
    "#]]
    .assert_eq(&(format_lowered_accesses(control) + &format_lowered_accesses(fragment)));
}

#[test]
fn raising_declares_a_variable_for_an_undeclared_location() {
    let input = r#"EntryPoint Vertex, @main, "main"
        fn @main() {
          StoreOutput 1.0, Location 3, 0, 0u
          StoreOutput vec2<f32>(2.0), Location 3, 1, 0u
          Return
        }"#;
    Test::new(&raise_io, input).unverified().gives(expect![[r#"
        EntryPoint Vertex, @main, "main", @0

        var @0: Output vec3<f32> [Location 3]

        fn @main() {
          %0: ptr<Output, f32> = DerefArray @0, 0u
          Store %0, 1.0
          %1: f32 = CompositeExtract vec2<f32>(2.0), 0
          %2: ptr<Output, f32> = DerefArray @0, 1u
          Store %2, %1
          %3: f32 = CompositeExtract vec2<f32>(2.0), 1
          %4: ptr<Output, f32> = DerefArray @0, 2u
          Store %4, %3
          Return
        }
    "#]]);
}

#[test]
fn a_pointer_argument_needs_inlining() {
    let input = r#"swir 1
        EntryPoint Vertex, @main, "main", @out
        var @out: Output f32 [Location 0]
        fn @set(%p: ptr<Output, f32>) {
          Store %p, 1.0
          Return
        }
        fn @main() {
          FunctionCall @set, @out
          Return
        }"#;
    let error = shadewright::pipeline![lower_io]
        .run(&mut text::parse(input).unwrap())
        .unwrap_err();
    assert!(error.to_string().contains("run `inline` first"), "{error}");
    check(
        "inline,lower_io",
        input,
        expect![[r#"
        EntryPoint Vertex, @main, "main", @out

        var @out: Output f32 [Location 0]

        fn @main() {
          StoreOutput 1.0, Location, 0, 0, 0u
          Return
        }
    "#]],
    );
}
