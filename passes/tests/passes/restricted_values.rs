//! Values that SPIR-V forbids in phis, local variables and access chains, or that cannot be loaded
//! a second time.

use crate::common::round_trip;
use shadewright::passes::{inline, merge_returns, merge_stores, outputs_to_locals};
use shadewright::pipelines::{LEGALIZE_HLSL, OPTIMIZE};
use shadewright::prelude::*;
use shadewright::testing::{Test, check_unchanged};

const HEADER: &str = "spirv 1.3
    Capability Shader
    Capability StorageBuffer16BitAccess
    Capability VariablePointers
    EntryPoint GLCompute, @main, \"main\"
    ExecutionMode @main, LocalSize 1 1 1
    @Data = struct { f16 [Offset 0], f16 [Offset 2], u32 [Offset 4], u32 [Offset 8], f32 [Offset 12] } [Block]
    @Image = TypeImage u32, 2D, 0, 0, 0, 1, Unknown
    var @data: StorageBuffer @Data [DescriptorSet 0, Binding 0]
    var @one: UniformConstant @Image [DescriptorSet 0, Binding 1]
    var @other: UniformConstant @Image [DescriptorSet 0, Binding 2]
    var @slot: Private ptr<StorageBuffer, u32>";

/// A function with a short loop that has two exits, and a return before them if `has_early_return` is set.
fn build_loop_with_exits(has_early_return: bool, hint: &str, inside: &str, after: &str) -> String {
    let early = if has_early_return {
        "Return"
    } else {
        "Branch ^work"
    };
    format!(
        "{HEADER}
         fn @f() {{
         ^entry:
           %half = DerefStruct @data, 0
           %copy = DerefStruct @data, 1
           %word = DerefStruct @data, 2
           %spare = DerefStruct @data, 3
           Store @slot, %word
           Branch ^head
         ^head:
           %i = Phi 0u ^entry, %next ^latch
           Branch ^body merge ^after continue ^latch {hint}
         ^body:
           %limit = Load %word
           %is_early = IEqual %limit, 77u
           BranchConditional %is_early, ^early, ^work merge ^work
         ^early:
           {early}
         ^work:
           %float: f32 = ConvertUToF %i
           {inside}
           %is_over = ULessThan %limit, %i
           BranchConditional %is_over, ^after, ^latch
         ^latch:
           %next = IAdd %i, 1u
           %again = ULessThan %next, 3u
           BranchConditional %again, ^head, ^after
         ^after:
           {after}
           Return
         }}
         fn @main() {{
           FunctionCall @f
           Return
         }}"
    )
}

#[test]
fn a_storage_only_half_is_live_out_of_a_loop_without_a_phi() {
    let converted = "%value: f16 = FConvert %float\nStore %half, %value";
    let loaded = "%value = Load %half\n%new: f16 = FConvert %float\nStore %half, %new";
    for (has_early_return, hint) in [(false, "Unroll"), (true, "DontUnroll"), (true, "Unroll")] {
        for inside in [converted, loaded] {
            let module = Test::new(
                OPTIMIZE,
                &build_loop_with_exits(has_early_return, hint, inside, "Store %copy, %value"),
            )
            .output();
            let ir = module.get_view(module.iter_functions().next().unwrap());
            let is_half = |ty| module.get_type_kind(ty) == TypeKind::Float { bits: 16 };
            let stores_half = |instr| match ir.get_op(instr) {
                Op::Phi => is_half(ir.get_type(instr)),
                op => op == Op::DerefVar && ir.get_pointee_type(instr).is_some_and(is_half),
            };
            assert!(!ir.iter_all_instrs().any(stores_half), "{hint}, {inside}");
        }
    }
}

#[test]
fn a_pointer_that_is_live_out_of_a_loop_is_not_reloaded() {
    let source = build_loop_with_exits(
        true,
        "",
        "%pointer = Load @slot\nStore @slot, %spare",
        "Store %pointer, 5u",
    );
    let module = Test::new(&inline, &source).output();
    let ir = module.get_view(module.iter_functions().next().unwrap());
    let loads_slot = |&instr: &Instr| {
        ir.get_op(instr) == Op::Load && ir.get_modes(ir.get_arg(instr, 0)) == Modes::PRIVATE
    };
    let loads: Vec<Instr> = ir.iter_all_instrs().filter(loads_slot).collect();
    assert!(
        matches!(*loads, [only] if ir.block_index().get_innermost_loop(ir.block_of(only)).is_some())
    );
}

#[test]
fn a_conversion_with_a_rounding_mode_is_stored_directly() {
    let source = "Capability Shader
        Capability Float16
        Capability StorageInputOutput16
        EntryPoint Vertex, @main, \"main\", @in, @out
        var @in: Input f32 [Location 0]
        var @out: Output f16 [Location 0]
        fn @main() {
        ^entry:
          %x = Load @in
          %is_small = FOrdLessThan %x, 1.0
          BranchConditional %is_small, ^down, ^nearest merge ^after
        ^down:
          %a: f16 = FConvert %x [FPRoundingMode RTZ]
          Store @out, %a
          Branch ^after
        ^nearest:
          %b: f16 = FConvert %x [FPRoundingMode RTE]
          Store @out, %b
          Branch ^after
        ^after:
          Return
        }";
    check_unchanged(&merge_stores, source);
    check_unchanged(&outputs_to_locals, source);
}

#[test]
fn a_function_that_selects_an_image_is_inlined_only_to_legalize_it() {
    let source = format!(
        "{HEADER}
         fn @select_image(%is_first: bool) -> @Image {{
         ^entry:
           BranchConditional %is_first, ^first, ^second merge ^second
         ^first:
           %one = Load @one
           ReturnValue %one
         ^second:
           %other = Load @other
           ReturnValue %other
         }}
         fn @main() {{
           %image = FunctionCall @select_image, true
           %texel: vec4<u32> = ImageFetch %image, vec2<i32>(0)
           %red = CompositeExtract %texel, 0
           %word = DerefStruct @data, 2
           Store %word, %red
           Return
         }}"
    );
    check_unchanged(&merge_returns, &source);
    assert_eq!(
        Test::new(&inline, &source)
            .output()
            .iter_functions()
            .count(),
        2
    );
    assert_eq!(
        Test::new(LEGALIZE_HLSL, &source)
            .output()
            .iter_functions()
            .count(),
        1
    );
}

fn fold_and_round_trip(source: &str) -> Module {
    let folded = Test::new("fold_constants", source).output();
    round_trip(&folded)
}

#[test]
fn an_index_that_folds_to_a_negative_constant_is_written_as_a_copy() {
    let source = "EntryPoint Vertex, @main, \"main\"
        @is_possible: bool = SpecConstant false [SpecId 0]
        var @table: Private array<array<u32, 4>, 4>
        fn @main() {
        ^entry:
          BranchConditional @is_possible, ^store, ^after merge ^after
        ^store:
          %before = ISub 0i, 1i
          %further = ISub 0i, 2i
          %row = DerefArray @table, %before
          %element = DerefArray %row, %further
          Store %element, 1u
          Branch ^after
        ^after:
          Return
        }";
    let module = fold_and_round_trip(source);
    let ir = module.get_view(module.iter_functions().next().unwrap());
    let get_copied_bits = |deref| {
        ir.get_def_with_op(ir.get_arg(deref, 1), Op::CopyObject)
            .and_then(|copy| ir.get_bits(ir.get_arg(copy, 0)))
    };
    let indices: Vec<_> = ir
        .iter_all_instrs()
        .filter(|&instr| ir.get_op(instr) == Op::DerefArray)
        .map(get_copied_bits)
        .collect();
    assert_eq!(indices, [Some(0xffff_ffff), Some(0xffff_fffe)]);
}

#[test]
fn a_count_that_folds_to_more_than_the_mesh_limit_is_written_as_a_copy() {
    let source = "spirv 1.4
        Capability MeshShadingEXT
        EntryPoint MeshEXT, @main, \"main\"
        ExecutionMode @main, OutputVertices 4
        ExecutionMode @main, OutputPrimitivesEXT 2
        fn @main() {
          %count = IAdd 2u, 2u
          SetMeshOutputsEXT %count, %count
          Return
        }";
    let module = fold_and_round_trip(source);
    let ir = module.get_view(module.iter_functions().next().unwrap());
    let set = ir
        .iter_all_instrs()
        .find(|&instr| ir.get_op(instr) == Op::SetMeshOutputsEXT)
        .unwrap();
    assert_eq!(ir.get_bits(ir.get_arg(set, 0)), Some(4));
    assert_eq!(
        ir.get_def_with_op(ir.get_arg(set, 1), Op::CopyObject)
            .and_then(|copy| ir.get_bits(ir.get_arg(copy, 0))),
        Some(4)
    );
}

#[test]
fn a_ray_flag_that_folds_without_its_capability_is_written_as_a_copy() {
    let is_copied = |capability: &str| {
        let source = format!(
            "spirv 1.4
            Capability RayTracingKHR
            {capability}
            EntryPoint RayGenerationKHR, @f, \"main\"
            @Scene = TypeAccelerationStructureKHR
            var @scene: UniformConstant @Scene [DescriptorSet 0, Binding 0]
            var @payload: RayPayloadKHR u32
            fn @f() {{
              %scene = Load @scene
              %flags = IAdd 512u, 512u
              TraceRayKHR %scene, %flags, 255u, 0u, 0u, 0u, vec3<f32>(0.0), 0.0, vec3<f32>(1.0), 1.0, @payload
              Return
            }}"
        );
        let module = fold_and_round_trip(&source);
        let ir = module.get_view(module.iter_functions().next().unwrap());
        ir.iter_all_instrs()
            .any(|instr| ir.get_op(instr) == Op::CopyObject)
    };
    assert!(is_copied("") && !is_copied("Capability RayTracingOpacityMicromapEXT"));
}
