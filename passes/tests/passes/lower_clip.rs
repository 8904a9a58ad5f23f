use crate::common::get_error_message;
use shadewright::interpret::{self, Inputs, Number, Start};
use shadewright::passes::{lower_clip_gs, lower_clip_vs};
use shadewright::prelude::*;
use shadewright::testing::{Test, check_unchanged, expect};
use shadewright::text;

fn build_shader(model: &str, body: &str) -> String {
    format!(
        r#"swir 1
        EntryPoint {model}, @main, "main", @block, @vertex
        @PerVertex = struct {{ vec4<f32> [BuiltIn Position], array<f32, 1> [BuiltIn ClipDistance] }} [Block]
        var @block: Output @PerVertex
        var @vertex: Output vec4<f32> [Location 2]
        fn @set(%x: f32) {{
          %position = DerefStruct @block, 0
          %component = DerefArray %position, 0u
          Store %component, %x
          Return
        }}
        fn @main() {{
        ^entry:
          %position = DerefStruct @block, 0
          {}
          Return
        }}"#,
        body.replace(';', "\n")
    )
}

const STORE_POSITION: &str = "Store %position, vec4<f32>(1.0, 2.0, 3.0, 4.0)";
const STORE_CLIP_DISTANCE: &str =
    "%all = DerefStruct @block, 1; %first = DerefArray %all, 0u; Store %first, 9.0";

/// The output lines that contain `pattern`, of a run in which plane `k` selects the component `k % 4`.
fn interpret_and_filter(module: &Module, pattern: &str) -> String {
    let planes: Vec<Number> = (0..32)
        .map(|index| Number::Float(f64::from(index / 4 % 4 == index % 4)))
        .collect();
    let mut inputs = Inputs::from_seed(0);
    inputs.set("buffer0.0".parse().unwrap(), &planes);
    let outcome = interpret::run(module, Start::Entry(0), &inputs).to_string();
    let lines: Vec<&str> = outcome
        .lines()
        .filter(|line| line.contains(pattern))
        .map(str::trim)
        .collect();
    assert!(!lines.is_empty(), "{outcome}");
    lines.join("\n")
}

fn run_passes(passes: &str, input: &str) -> Module {
    Test::new(passes, input).unverified().output()
}

/// The same as [`interpret_and_filter`], whose result must be equal on variables and on lowered I/O.
fn run_on_both_io_forms(pass: &str, input: &str, pattern: &str) -> String {
    let lowered = run_passes(&format!("lower_io,{pass},requires(lowered_io)"), input);
    assert_eq!(
        interpret_and_filter(&run_passes(pass, input), pattern),
        interpret_and_filter(&lowered, pattern)
    );
    interpret_and_filter(&lowered, pattern)
}

#[test]
fn the_unwritten_member_is_resized_and_disabled_planes_store_zero() {
    for model in ["Vertex", "TessellationEvaluation"] {
        assert_eq!(
            run_on_both_io_forms(
                "lower_clip_vs{planes=5}",
                &build_shader(model, STORE_POSITION),
                "ClipDistance"
            ),
            "ClipDistance[0] = 1.0, 0.0, 3.0"
        );
    }
    assert!(
        run_passes(
            "lower_clip_vs{planes=5}",
            &build_shader("Vertex", STORE_POSITION)
        )
        .get_header()
        .has_capability(Capability::ClipDistance)
    );
}

#[test]
fn the_last_position_write_is_used_on_every_path() {
    let writes = [
        "Store %position, vec4<f32>(7.0)",
        "FunctionCall @set, 7.0",
        "BranchConditional true, ^then, ^end merge ^end; ^then:; FunctionCall @set, 7.0; Branch ^end; ^end:",
        "BranchConditional true, ^then, ^end merge ^end; ^then:; FunctionCall @set, 7.0; Return; ^end:; FunctionCall @set, 8.0",
    ];
    for write in writes {
        let input = build_shader("Vertex", &format!("{STORE_POSITION}; {write}"));
        assert_eq!(
            run_on_both_io_forms("lower_clip_vs{planes=1}", &input, "ClipDistance"),
            "ClipDistance[0] = 7.0",
            "{write}"
        );
    }
}

#[test]
fn nothing_changes_without_planes_or_a_position_or_with_explicit_distances() {
    check_unchanged(
        "lower_clip_vs{planes=0}",
        &build_shader("Vertex", STORE_POSITION),
    );
    check_unchanged(
        "lower_clip_vs{planes=1}",
        &build_shader("Vertex", "Store @vertex, vec4<f32>(1.0)"),
    );
    check_unchanged(
        "lower_clip_vs{planes=1}",
        &build_shader(
            "Vertex",
            &format!("{STORE_POSITION}; {STORE_CLIP_DISTANCE}"),
        ),
    );
    check_unchanged(
        "lower_clip_gs{planes=1}",
        &build_shader("Vertex", STORE_POSITION),
    );
}

#[test]
fn a_clip_vertex_overrides_the_position_and_becomes_private() {
    let pass = "lower_clip_vs{planes=1,clip_vertex=2}";
    let input = build_shader(
        "Vertex",
        &format!("{STORE_POSITION}; Store @vertex, vec4<f32>(6.0)"),
    );
    assert_eq!(
        run_on_both_io_forms(pass, &input, "ClipDistance"),
        "ClipDistance[0] = 6.0"
    );
    assert!(text::print(&run_passes(pass, &input)).contains("var @vertex: Private"));
    assert!(
        !text::print(&run_passes(&format!("lower_io,{pass}"), &input)).contains("Location 2, 0")
    );
    assert_eq!(
        run_on_both_io_forms(
            pass,
            &build_shader("Vertex", STORE_POSITION),
            "ClipDistance"
        ),
        "ClipDistance[0] = 1.0"
    );
}

#[test]
fn varyings_use_one_vector_for_each_enabled_group_of_four_planes() {
    let with_distances = build_shader(
        "Vertex",
        &format!("{STORE_POSITION}; {STORE_CLIP_DISTANCE}"),
    );
    let actual = [
        run_on_both_io_forms(
            "lower_clip_vs{planes=32,varyings=5}",
            &build_shader("Vertex", STORE_POSITION),
            "ocation6",
        ),
        run_on_both_io_forms(
            "lower_clip_vs{planes=1,varyings=5}",
            &with_distances,
            "ocation5",
        ),
    ];
    expect![[r#"
        location6[0] = 0.0, 2.0, 0.0, 0.0
        location5[0] = 9.0, 0.0, 0.0, 0.0"#]]
    .assert_eq(&actual.join("\n"));
    assert!(
        !text::print(&run_passes(
            "lower_clip_vs{planes=32,varyings=5}",
            &build_shader("Vertex", STORE_POSITION)
        ))
        .contains("Location 5")
    );
}

#[test]
fn a_geometry_shader_computes_distances_before_every_emit() {
    let input = build_shader(
        "Geometry",
        &format!(
            "{STORE_POSITION}; EmitVertex; {STORE_POSITION}; FunctionCall @set, 7.0; EmitVertex"
        ),
    );
    expect![[r#"
        ClipDistance[0] = 1.0, 2.0
        ClipDistance[0] = 7.0, 2.0"#]]
    .assert_eq(&run_on_both_io_forms(
        "lower_clip_gs{planes=3}",
        &input,
        "ClipDistance",
    ));
    let lowered = text::print(&run_passes("lower_io,lower_clip_gs{planes=3}", &input));
    assert!(lowered.contains("Private vec4<f32>") && !lowered.contains("LoadOutput"));
}

#[test]
fn control_flow_analyses_are_preserved() {
    assert!(
        (lower_clip_vs.get_preserved_analyses() & lower_clip_gs.get_preserved_analyses())
            .contains(Analyses::BLOCK_INDEX | Analyses::DOMINANCE)
    );
}

#[test]
fn a_fragment_shader_reuses_its_distances_and_trims_the_mask() {
    let input = r#"EntryPoint Fragment, @main, "main", @distances
        var @distances: Input array<f32, 2> [BuiltIn ClipDistance]
        fn @main() {
          Return
        }"#;
    Test::new("lower_clip_fs{planes=7}", input)
        .unverified()
        .gives(expect![[r#"
        Capability ClipDistance
        EntryPoint Fragment, @main, "main", @distances

        var @distances: Input array<f32, 2> [BuiltIn ClipDistance]

        fn @main() {
        ^0:
          %0: ptr<Input, f32> = DerefArray @distances, 0u
          %1: f32 = Load %0
          %2: bool = FOrdLessThan %1, 0.0
          %3: ptr<Input, f32> = DerefArray @distances, 1u
          %4: f32 = Load %3
          %5: bool = FOrdLessThan %4, 0.0
          %6: bool = LogicalOr %2, %5
          BranchConditional %6, ^1, ^2 merge ^3
        ^1:
          Kill
        ^2:
          Branch ^3
        ^3:
          Return
        }
    "#]]);
}

#[test]
fn planes_extend_the_push_constants_and_occupied_slots_are_errors() {
    let declarations = "@Push = struct { vec4<f32> [Offset 0] } [Block]
        var @push: PushConstant @Push
        var @taken: Uniform @Push [DescriptorSet 0, Binding 0]
        fn @set";
    let input = build_shader(
        "Vertex",
        "%all = Load @push; %value = CompositeExtract %all, 0; Store %position, %value",
    );
    let input = input.replacen("fn @set", declarations, 1);
    let module = run_passes("lower_clip_vs{planes=3,push_offset=16}", &input);
    assert_eq!(
        module
            .iter_variables()
            .filter(|&var| module.get_mode(var) == Modes::PUSH_CONSTANT)
            .count(),
        1
    );
    assert!(text::print(&module).contains("[Offset 16]"));
    assert!(
        get_error_message("lower_clip_vs{planes=1}", &input)
            .contains("set 0, binding 0 is already used by taken")
    );
    assert!(
        get_error_message("lower_clip_vs{planes=1,push_offset=0}", &input)
            .contains("overlap member 0")
    );
    assert!(
        get_error_message("lower_clip_vs{planes=1,binding=1,varyings=2}", &input)
            .contains("location 2 is not free")
    );
}

#[test]
fn every_element_of_an_array_of_structs_occupies_locations() {
    let input = r#"swir 1
        EntryPoint Fragment, @main, "main", @lights
        @Light = struct { f32, f32 }
        var @lights: Input array<@Light, 3> [Location 0]
        fn @main() {
          Return
        }"#;
    assert!(
        get_error_message("lower_clip_fs{planes=1,varyings=5}", input)
            .contains("location 5 is not free")
    );
    run_passes("lower_clip_fs{planes=1,varyings=6}", input);
}
