//! The passes that change descriptors. The expected bindings are those that spirv-opt 2026.4 assigns.

use crate::common::{format_entry_point, get_error_message, parse_source};
use shadewright::analysis::descriptors::DescriptorBinding;
use shadewright::testing::{Test, check, check_unchanged, expect};
use shadewright::{spirv, text};

const TYPES: &str = "@Image = TypeImage f32, 2D, 0, 0, 0, 1, Unknown
    @Sampler = TypeSampler
    @Combined = TypeSampledImage @Image
    @Buffer = struct { value: u32 [Offset 0] } [Block]\n";

fn make_fragment_shader(interface: &[&str], body: &str) -> String {
    let entry_point = format_entry_point("Fragment", interface);
    format!("{entry_point}ExecutionMode @main, OriginUpperLeft\n{TYPES}{body}")
}

/// Each descriptor after `passes` as `NAME=SET:BINDING`, sorted by name.
fn list_bindings(passes: &str, input: &str) -> String {
    let module = Test::new(passes, input).unverified().output();
    let format_binding = |var| {
        Some(format!(
            "{}={}",
            module.get_name(var)?,
            DescriptorBinding::from_variable(&module, var)?
        ))
    };
    let mut bindings: Vec<String> = module.iter_variables().filter_map(format_binding).collect();
    bindings.sort();
    bindings.join(" ")
}

#[track_caller]
fn assert_fails(passes: &str, input: &str, expected: &str) {
    let message = get_error_message(passes, input);
    assert!(message.contains(expected), "{message}");
}

fn make_nested_descriptors() -> String {
    make_fragment_shader(
        &[],
        "@Material = struct { maps: array<@Image, 2>, scale: f32, filter: @Sampler }
        @Buffers = struct { first: @Buffer, second: @Buffer }
        var @one: UniformConstant @Material [DescriptorSet 0, Binding 0]
        var @many: UniformConstant array<@Material, 2> [DescriptorSet 0, Binding 100]
        var @buffers: Uniform @Buffers [DescriptorSet 1, Binding 200]
        var @grid: UniformConstant array<array<@Combined, 3>, 2> [DescriptorSet 0, Binding 10]
        var @unsized: UniformConstant array<@Image> [DescriptorSet 2, Binding 0]
        fn @main() {
          %maps = DerefStruct @one, 0
          %map = DerefArray %maps, 1u
          %image = Load %map
          %materials = Load @many
          %filter = CompositeExtract %materials, 1, 2
          %second = DerefStruct @buffers, 1
          %member = DerefStruct %second, 0
          %value = Load %member
          %row = DerefArray @grid, 1u
          %element = DerefArray %row, 1u
          %combined = Load %element
          Return
        }",
    )
}

#[test]
fn split_elements_get_consecutive_bindings() {
    let input = make_nested_descriptors();
    assert_eq!(
        list_bindings("split_descriptors", &input),
        "buffers.second=1:201 grid[1][1]=0:14 many[1].filter=0:107 one.maps[1]=0:1 unsized=2:0"
    );
    assert_eq!(
        list_bindings("split_descriptors{structs=false}", &input),
        "buffers=1:200 grid[1][1]=0:14 many[1]=0:104 one=0:0 unsized=2:0"
    );
    assert_eq!(
        list_bindings("split_descriptors{arrays=false}", &input),
        "buffers.second=1:201 grid=0:10 many[1].filter=0:107 one.maps=0:0 unsized=2:0"
    );
}

#[test]
fn splitting_declares_every_element_that_an_entry_point_lists() {
    let input = make_fragment_shader(
        &["@buffers"],
        "var @buffers: Uniform array<@Buffer, 3> [DescriptorSet 0, Binding 4]
        fn @main() {
          Return
        }",
    );
    assert_eq!(
        list_bindings(
            "split_descriptors, remove_dead_variables{keep_interface}",
            &format!("spirv 1.4\n{input}")
        ),
        "buffers[0]=0:4 buffers[1]=0:5 buffers[2]=0:6"
    );
}

fn make_indexed_load(index: &str, binding: u32) -> String {
    format!(
        "{TYPES}var @buffers: Uniform array<@Buffer, 3> [DescriptorSet 0, Binding {binding}]
        fn @f(%index: u32) -> u32 {{
          %bounded = UMin %index, 2u
          %buffer = DerefArray @buffers, {index}
          %member = DerefStruct %buffer, 0
          %value = Load %member
          ReturnValue %value
        }}"
    )
}

#[test]
fn splitting_reports_unusable_indices() {
    assert_fails(
        "split_descriptors",
        &make_indexed_load("%bounded", 4),
        "`buffers` (set 0, binding 4): an index is not constant",
    );
    assert_fails(
        "split_descriptors",
        &make_indexed_load("3u", 4),
        "the index 3 is out of bounds",
    );
    assert_fails(
        "split_descriptors",
        &make_indexed_load("2u", u32::MAX),
        "exceeds 32 bits",
    );
}

#[test]
fn a_computed_index_becomes_a_switch() {
    check(
        "branch_on_descriptor_indices",
        &make_indexed_load("%bounded", 4),
        expect![[r#"
            @Image = TypeImage f32, 2D, 0, 0, 0, 1, Unknown
            @Sampler = TypeSampler
            @Combined = TypeSampledImage @Image
            @Buffer = struct {
              value: u32 [Offset 0],
            } [Block]

            var @buffers: Uniform array<@Buffer, 3> [DescriptorSet 0, Binding 4]

            fn @f(%index: u32) -> u32 {
            ^0:
              %bounded: u32 = UMin %index, 2u
              Switch %bounded, ^1, 0u ^2, 1u ^3, 2u ^4 merge ^5
            ^1:
              Branch ^5
            ^2:
              %buffer: ptr<Uniform, @Buffer> = DerefArray @buffers, 0u
              %member: ptr<Uniform, u32> = DerefStruct %buffer, 0
              %value: u32 = Load %member
              Branch ^5
            ^3:
              %buffer#2: ptr<Uniform, @Buffer> = DerefArray @buffers, 1u
              %member#2: ptr<Uniform, u32> = DerefStruct %buffer#2, 0
              %value#2: u32 = Load %member#2
              Branch ^5
            ^4:
              %buffer#3: ptr<Uniform, @Buffer> = DerefArray @buffers, 2u
              %member#3: ptr<Uniform, u32> = DerefStruct %buffer#3, 0
              %value#3: u32 = Load %member#3
              Branch ^5
            ^5:
              %0: u32 = Phi %value ^2, %value#2 ^3, %value#3 ^4, 0u ^1
              ReturnValue %0
            }
        "#]],
    );
    check_unchanged("branch_on_descriptor_indices", &make_indexed_load("1u", 4));
}

#[test]
fn every_computed_index_of_a_sample_becomes_constant() {
    for (sampler_index, sampler_count, switch_count) in [("%i", 2, 1), ("%j", 2, 3), ("%j", 1, 1)] {
        let input = format!("{TYPES}var @images: UniformConstant array<@Image, 2> [DescriptorSet 0, Binding 0]
            var @samplers: UniformConstant array<@Sampler, {sampler_count}> [DescriptorSet 1, Binding 0]
            fn @f(%i: u32, %j: u32, %uv: vec2<f32>) -> vec4<f32> {{
              %image_pointer = DerefArray @images, %i
              %sampler_pointer = DerefArray @samplers, {sampler_index}
              %image = Load %image_pointer
              %sampler = Load %sampler_pointer
              %combined: @Combined = SampledImage %image, %sampler
              %texel: vec4<f32> = ImageSampleImplicitLod %combined, %uv
              ReturnValue %texel
            }}");
        let output = Test::new("branch_on_descriptor_indices, split_descriptors", &input)
            .unverified()
            .output();
        assert_eq!(text::print(&output).matches("Switch").count(), switch_count);
    }
}

fn make_combined_samplers() -> String {
    make_fragment_shader(
        &[],
        "var @maps: UniformConstant array<@Combined, 2> [DescriptorSet 0, Binding 0]
        var @unused: UniformConstant @Combined [DescriptorSet 0, Binding 1]
        var @fetched: UniformConstant @Combined [DescriptorSet 0, Binding 1]
        var @buffer: Uniform @Buffer [DescriptorSet 0, Binding 2]
        var @distant: Uniform @Buffer [DescriptorSet 0, Binding 9]
        fn @sample(%map: ptr<UniformConstant, @Combined>) -> vec4<f32> {
          %combined = Load %map
          %texel: vec4<f32> = ImageSampleImplicitLod %combined, vec2<f32>(0.5)
          ReturnValue %texel
        }
        fn @main() {
          %map = DerefArray @maps, 1u
          %texel: vec4<f32> = FunctionCall @sample, %map
          %combined = Load @fetched
          %image: @Image = Image %combined
          %near = Load @buffer
          %far = Load @distant
          Return
        }",
    )
}

#[test]
fn combined_samplers_are_split_in_variables_arrays_and_parameters() {
    Test::new("split_image_samplers", &make_combined_samplers())
        .unverified()
        .gives(expect![[r#"
            EntryPoint Fragment, @main, "main"
            ExecutionMode @main, OriginUpperLeft

            @Image = TypeImage f32, 2D, 0, 0, 0, 1, Unknown
            @Sampler = TypeSampler
            @Combined = TypeSampledImage @Image
            @Buffer = struct {
              value: u32 [Offset 0],
            } [Block]

            var @buffer: Uniform @Buffer [DescriptorSet 0, Binding 2]
            var @distant: Uniform @Buffer [DescriptorSet 0, Binding 9]
            var @maps_image: UniformConstant array<@Image, 2> [DescriptorSet 0, Binding 0]
            var @maps_sampler: UniformConstant array<@Sampler, 2> [DescriptorSet 0, Binding 0]
            var @unused_image: UniformConstant @Image [DescriptorSet 0, Binding 1]
            var @unused_sampler: UniformConstant @Sampler [DescriptorSet 0, Binding 1]
            var @fetched_image: UniformConstant @Image [DescriptorSet 0, Binding 1]
            var @fetched_sampler: UniformConstant @Sampler [DescriptorSet 0, Binding 1]

            fn @sample(%map_image: ptr<UniformConstant, @Image>, %map_sampler: ptr<UniformConstant, @Sampler>) -> vec4<f32> {
              %combined: @Image = Load %map_image
              %combined#2: @Sampler = Load %map_sampler
              %0: @Combined = SampledImage %combined, %combined#2
              %texel: vec4<f32> = ImageSampleImplicitLod %0, vec2<f32>(0.5)
              ReturnValue %texel
            }

            fn @main() {
              %map: ptr<UniformConstant, @Image> = DerefArray @maps_image, 1u
              %map#2: ptr<UniformConstant, @Sampler> = DerefArray @maps_sampler, 1u
              %texel: vec4<f32> = FunctionCall @sample, %map, %map#2
              %combined: @Image = Load @fetched_image
              %combined#2: @Sampler = Load @fetched_sampler
              %0: @Combined = SampledImage %combined, %combined#2
              %image: @Image = Image %0
              %near: @Buffer = Load @buffer
              %far: @Buffer = Load @distant
              Return
            }
        "#]]);
}

#[test]
fn conflicts_increment_the_bindings_of_samplers_and_later_descriptors() {
    assert_eq!(
        list_bindings(
            "split_image_samplers, resolve_binding_conflicts",
            &make_combined_samplers()
        ),
        "buffer=0:4 distant=0:9 fetched_image=0:2 fetched_sampler=0:3 maps_image=0:0 maps_sampler=0:1 \
         unused_image=0:1 unused_sampler=0:1"
    );
}

#[test]
fn conflicts_propagate_through_shared_descriptors() {
    let mut input =
        format!("{TYPES}var @a: UniformConstant @Sampler [DescriptorSet 0, Binding 0]\n");
    for (name, binding) in [("b", 0), ("c", 1), ("d", 2), ("e", 1)] {
        input +=
            &format!("var @{name}: UniformConstant @Image [DescriptorSet 0, Binding {binding}]\n");
    }
    for (first, second) in [("c", "d"), ("a", "c"), ("a", "b"), ("b", "e")] {
        let name = format!("{first}{second}");
        input = format!(
            "EntryPoint Vertex, @{name}, \"{name}\"\n{input}fn @{name}() {{\n%0 = Load @{first}\n%1 = Load @{second}\nReturn\n}}\n"
        );
    }
    assert_eq!(
        list_bindings("resolve_binding_conflicts", &input),
        "a=0:1 b=0:0 c=0:2 d=0:3 e=0:1"
    );
}

#[test]
fn the_lower_input_id_keeps_its_binding() {
    let input = make_fragment_shader(
        &[],
        "var @first: UniformConstant @Image [DescriptorSet 0, Binding 0]
        var @second: UniformConstant @Image [DescriptorSet 0, Binding 0]
        fn @main() {
          %0 = Load @first
          %1 = Load @second
          Return
        }",
    );
    let mut words = spirv::write(&parse_source(&input)).unwrap();
    let module = spirv::read(&words).unwrap();
    let first_id = module
        .get_input_id(module.iter_variables().next().unwrap())
        .unwrap();
    // Renumber the first variable, in its name, decorations, declaration and load, to the highest id.
    let mut start = 5;
    while start < words.len() {
        let id_offset = match words[start] & 0xffff {
            5 | 71 => 1,
            59 => 2,
            61 => 3,
            _ => 0,
        };
        if words[start + id_offset] == first_id {
            words[start + id_offset] = words[3];
        }
        start += (words[start] >> 16) as usize;
    }
    words[3] += 1;
    let output = Test::of_module("resolve_binding_conflicts", spirv::read(&words).unwrap())
        .unverified()
        .output();
    let bindings = output
        .iter_variables()
        .filter_map(|var| DescriptorBinding::from_variable(&output, var));
    assert_eq!(
        bindings
            .map(|descriptor| descriptor.binding)
            .collect::<Vec<_>>(),
        [1, 0]
    );
}

fn make_separate_samplers() -> String {
    make_fragment_shader(
        &[],
        "var @image: UniformConstant @Image [DescriptorSet 0, Binding 0]
        var @paired: UniformConstant @Sampler [DescriptorSet 0, Binding 0]
        var @other: UniformConstant @Sampler [DescriptorSet 1, Binding 1]
        fn @main() {
          %0 = Load @image
          %1 = Load @paired
          %2: @Combined = SampledImage %0, %1
          %3: vec4<f32> = ImageSampleImplicitLod %2, vec2<f32>(0.5)
          %4 = Load @other
          %5: @Combined = SampledImage %0, %4
          %6: vec4<f32> = ImageSampleImplicitLod %5, vec2<f32>(0.5)
          Return
        }",
    )
}

#[test]
fn an_image_is_combined_with_the_sampler_at_its_binding() {
    let input = make_separate_samplers();
    Test::new("combine_image_samplers{bindings=0:0 7:7}", &input)
        .unverified()
        .gives(expect![[r#"
            EntryPoint Fragment, @main, "main"
            ExecutionMode @main, OriginUpperLeft

            @Image = TypeImage f32, 2D, 0, 0, 0, 1, Unknown
            @Sampler = TypeSampler
            @Combined = TypeSampledImage @Image
            @Buffer = struct {
              value: u32 [Offset 0],
            } [Block]

            var @image: UniformConstant @Combined [DescriptorSet 0, Binding 0]
            var @other: UniformConstant @Sampler [DescriptorSet 1, Binding 1]

            fn @main() {
              %0: @Combined = Load @image
              %1: vec4<f32> = ImageSampleImplicitLod %0, vec2<f32>(0.5)
              %2: @Sampler = Load @other
              %3: @Image = Image %0
              %4: @Combined = SampledImage %3, %2
              %5: vec4<f32> = ImageSampleImplicitLod %4, vec2<f32>(0.5)
              Return
            }
        "#]]);
    assert_fails(
        "combine_image_samplers{bindings=1:1}",
        &input,
        "`other` (set 1, binding 1) has no image",
    );
}

#[test]
fn only_the_named_set_is_switched() {
    assert_eq!(
        list_bindings(
            "switch_descriptor_set{from=0, to=3}",
            &make_separate_samplers()
        ),
        "image=3:0 other=1:1 paired=3:0"
    );
}
