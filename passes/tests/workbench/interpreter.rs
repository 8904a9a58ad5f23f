use crate::{build_kernel_source, parse};
use shadewright::interpret::{
    self, AbortReason, Inputs, Number, Outcome, Start, UndefinedBehavior,
};
use shadewright::ops::Op;
use shadewright::testing::expect;

fn run_source(source: &str, explicit_inputs: &[(&str, &[Number])]) -> Outcome {
    let module = parse(source);
    let mut inputs = Inputs::from_seed(0);
    inputs.step_limit = 10_000;
    inputs.subgroup_size = 1;
    explicit_inputs
        .iter()
        .for_each(|(io_address, numbers)| inputs.set(io_address.parse().unwrap(), numbers));
    interpret::run(&module, Start::find_all(&module)[0], &inputs)
}

#[test]
fn phis_read_their_sources_before_any_is_written() {
    let fibonacci = "fn @f(%n: u32) -> u32 {
        ^entry:
          Branch ^loop
        ^loop:
          %i: u32 = Phi 1u ^entry, %next ^loop
          %a: u32 = Phi 1u ^entry, %sum ^loop
          %b: u32 = Phi 0u ^entry, %a ^loop
          %sum = IAdd %a, %b
          %next = IAdd %i, 1u
          %again = ULessThan %i, %n
          BranchConditional %again, ^loop, ^done merge ^done continue ^loop
        ^done:
          ReturnValue %a
        }";
    assert_eq!(
        run_source(fibonacci, &[("arg0", &[Number::Int(10)])]).to_string(),
        "result[0] = 55\n"
    );
    assert_eq!(
        run_source(fibonacci, &[("arg0", &[Number::Int(1 << 20)])]).abort_reason,
        Some(AbortReason::StepLimit)
    );
}

#[test]
fn a_barrier_orders_all_writes_before_any_read() {
    let reverse = build_kernel_source(
        "var @shared: Workgroup array<u32, 4>",
        "%slot = DerefArray @shared, %id
         %value = Load %invocation_word
         Store %slot, %value
         ControlBarrier 2u, 2u, 264u
         %reversed = ISub 3u, %id
         %other = DerefArray @shared, %reversed
         %other_word = Load %other
         Store %invocation_word, %other_word",
    );
    let explicit_inputs = [10, 20, 30, 40].map(Number::Int);
    assert_eq!(
        run_source(&reverse, &[("buffer0.0", &explicit_inputs)]).to_string(),
        "buffer0.0[0] = 40, 30, 20, 10\n"
    );
    let racy = reverse.replace("ControlBarrier 2u, 2u, 264u", "");
    assert_eq!(
        run_source(&racy, &[("buffer0.0", &explicit_inputs)]).to_string(),
        "buffer0.0[0] = undefined, undefined, 20, 10\n"
    );
}

#[test]
fn atomics_are_sequential_and_supplied_bytes_determine_the_runtime_array_length() {
    let source = build_kernel_source(
        "",
        "%length: u32 = ArrayLength @buffer, 0
         %counter = DerefArray %words, 4u
         %ticket = AtomicIAdd %counter, 1u, 0u, %length
         Store %invocation_word, %ticket",
    );
    assert_eq!(
        run_source(&source, &[("buffer0.0", &[Number::Int(0); 5])]).to_string(),
        "buffer0.0[0] = 0, 5, 10, 15, 20\n"
    );
}

#[test]
fn a_row_major_matrix_is_read_by_its_layout() {
    let source = "@Block = struct { mat2x2<f32> [Offset 0, RowMajor, MatrixStride 16] } [Block]
        var @block: Uniform @Block [DescriptorSet 0, Binding 0]
        fn @f() -> mat2x2<f32> {
          %member = DerefStruct @block, 0
          %matrix = Load %member
          ReturnValue %matrix
        }";
    let words = [1.0, 2.0, 0.0, 0.0, 3.0, 4.0].map(Number::Float);
    assert_eq!(
        run_source(source, &[("buffer0.0", &words)]).to_string(),
        "result[0] = 1.0, 3.0, 2.0, 4.0\n"
    );
}

#[test]
fn each_component_is_defined_or_undefined() {
    let source = "fn @f() -> vec3<u32> {
          %quotient = UDiv vec3<u32>(6), vec3<u32>(2, 0, 0)
          %masked = BitwiseAnd %quotient, vec3<u32>(7, 7, 0)
          ReturnValue %masked
        }";
    assert_eq!(
        run_source(source, &[]).to_string(),
        "result[0] = 3, undefined, 0\n"
    );
}

#[test]
fn undefined_behaviour_is_recorded() {
    let source = "fn @f(%index: u32) {
          var %array: array<u32, 2>
          %element = DerefArray %array, %index
          Store %element, 1u
          Return
        }";
    assert_eq!(
        run_source(source, &[("arg0", &[Number::Int(1)])]).undefined_behavior,
        None
    );
    assert_eq!(
        run_source(source, &[("arg0", &[Number::Int(2)])]).undefined_behavior,
        Some(UndefinedBehavior::WriteOutOfBounds)
    );
}

#[test]
fn a_geometry_shader_emits_its_vertices_in_order() {
    let source = r#"Capability Geometry
        EntryPoint Geometry, @main, "main", @out
        var @out: Output f32 [Location 2]
        fn @main() {
          Store @out, 1.5
          EmitVertex
          EmitVertex
          EndPrimitive
          Return
        }"#;
    expect![[r#"
        EmitVertex
          location2[0] = 1.5
        EmitVertex
          location2[0] = undefined
        EndPrimitive
    "#]]
    .assert_eq(&run_source(source, &[]).to_string());
}

#[test]
fn a_discarded_fragment_has_no_outputs() {
    let source = r#"EntryPoint Fragment, @main, "main", @alpha, @out
        var @alpha: Input f32 [Location 0]
        var @out: Output f32 [Location 0]
        fn @main() {
        ^entry:
          %alpha = Load @alpha
          Store @out, %alpha
          %is_transparent = FOrdLessThan %alpha, 0.5
          BranchConditional %is_transparent, ^discard, ^keep merge ^keep
        ^discard:
          Kill
        ^keep:
          Return
        }"#;
    assert_eq!(
        run_source(source, &[("location0", &[Number::Float(0.75)])]).to_string(),
        "location0[0] = 0.75\n"
    );
    let discarded = run_source(source, &[("location0", &[Number::Float(0.25)])]);
    assert_eq!(
        (discarded.effects(), discarded.results()),
        (&[Op::Kill][..], &[][..])
    );
}

#[test]
fn an_undefined_element_propagates_to_only_the_components_that_use_it() {
    let evaluate_expression = |ty: &str, expression: &str| {
        let source = format!(
            "fn @f() -> {ty} {{
               %whole = CopyObject mat2x2<f32>(vec2<f32>(1.0, 2.0), vec2<f32>(3.0, 4.0))
               %m = CompositeInsert undef<f32>, %whole, 1, 0
               %v = CompositeExtract %m, 1
               %result: {ty} = {expression}
               ReturnValue %result
             }}"
        );
        run_source(&source, &[])
            .to_string()
            .replace("undefined", "?")
            .replace("result[0] = ", "")
    };
    assert_eq!(
        evaluate_expression("vec2<f32>", "MatrixTimesVector %m, vec2<f32>(1.0)"),
        "?, 6.0\n"
    );
    assert_eq!(
        evaluate_expression("vec2<f32>", "MatrixTimesVector %whole, %v"),
        "?, ?\n"
    );
    assert_eq!(
        evaluate_expression("vec2<f32>", "VectorTimesMatrix vec2<f32>(1.0), %m"),
        "3.0, ?\n"
    );
    assert_eq!(
        evaluate_expression("mat2x2<f32>", "Transpose %m"),
        "1.0, ?, 2.0, 4.0\n"
    );
    assert_eq!(
        evaluate_expression("mat2x2<f32>", "MatrixTimesMatrix %m, %whole"),
        "?, 10.0, ?, 22.0\n"
    );
    assert_eq!(
        evaluate_expression("mat2x2<f32>", "MatrixTimesMatrix %whole, %m"),
        "7.0, 10.0, ?, ?\n"
    );
    assert_eq!(
        evaluate_expression("mat2x2<f32>", "OuterProduct vec2<f32>(1.0), %v"),
        "?, ?, 4.0, 4.0\n"
    );
    assert_eq!(
        evaluate_expression("vec4<u16>", "Bitcast %v"),
        "?, ?, 0, 16512\n"
    );
}
