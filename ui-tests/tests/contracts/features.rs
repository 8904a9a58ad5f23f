//! Custom analyses, forms and intrinsics, results, options, callbacks and builders.

use crate::{assert_contains, read_input, run_passes};
use shadewright::prelude::*;
use shadewright::testing::{Test, check, expect};
use std::sync::Arc;

/// The number of instructions.
#[derive(Debug, PartialEq)]
pub struct InstrCount(usize);

impl Analysis for InstrCount {
    const INVALIDATED_BY: Effects = Effects::INSERT.union(Effects::REMOVE);

    fn compute(ir: View<'_>) -> Self {
        InstrCount(ir.instr_count())
    }
}

#[function_pass]
fn read_count(_b: &mut Editor, count: &InstrCount) -> Result<usize, Diagnostic> {
    Ok(count.0)
}

#[helper]
fn build_before_returns(b: &mut Editor, mut build: impl FnMut(&mut Editor)) {
    let returns: Vec<_> = b
        .iter_all_instrs()
        .filter(|&instr| b.get_op(instr) == Op::Return)
        .collect();
    for instr in returns {
        b.set_cursor_before(instr);
        build(b);
    }
}

#[function_pass]
fn add_before_returns(b: &mut Editor) {
    build_before_returns(b, |b| {
        b.iadd(1, 2);
    });
}

#[test]
fn a_custom_analysis_is_cached_until_one_of_its_effects() {
    let mut module = read_input("div");
    let ir = module.get_view(module.iter_functions().next().unwrap());
    assert!(Arc::ptr_eq(
        ir.get_analysis::<InstrCount>(),
        ir.get_analysis()
    ));
    let count = ir.instr_count();
    pipeline![read_count, add_before_returns, read_count]
        .run(&mut module)
        .unwrap();
    assert_eq!(
        module.iter_results(&read_count).collect::<Vec<_>>(),
        [&count, &(count + 1)]
    );
    assert_eq!(add_before_returns.get_effects(), Effects::INSERT);
}

#[instr_pass]
fn map_factors(
    b: &mut Editor,
    instr: Instr,
    #[option(default = Box::new(|factor| factor))] map: &dyn Fn(f64) -> f64,
) {
    if let FMul(x, Float(factor)) = instr {
        b.replace_with(b.fmul(x, map(factor)));
    }
}

#[test]
fn an_option_can_be_a_closure() {
    let mut module = read_input("invariant");
    let factor = 8.0;
    let manager = PassManager::new(pipeline![map_factors]).with_options(&map_factors, |options| {
        options.map = Box::new(move |_| factor)
    });
    manager.run(&mut module).unwrap();
    assert_contains(
        &shadewright::text::print(&module),
        &["FMul %x, vec4<f32>(8.0)"],
    );
    assert_contains(
        &run_passes("div", "map_factors{map=1}").unwrap_err(),
        &["no text form"],
    );
}

#[instr_pass]
fn remove_unit_factors(b: &mut Editor, instr: Instr) {
    if let FMul(x, y) = instr
        && matches!(y, 1.0)
    {
        b.replace_with(x);
    }
}

#[test]
fn a_bare_literal_matches_a_value() {
    let source = "fn @f(%x: f32) -> f32 {\n%a = FMul 1.0, %x\n%b = FMul %a, 2.0\nReturnValue %b\n}";
    check(
        &remove_unit_factors,
        source,
        expect![[r#"
        fn @f(%x: f32) -> f32 {
          %b: f32 = FMul %x, 2.0
          ReturnValue %b
        }
    "#]],
    );
}

#[instr_pass]
fn expand_multiplications(b: &mut Editor, instr: Instr) {
    if let IMul(x, y) = instr {
        let product = b.build_loop(b.and(y, 7), 0, |b, _, sum| {
            b.build_if_else(b.ieq(x, 0), |_| sum, |b| b.iadd(sum, x))
        });
        b.replace_with(b.iadd(product, b.imul(x, b.and(y, !7u32))));
    }
}

#[test]
fn loops_and_conditionals_yield_values() {
    let source = "fn @f(%x: u32, %y: u32) -> u32 {\n%a = IMul %x, %y\nReturnValue %a\n}";
    check(
        &expand_multiplications,
        source,
        expect![[r#"
        fn @f(%x: u32, %y: u32) -> u32 {
        ^0:
          %0: u32 = BitwiseAnd %y, 7u
          Branch ^1
        ^1:
          %1: u32 = Phi 0u ^0, %6 ^6
          %2: u32 = Phi 0u ^0, %7 ^6
          %3: bool = ULessThan %2, %0
          BranchConditional %3, ^2, ^7 merge ^7 continue ^6
        ^2:
          %4: bool = IEqual %x, 0u
          BranchConditional %4, ^3, ^4 merge ^5
        ^3:
          Branch ^5
        ^4:
          %5: u32 = IAdd %1, %x
          Branch ^5
        ^5:
          %6: u32 = Phi %1 ^3, %5 ^4
          Branch ^6
        ^6:
          %7: u32 = IAdd %2, 1u
          Branch ^1
        ^7:
          %8: u32 = BitwiseAnd %y, 4294967288u
          %9: u32 = IMul %x, %8
          %10: u32 = IAdd %1, %9
          ReturnValue %10
        }
    "#]],
    );
}

#[module_pass]
fn add_resources(b: &mut Editor) {
    let func = b.collect_functions()[0];
    b.enter(func);
    b.add_extension("SPV_KHR_storage_buffer_storage_class");
    b.add_execution_mode(func, ExecutionMode::EarlyFragmentTests, &[]);
    let float = b.intern_float_type(32);
    let vector = b.intern_vector_type(float, 3);
    let array = b.intern_array_type(float, 2);
    b.add_uniform_buffer(0, 0, &[float, vector, array]);
    b.add_storage_buffer(0, 1, &[vector, float, array]);
    b.add_stage_variable(StorageClass::Input, 2, b.intern_int_type(32, true));
    let (block, member) = b.add_push_constant(0, float);
    let scale = b.load(b.deref_member(b.deref_resource(block), member));
    b.add_push_constant(16, vector);
    let position = b.deref_built_in(
        StorageClass::Input,
        BuiltIn::FragCoord,
        b.intern_vector_type(float, 4),
    );
    b.fmul(b.swizzle(b.load(position), &[1, 0]), scale);
}

#[test]
fn resources_get_their_layouts_and_decorations() {
    Test::of_module(&add_resources, read_input("div"))
        .unverified()
        .gives(expect![[r#"
            Extension "SPV_KHR_storage_buffer_storage_class"
            EntryPoint Fragment, @main, "main", @x, @y, @out, @9
            ExecutionMode @main, OriginUpperLeft
            ExecutionMode @main, EarlyFragmentTests

            @0 = array<f32, 2> [ArrayStride 16]
            @1 = struct {
              f32 [Offset 0],
              vec3<f32> [Offset 16],
              @0 [Offset 32],
            } [Block]
            @2 = array<f32, 2> [ArrayStride 4]
            @3 = struct {
              vec3<f32> [Offset 0],
              f32 [Offset 12],
              @2 [Offset 16],
            } [BufferBlock]
            @4 = struct {
              f32 [Offset 0],
              vec3<f32> [Offset 16],
            } [Block]

            var @x: Input f32 [Location 0]
            var @y: Input f32 [Location 1]
            var @out: Output f32 [Location 0]
            var @5: Uniform @1 [DescriptorSet 0, Binding 0]
            var @6: Uniform @3 [DescriptorSet 0, Binding 1]
            var @7: Input i32 [Location 2, Flat]
            var @8: PushConstant @4
            var @9: Input vec4<f32> [BuiltIn FragCoord]

            fn @main() {
              %0: ptr<PushConstant, f32> = DerefStruct @8, 0
              %1: f32 = Load %0
              %2: vec4<f32> = Load @9
              %3: vec2<f32> = VectorShuffle %2, %2, 1, 0
              %4: vec2<f32> = CompositeConstruct %1, %1
              %5: vec2<f32> = FMul %3, %4
              %x: f32 = Load @x
              %y: f32 = Load @y
              %sum: f32 = FAdd %x, %y
              %q: f32 = FDiv %x, %y
              %r: f32 = FMul %q, %sum
              Store @out, %r
              Return
            }
        "#]]);
    assert_contains(
        &run_passes("div", "add_resources,add_resources").unwrap_err(),
        &["set 0, binding 0 is already in use"],
    );
}

intrinsic! {
    NEGATE {
        name: "negate",
        effects: IntrinsicEffects::Pure,
        type_rule: |_, operands| operands.first().copied(),
        evaluate: Some(|args| ConstantValue::new(args[0].get_shape(), &[args[0].get_bits()[0].wrapping_neg() & 0xffff_ffff])),
    }
}

#[form(broken_by(insert))]
fn without_custom(ir: View) -> bool {
    !ir.iter_all_instrs()
        .any(|instr| matches!(instr, Custom(NEGATE, _)))
}

#[instr_pass]
fn select_negations(b: &mut Editor, instr: Instr) {
    if let SNegate(x) = instr {
        b.replace_with(b.build_intrinsic(&NEGATE, &[x]));
    }
}

#[instr_pass(ensures(without_custom))]
fn lower_negations(b: &mut Editor, instr: Instr) {
    if let Custom(NEGATE, x) = instr {
        b.replace_with(b.isub(0, x));
    }
}

#[function_pass(requires(without_custom))]
fn need_lowered_negations(_b: &mut Editor) {}

#[test]
fn a_custom_intrinsic_is_interpreted_printed_and_refused_by_the_writer() {
    let source = "swir 1\nfn @f(%x: i32) -> i32 {\n%a = SNegate %x\n%b = SNegate %x\n%c = IMul %a, %b\nReturnValue %c\n}";
    let mut module = shadewright::text::parse(source).unwrap();
    pipeline![select_negations, shadewright::passes::cse]
        .run(&mut module)
        .unwrap();
    let text = shadewright::text::print(&module);
    assert_eq!(
        text.matches("CustomPure \"negate\", %x").count(),
        1,
        "{text}"
    );
    assert_contains(
        &shadewright::spirv::write(&module).unwrap_err().to_string(),
        &["`negate` has no SPIR-V encoding"],
    );
    assert!(shadewright::text::parse(&text.replace("negate", "unknown")).is_err());
    Test::of_module(
        pipeline![lower_negations, need_lowered_negations],
        shadewright::text::parse(&text).unwrap(),
    )
    .gives(expect![[r#"
        fn @f(%x: i32) -> i32 {
          %0: i32 = ISub 0i, %x
          %c: i32 = IMul %0, %0
          ReturnValue %c
        }
    "#]]);
    let error = pipeline![requires(without_custom)]
        .run(&mut module)
        .unwrap_err();
    assert_contains(&error.to_string(), &["`without_custom`"]);
}
