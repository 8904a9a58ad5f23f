//! The varyings that linking must preserve.

use super::{build_stage, format_linked};
use shadewright::testing::expect;

#[test]
fn keeps_captured_and_invariant_outputs_and_one_sample_input() {
    expect![[r#"
        EntryPoint Vertex, @main, "main", @captured, @invariant, @sampled
        var @captured: Output f32 [Location 1, XfbBuffer 0, XfbStride 4, Offset 0]
        var @invariant: Output f32 [Location 2, Invariant]
        var @sampled: Output f32 [Location 3]
        fn @main() {
          Store @captured, 2.0
          Store @invariant, 3.0
          Store @sampled, 4.0
          Return
        }
        EntryPoint Fragment, @main, "main", @sampled, @color
        var @sampled: Input f32 [Location 3, Sample]
        var @color: Output f32 [Location 0]
        fn @main() {
          %0: f32 = Load @sampled
          Store @color, %0
          Return
        }
    "#]]
    .assert_eq(&format_linked(vec![
        build_stage(
            "Vertex",
            "ExecutionMode @main, Xfb
             var @dead: Output f32 [Location 0, XfbBuffer 0, XfbStride 4]
             var @captured: Output f32 [Location 1, XfbBuffer 0, XfbStride 4, Offset 0]
             var @invariant: Output f32 [Location 2, Invariant]
             var @sampled: Output f32 [Location 3]",
            "Store @dead, 1.0\nStore @captured, 2.0\nStore @invariant, 3.0\nStore @sampled, 4.0",
        ),
        build_stage(
            "Fragment",
            "var @sampled: Input f32 [Location 3, Sample]\nvar @color: Output f32 [Location 0]",
            "CopyMemory @color, @sampled",
        ),
    ]));
}

#[test]
fn keeps_an_output_that_another_invocation_reads() {
    expect![[r#"
        EntryPoint TessellationControl, @main, "main", @id, @shared, @patch
        var @id: Input u32 [BuiltIn InvocationId]
        var @shared: Output array<u32, 3> [Location 0]
        var @patch: Output u32 [Location 1, Patch]
        fn @main() {
          %id: u32 = Load @id
          %0: ptr<Output, u32> = DerefArray @shared, %id
          Store %0, %id
          ControlBarrier 2u, 4u, 0u
          %1: ptr<Output, u32> = DerefArray @shared, 1u
          %2: u32 = Load %1
          Store @patch, %2
          Return
        }
        EntryPoint TessellationEvaluation, @main, "main", @out, @patch
        var @out: Output u32 [Location 7]
        var @patch: Input u32 [Location 1, Patch]
        fn @main() {
          %0: u32 = Load @patch
          Store @out, %0
          Return
        }
    "#]].assert_eq(&format_linked(vec![
        build_stage(
            "TessellationControl",
            "var @id: Input u32 [BuiltIn InvocationId]
             var @shared: Output array<u32, 3> [Location 0]
             var @patch: Output u32 [Location 4, Patch]",
            "%id = Load @id
             %own = DerefArray @shared, %id
             Store %own, %id
             ControlBarrier 2u, 4u, 0u
             %other = DerefArray @shared, 1u
             CopyMemory @patch, %other",
        ),
        build_stage(
            "TessellationEvaluation",
            "var @shared: Input array<u32, 3> [Location 0]\nvar @patch: Input u32 [Location 4, Patch]\nvar @out: Output u32 [Location 7]",
            "CopyMemory @out, @patch",
        ),
    ]));
}

#[test]
fn keeps_the_locations_at_and_after_an_array_of_unknown_length() {
    let declare_varyings = |class| {
        format!(
            "@count: u32 = SpecConstant 2 [SpecId 0]\nvar @dead: {class} f32 [Location 0]\nvar @table: {class} array<f32, @count> [Location 1]\n"
        )
    };
    expect![[r#"
        EntryPoint Vertex, @main, "main", @table
        @count: u32 = SpecConstant 2 [SpecId 0]
        var @table: Output array<f32, @count> [Location 1]
        fn @main() {
          %element: ptr<Output, f32> = DerefArray @table, 1u
          Store %element, 2.0
          Return
        }
        EntryPoint Fragment, @main, "main", @table, @color
        @count: u32 = SpecConstant 2 [SpecId 0]
        var @table: Input array<f32, @count> [Location 1]
        var @color: Output f32 [Location 0]
        fn @main() {
          %element: ptr<Input, f32> = DerefArray @table, 1u
          %0: f32 = Load %element
          Store @color, %0
          Return
        }
    "#]]
    .assert_eq(&format_linked(vec![
        build_stage(
            "Vertex",
            &declare_varyings("Output"),
            "Store @dead, 1.0\n%element = DerefArray @table, 1u\nStore %element, 2.0",
        ),
        build_stage(
            "Fragment",
            &(declare_varyings("Input") + "var @color: Output f32 [Location 0]"),
            "%element = DerefArray @table, 1u\nCopyMemory @color, %element",
        ),
    ]));
}
