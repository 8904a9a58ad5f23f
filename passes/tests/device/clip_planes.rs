//! Lowered clip planes clip the same pixels as a shader that writes the distances itself.

use crate::graphics::{IMAGE_SIZE, draw_triangle};
use ash::vk::ShaderStageFlags as Stage;
use shadewright::testing::Test;

/// Only the first and the third are enabled. Neither passes near the centre of a pixel.
const PLANES: [[f32; 4]; 3] = [
    [1.0, 0.5, 0.0, 0.39],
    [0.0, 0.0, 0.0, -1.0],
    [-0.5, -1.0, 0.0, 0.485],
];

/// A vertex shader whose triangle covers the image. It writes its position twice, and declares
/// distances that it leaves unwritten, as glslang does.
const VERTEX: &str = r#"
    EntryPoint Vertex, @main, "main", @index, @out
    @PerVertex = struct { vec4<f32> [BuiltIn Position], array<f32, 1> [BuiltIn ClipDistance] } [Block]
    var @out: Output @PerVertex
    var @index: Input u32 [BuiltIn VertexIndex]
    fn @main() {
      %position = DerefStruct @out, 0
      Store %position, vec4<f32>(9.0)
      %index = Load @index
      %right = IEqual %index, 1u
      %below = IEqual %index, 2u
      %x = Select %right, 3.0, -1.0
      %y = Select %below, 3.0, -1.0
      %corner: vec4<f32> = CompositeConstruct %x, %y, 0.5, 1.0
      Store %position, %corner
      Return
    }"#;

const FRAGMENT: &str = r#"
    EntryPoint Fragment, @main, "main", @color
    ExecutionMode @main, OriginUpperLeft
    var @color: Output vec4<f32> [Location 0]
    fn @main() {
      Store @color, vec4<f32>(1.0)
      Return
    }"#;

fn format_geometry_shader() -> String {
    let format_emit = |index| {
        format!(
            "%from{index} = DerefArray @in, {index}u\n%corner{index} = DerefStruct %from{index}, 0\nCopyMemory @out, %corner{index}\nEmitVertex\n"
        )
    };
    format!(
        r#"Capability Geometry
        EntryPoint Geometry, @main, "main", @in, @out
        ExecutionMode @main, Triangles
        ExecutionMode @main, Invocations, 1
        ExecutionMode @main, OutputTriangleStrip
        ExecutionMode @main, OutputVertices, 3
        @PerVertex = struct {{ vec4<f32> [BuiltIn Position], array<f32, 1> [BuiltIn ClipDistance] }} [Block]
        var @in: Input array<@PerVertex, 3>
        var @out: Output vec4<f32> [BuiltIn Position]
        fn @main() {{
          {}Return
        }}"#,
        (0..3).map(format_emit).collect::<String>()
    )
}

fn format_reference_shader() -> String {
    let format_distance = |name, [x, y, z, w]: [f32; 4]| {
        format!("%{name} = Dot %corner, vec4<f32>({x:?}, {y:?}, {z:?}, {w:?})\n")
    };
    let store = "%both: array<f32, 2> = CompositeConstruct %a, %b\n%to = DerefStruct @out, 1\nStore %to, %both\nReturn";
    let code = format_distance("a", PLANES[0]) + &format_distance("b", PLANES[2]) + store;
    format!(
        "Capability Shader\nCapability ClipDistance{}",
        VERTEX
            .replace("<f32, 1>", "<f32, 2>")
            .replace("Return", &code)
    )
}

fn render_stages(stages: &[(Stage, &str, &str)]) -> Vec<u8> {
    let build_stage = |&(stage, source, passes): &(Stage, &str, &str)| {
        (
            stage,
            shadewright::to_spirv(&Test::new(passes, source).unverified().output()).unwrap(),
        )
    };
    let mut uniforms: Vec<u8> = PLANES
        .as_flattened()
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect();
    uniforms.resize(128, 0);
    draw_triangle(
        &stages.iter().map(build_stage).collect::<Vec<_>>(),
        &uniforms,
    )
}

#[test]
#[ignore = "needs a Vulkan device"]
fn every_lowering_clips_the_same_pixels_as_the_reference_shader() {
    let count_covered_pixels =
        |pixels: &[u8]| pixels.chunks(4).filter(|pixel| pixel[0] != 0).count() as u32;
    let render_with_passes = |vertex, fragment| {
        render_stages(&[
            (Stage::VERTEX, VERTEX, vertex),
            (Stage::FRAGMENT, FRAGMENT, fragment),
        ])
    };
    let expected = render_stages(&[
        (Stage::VERTEX, &format_reference_shader(), ""),
        (Stage::FRAGMENT, FRAGMENT, ""),
    ]);
    assert!(
        (IMAGE_SIZE * IMAGE_SIZE / 4..IMAGE_SIZE * IMAGE_SIZE * 3 / 4)
            .contains(&count_covered_pixels(&expected)),
        "{}",
        count_covered_pixels(&expected)
    );
    // Distances in varyings clip nothing unless the fragment shader tests them.
    assert_eq!(
        count_covered_pixels(&render_with_passes(
            "lower_clip_vs{planes=5,varyings=3}",
            ""
        )),
        IMAGE_SIZE * IMAGE_SIZE
    );

    for (vertex, fragment) in [
        ("lower_clip_vs{planes=5}", ""),
        (
            "lower_clip_vs{planes=5,push_offset=0}",
            "lower_clip_fs{planes=5}",
        ),
        ("lower_io,lower_clip_vs{planes=5}", ""),
        (
            "lower_clip_vs{planes=5,varyings=3}",
            "lower_clip_fs{planes=5,varyings=3}",
        ),
        (
            "lower_io,lower_clip_vs{planes=5,varyings=3}",
            "lower_io,lower_clip_fs{planes=5,varyings=3}",
        ),
    ] {
        assert!(
            render_with_passes(vertex, fragment) == expected,
            "{vertex} and {fragment}"
        );
    }
    let source = format_geometry_shader();
    let stages = [
        (Stage::VERTEX, VERTEX, ""),
        (Stage::GEOMETRY, &source, "lower_clip_gs{planes=5}"),
        (Stage::FRAGMENT, FRAGMENT, ""),
    ];
    assert!(render_stages(&stages) == expected, "the geometry shader");
}
