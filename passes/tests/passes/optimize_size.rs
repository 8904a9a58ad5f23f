//! What `-Os` does to save code where `-O`, or a pass with its defaults, does not.

use shadewright::passes::inline_small;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::testing::Test;
use shadewright::text;

fn print_output(passes: Pipeline, source: &str) -> String {
    text::print(&Test::new(passes, source).output())
}

#[test]
fn forms_a_matrix_product_although_its_columns_stay_live() {
    let source = "fn @f(%a: vec4<f32>, %weights: vec3<f32>) -> vec4<f32> {
        %x = CompositeExtract %weights, 0
        %y = CompositeExtract %weights, 1
        %z = CompositeExtract %weights, 2
        %ax = VectorTimesScalar %a, %x
        %b = Sin %a
        %by = VectorTimesScalar %b, %y
        %partial = FAdd %ax, %by
        %c = Cos %a
        %cz = VectorTimesScalar %c, %z
        %sum = FAdd %partial, %cz
        ReturnValue %sum
    }";
    let source = format!("{source}\n{}", format_main("vec4<f32>", "vec3<f32>"));
    assert!(print_output(OPTIMIZE_SIZE, &source).contains("MatrixTimesVector"));
    assert!(!print_output(OPTIMIZE, &source).contains("MatrixTimesVector"));
}

/// An entry point that calls `@f` with two inputs, and stores a result of the first one's type.
fn format_main(first_type: &str, second_type: &str) -> String {
    format!(
        r#"EntryPoint Vertex, @main, "main"
        var @first: Input {first_type} [Location 0]
        var @second: Input {second_type} [Location 1]
        var @result: Output {first_type} [Location 0]
        fn @main() {{
          %first = Load @first
          %second = Load @second
          %result = FunctionCall @f, %first, %second
          Store @result, %result
          Return
        }}"#
    )
}

#[test]
fn promotes_a_large_array_that_needs_a_phi() {
    let function = "fn @f(%x: u32, %y: u32) -> u32 {
        ^entry:
          var %array: array<u32, 100>
          %element = DerefArray %array, 7u
          Store %array, null<array<u32, 100>>
          %is_less = ULessThan %x, %y
          BranchConditional %is_less, ^then, ^merge merge ^merge
        ^then:
          Store %element, %x
          Branch ^merge
        ^merge:
          %whole = Load %array
          Store @copy, %whole
          ReturnValue %y
        }
        var @copy: Output array<u32, 100> [Location 1]";
    let source = format!("{function}\n{}", format_main("u32", "u32"));
    assert!(!print_output(OPTIMIZE_SIZE, &source).contains("var %array"));
    assert!(print_output(OPTIMIZE, &source).contains("var %array"));
}

#[test]
fn a_call_that_folds_to_a_constant_does_not_prevent_inlining() {
    let format_source = |argument: &str| {
        format!(
            "fn @curve(%x: f32) -> f32 {{
              %a = FMul %x, %x
              %b = FAdd %a, 2.0
              %c = FMul %b, %x
              %d = FAdd %c, 3.0
              %e = FMul %d, %x
              %g = FAdd %e, 4.0
              %h = FMul %g, %x
              %i = FAdd %h, 5.0
              ReturnValue %i
            }}
            fn @f(%x: f32, %y: f32) -> f32 {{
              %color = FunctionCall @curve, %x
              %white = FunctionCall @curve, {argument}
              %ratio = FDiv %color, %white
              ReturnValue %ratio
            }}
            {}",
            format_main("f32", "f32")
        )
    };
    let keeps_call = |argument| {
        print_output(pipeline![inline_small], &format_source(argument))
            .contains("FunctionCall @curve")
    };
    assert!(!keeps_call("11.0"));
    assert!(keeps_call("%y"));
}

#[test]
fn merges_only_the_structs_that_reflection_cannot_find() {
    let count_structs = |passes, class: &str| {
        let source = format!(
            "@Row = array<u32, 2> [ArrayStride 4]
            @Position = struct {{ row: @Row [Offset 0] }}
            @Velocity = struct {{ row: @Row [Offset 0] }}
            var @position: {class} @Position
            var @velocity: {class} @Velocity"
        );
        let output = Test::new(passes, &source).unverified().output();
        let mut types: Vec<Type> = output
            .iter_variables()
            .filter_map(|var| output.get_value_type(var))
            .collect();
        types.dedup();
        types.len()
    };
    assert_eq!(count_structs("remove_duplicates", "Uniform"), 1);
    assert_eq!(
        count_structs("remove_duplicates{keep_reflection}", "Uniform"),
        2
    );
    assert_eq!(
        count_structs("remove_duplicates{keep_reflection}", "Private"),
        1
    );
}
