//! The passes that remove members, duplicates and unused elements of the stage interface.

use shadewright::passes::*;
use shadewright::testing::{Test, check, check_unchanged, expect};

#[test]
fn removes_dead_members_but_not_from_storage_buffers() {
    let input = "spirv 1.3
        @Settings = struct { unused: u32 [Offset 0], scale: u32 [Offset 4], tail: u32 [Offset 8] } [Block]
        @Results = struct { unused: u32 [Offset 0], sum: u32 [Offset 4] } [Block]
        @Pair = struct { dead: u32, live: u32 }
        var @settings: Uniform @Settings [DescriptorSet 0, Binding 0]
        var @results: StorageBuffer @Results [DescriptorSet 0, Binding 1]
        fn @f(%flag: bool) {
          %scale_pointer = DerefStruct @settings, 1
          %scale = Load %scale_pointer
          %pair: @Pair = CompositeConstruct 7u, %scale
          %changed = CompositeInsert 9u, %pair, 0
          %updated = CompositeInsert %scale, @Pair(1u, 2u), 1
          %first = CompositeExtract %changed, 1
          %second = CompositeExtract %updated, 1
          %sum = IAdd %first, %second
          %sum_pointer = DerefStruct @results, 1
          Store %sum_pointer, %sum
          Return
        }";
    check(
        &remove_dead_members,
        input,
        expect![[r#"
        @Settings = struct {
          scale: u32 [Offset 4],
        } [Block]
        @Results = struct {
          unused: u32 [Offset 0],
          sum: u32 [Offset 4],
        } [Block]
        @Pair = struct {
          live: u32,
        }

        var @settings: Uniform @Settings [DescriptorSet 0, Binding 0]
        var @results: StorageBuffer @Results [DescriptorSet 0, Binding 1]

        fn @f(%flag: bool) {
          %scale_pointer: ptr<Uniform, u32> = DerefStruct @settings, 0
          %scale: u32 = Load %scale_pointer
          %pair: @Pair = CompositeConstruct %scale
          %updated: @Pair = CompositeInsert %scale, @Pair(2u), 0
          %first: u32 = CompositeExtract %pair, 0
          %second: u32 = CompositeExtract %updated, 0
          %sum: u32 = IAdd %first, %second
          %sum_pointer: ptr<StorageBuffer, u32> = DerefStruct @results, 1
          Store %sum_pointer, %sum
          Return
        }
    "#]],
    );
}

#[test]
fn keeps_the_members_that_an_instruction_defines() {
    check_unchanged(
        &remove_dead_members,
        "@Sum = struct { low: u32, carry: u32 }
        fn @f(%x: u32) -> u32 {
          %sum: @Sum = IAddCarry %x, %x
          %carry = CompositeExtract %sum, 1
          ReturnValue %carry
        }",
    );
}

#[test]
fn merges_types_with_equal_decorations() {
    let input = "spirv 1.4
        Capability Shader
        Capability Shader
        Extension \"SPV_KHR_multiview\"
        Extension \"SPV_KHR_multiview\"
        @First = struct { x: u32 }
        @Second = struct { y: u32 }
        @LaidOut = struct { z: u32 [Offset 0] }
        var @list: Private array<@Second, 2> = null<array<@Second, 2>> [RelaxedPrecision, RelaxedPrecision]
        fn @f(%first: @First) -> @LaidOut {
          %second: @Second = CopyLogical %first
          %element = DerefArray @list, 1u
          Store %element, %second
          %result: @LaidOut = CopyLogical %second
          ReturnValue %result
        }";
    Test::new(&remove_duplicates, input)
        .unverified()
        .gives(expect![[r#"
            Extension "SPV_KHR_multiview"

            @First = struct {
              x: u32,
            }
            @LaidOut = struct {
              z: u32 [Offset 0],
            }

            var @list: Private array<@First, 2> = null<array<@First, 2>> [RelaxedPrecision]

            fn @f(%first: @First) -> @LaidOut {
              %element: ptr<Private, @First> = DerefArray @list, 1u
              Store %element, %first
              %result: @LaidOut = CopyLogical %first
              ReturnValue %result
            }
        "#]]);
}

fn make_array_reader(stage: &str, index: &str) -> String {
    format!(
        "EntryPoint {stage}, @main, \"main\", @weights, @unused, @index, @result
        var @weights: Input array<f32, 4> [Location 0]
        var @unused: Input array<f32, 2> [Location 4]
        var @index: Input u32 [Location 6]
        var @result: Output f32 [Location 0]
        fn @main() {{
          %index = Load @index
          %element = DerefArray @weights, {index}
          %weight = Load %element
          Store @result, %weight
          Return
        }}"
    )
}

#[test]
fn shrinks_only_vertex_inputs_with_constant_indices() {
    let print_output = |input: String| {
        shadewright::text::print(
            &Test::new(&shrink_vertex_inputs, &input)
                .unverified()
                .output(),
        )
    };
    let constant = print_output(make_array_reader("Vertex", "1u"));
    assert!(
        constant.contains("@weights: Input array<f32, 2>")
            && constant.contains("@unused: Input array<f32, 1>"),
        "{constant}"
    );
    assert!(
        print_output(make_array_reader("Vertex", "%index"))
            .contains("@weights: Input array<f32, 4>")
    );
    Test::new(&shrink_vertex_inputs, &make_array_reader("Fragment", "1u"))
        .unverified()
        .changes_nothing();
}

#[test]
fn each_entry_point_lists_only_the_variables_of_its_call_tree() {
    let input = "EntryPoint Vertex, @caller, \"caller\", @used, @unused
        EntryPoint Vertex, @empty, \"empty\", @used
        var @used: Input f32 [Location 0]
        var @unused: Output f32 [Location 0]
        fn @callee() {
          %value = Load @used
          Return
        }
        fn @caller() {
          FunctionCall @callee
          Return
        }
        fn @empty() {
          Return
        }";
    Test::new(&remove_unused_interface_variables, input)
        .unverified()
        .gives(expect![[r#"
            EntryPoint Vertex, @caller, "caller", @used
            EntryPoint Vertex, @empty, "empty"

            var @used: Input f32 [Location 0]

            fn @callee() {
              %value: f32 = Load @used
              Return
            }

            fn @caller() {
              FunctionCall @callee
              Return
            }

            fn @empty() {
              Return
            }
        "#]]);
}

#[test]
fn volatile_built_ins_depend_on_stage_version_and_memory_model() {
    let cases = [
        (
            "1.5",
            "GLSL450",
            "RayGenerationKHR",
            "u32 [BuiltIn SubgroupSize]",
            Some("BuiltIn SubgroupSize, Volatile"),
        ),
        (
            "1.5",
            "Vulkan",
            "MissKHR",
            "u32 [BuiltIn SubgroupSize]",
            Some("Load @input, Volatile"),
        ),
        (
            "1.5",
            "GLSL450",
            "Vertex",
            "u32 [BuiltIn SubgroupSize]",
            None,
        ),
        (
            "1.5",
            "GLSL450",
            "Fragment",
            "bool [BuiltIn HelperInvocation]",
            None,
        ),
        (
            "1.6",
            "GLSL450",
            "Fragment",
            "bool [BuiltIn HelperInvocation]",
            Some("HelperInvocation, Volatile"),
        ),
    ];
    for (version, memory_model, stage, declaration, expected) in cases {
        let input = format!(
            "spirv {version}
            MemoryModel Logical, {memory_model}
            EntryPoint {stage}, @main, \"main\", @input
            var @input: Input {declaration}
            fn @main() {{
              %value = Load @input
              Return
            }}"
        );
        let output = shadewright::text::print(
            &Test::new(&mark_volatile_built_ins, &input)
                .unverified()
                .output(),
        );
        assert_eq!(
            output.matches("Volatile").count(),
            usize::from(expected.is_some()),
            "{output}"
        );
        assert!(
            expected.is_none_or(|text| output.contains(text)),
            "{output}"
        );
    }
}

#[test]
fn an_element_argument_is_copied_in_and_out() {
    let input = "fn @increment(%pointer: ptr<Function, u32>) {
          %old = Load %pointer
          %new = IAdd %old, 1u
          Store %pointer, %new
          Return
        }
        fn @f() -> u32 {
          var %pair: vec2<u32> = vec2<u32>(3, 4)
          %element = DerefArray %pair, 1u
          FunctionCall @increment, %element
          %result = Load %element
          ReturnValue %result
        }";
    check(
        &copy_element_arguments,
        input,
        expect![[r#"
        fn @increment(%pointer: ptr<Function, u32>) {
          %old: u32 = Load %pointer
          %new: u32 = IAdd %old, 1u
          Store %pointer, %new
          Return
        }

        fn @f() -> u32 {
          var %0: u32
          var %pair: vec2<u32> = vec2<u32>(3, 4)
          %element: ptr<Function, u32> = DerefArray %pair, 1u
          %1: u32 = Load %element
          Store %0, %1
          FunctionCall @increment, %0
          %2: u32 = Load %0
          Store %element, %2
          %result: u32 = Load %element
          ReturnValue %result
        }
    "#]],
    );
}

#[test]
fn variables_above_the_limit_are_not_split() {
    let input = "fn @f(%x: u32) {
          var %list: array<u32, 3>
          %element = DerefArray %list, 1u
          Store %element, %x
          Return
        }";
    check_unchanged("split_small_vars{limit=2}", input);
    check(
        "split_small_vars{limit=3}",
        input,
        expect![[r#"
        fn @f(%x: u32) {
          var %list: u32
          Store %list, %x
          Return
        }
    "#]],
    );
}
