//! Inputs that are large enough to reach size limits and fallback code paths.

use crate::common::parse_source;
use shadewright::passes;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::testing::Test;
use shadewright::{spirv, text};

/// A loop that runs once, with `count` breaks that each store a different value in a variable.
fn build_loop_with_breaks(count: usize) -> Module {
    let format_exit = |index| {
        let next = index + 1;
        format!(
            "^test{index}:\n%old{index} = Load %v\n%new{index} = IMul %old{index}, %x\nStore %v, %new{index}\n%c{index} = ULessThan %new{index}, {index}u\n\
             BranchConditional %c{index}, ^break{index}, ^test{next} merge ^test{next}\n^break{index}:\nBranch ^end\n"
        )
    };
    let source = format!(
        "swir 1\nEntryPoint Fragment, @main, \"main\"\nvar @i: Input u32 [Location 0]\nvar @o: Output u32 [Location 0]\n\
         fn @main() {{\n^start:\nvar %v: u32 = 3u\n%x = Load @i\nBranch ^head\n^head:\nBranch ^test0 merge ^end continue ^latch\n\
         {}^test{count}:\nBranch ^end\n^latch:\nBranch ^head\n^end:\n%r = Load %v\nStore @o, %r\nReturn\n}}",
        (0..count).map(format_exit).collect::<String>(),
    );
    text::parse(&source).unwrap()
}

fn contains_op(module: &Module, op: Op) -> bool {
    count_op(module, op) > 0
}

#[test]
fn a_block_with_many_predecessors_keeps_its_edges_and_phis_through_compaction() {
    let input = build_loop_with_breaks(500);
    let get_capacity = |module: &Module| {
        module
            .get_body(module.iter_functions().next().unwrap())
            .get_instr_capacity()
    };
    let output = Test::of_module(OPTIMIZE, input.clone()).output();
    assert!(contains_op(&output, Op::Phi) && get_capacity(&output) < get_capacity(&input));
}

#[test]
fn phi_source_count_never_exceeds_the_spirv_limit() {
    let mut module = build_loop_with_breaks(33_000);
    pipeline![passes::vars_to_ssa].run(&mut module).unwrap();
    assert!(!contains_op(&module, Op::Phi) && spirv::write(&module).is_ok());
}

/// Each function calls the previous one twice, so that inlining every call would double the code
/// forty times.
fn build_doubling_calls() -> Module {
    let format_function = |index| {
        format!(
            "fn @f{}(%x: f32) -> f32 {{\n%y = FunctionCall @f{index}, %x\n%z = FunctionCall @f{index}, %y\nReturnValue %z\n}}\n",
            index + 1
        )
    };
    let source = format!(
        "swir 1\nEntryPoint Fragment, @main, \"main\"\nvar @i: Input f32 [Location 0]\nvar @o: Output f32 [Location 0]\n\
         fn @f0(%x: f32) -> f32 {{\n%y = Sin %x\nReturnValue %y\n}}\n{}\
         fn @main() {{\n%x = Load @i\n%y = FunctionCall @f40, %x\nStore @o, %y\nReturn\n}}",
        (0..40).map(format_function).collect::<String>(),
    );
    text::parse(&source).unwrap()
}

#[test]
fn inlining_avoids_exponential_growth() {
    let mut module = build_doubling_calls();
    pipeline![passes::inline].run(&mut module).unwrap();
    assert!(module.count_instrs() < 1 << 20 && contains_op(&module, Op::FunctionCall));
    assert!(Forms::INLINED.find_missing(&module).is_empty());
}

#[test]
fn inlining_respects_the_nesting_limit() {
    let format_function = |index| {
        format!(
            "fn @f{}(%c: bool) {{\n^a:\nBranchConditional %c, ^b, ^c merge ^c\n^b:\nFunctionCall @f{index}, %c\nBranch ^c\n^c:\nReturn\n}}\n",
            index + 1
        )
    };
    let source = format!(
        "swir 1\nEntryPoint Fragment, @main, \"main\"\nfn @f0(%c: bool) {{\nKill\n}}\n{}fn @main() {{\nFunctionCall @f1100, true\nReturn\n}}",
        (0..1100).map(format_function).collect::<String>(),
    );
    let output = Test::new(&passes::inline, &source).unverified().output();
    assert_eq!(output.iter_functions().count(), 2);
}

#[test]
fn phis_do_not_grow_with_variables_times_exits() {
    let count = 1000;

    let source = format!(
        "swir 1\nfn @f(%x: u32) -> u32 {{\n^a:\n{}Switch %x, ^end{} merge ^end\n{}^end:\n%s0 = CopyObject %x\n{}ReturnValue %s{count}\n}}",
        join_lines(count, |index| format!("var %v{index}: u32 = 0u\n")),
        (0..count)
            .map(|index| format!(", {index}u ^c{index}"))
            .collect::<String>(),
        join_lines(count, |index| format!(
            "^c{index}:\nStore %v{index}, %x\nBranch ^end\n"
        )),
        join_lines(count, |index| format!(
            "%l{index} = Load %v{index}\n%s{} = IAdd %s{index}, %l{index}\n",
            index + 1
        )),
    );
    let mut module = text::parse(&source).unwrap();
    let input_word_count = spirv::write(&module).unwrap().len();
    pipeline![fixpoint(passes::vars_to_ssa)]
        .run(&mut module)
        .unwrap();
    assert!(spirv::write(&module).unwrap().len() < 10 * input_word_count);
}

#[test]
fn optimizing_for_size_never_increases_the_word_count() {
    for input in (0..40)
        .map(shadewright::random::module)
        .chain([build_doubling_calls()])
    {
        let mut output = input.clone();
        OPTIMIZE_SIZE.run(&mut output).unwrap();
        assert!(spirv::write(&output).unwrap().len() <= spirv::write(&input).unwrap().len());
    }
}

fn join_lines(count: usize, format_line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| format_line(index) + "\n").collect()
}

fn run_pipeline(pipeline: Pipeline, source: &str) -> Module {
    let mut module = parse_source(source);
    pipeline.run(&mut module).unwrap();
    module
}

fn count_op(module: &Module, op: Op) -> usize {
    let count_in_function = |ir: View<'_>| {
        ir.iter_all_instrs()
            .filter(|&instr| ir.get_op(instr) == op)
            .count()
    };
    module
        .iter_functions()
        .map(|func| count_in_function(module.get_view(func)))
        .sum()
}

/// A function with a loop of two iterations that is marked `Unroll`. It has `count` exits, and
/// `count` values that are used after it.
fn format_loop_with_exits(name: &str, count: usize) -> String {
    format!(
        "fn @{name}(%s0: u32) -> u32 {{\n^start:\nBranch ^head\n^head:\n%i = Phi 0u ^start, %next ^latch\n{}\
         %again = ULessThan %i, 1u\nBranchConditional %again, ^test0, ^end merge ^end continue ^latch Unroll\n\
         {}^test{count}:\nBranch ^latch\n^latch:\n%next = IAdd %i, 1u\nBranch ^head\n^end:\n{}ReturnValue %s{count}\n}}\n",
        join_lines(count, |index| format!("%v{index} = IMul %i, {index}u")),
        join_lines(count, |index| format!(
            "^test{index}:\n%c{index} = IEqual %s0, {index}u\nBranchConditional %c{index}, ^end, ^test{}",
            index + 1
        )),
        join_lines(count, |index| format!(
            "%s{} = IAdd %s{index}, %v{index}",
            index + 1
        )),
    )
}

#[test]
fn copying_a_loop_does_not_add_phi_sources_for_values_times_exits() {
    for pipeline in [
        pipeline![passes::unroll_loops],
        pipeline![passes::unroll_loops_partially],
    ] {
        let is_copied = |count| {
            count_op(
                &run_pipeline(pipeline, &format_loop_with_exits("f", count)),
                Op::IMul,
            ) > count
        };
        assert!(is_copied(10) && !is_copied(400));
    }
}

#[test]
fn partial_unrolling_limits_the_growth_of_the_whole_module() {
    let source = join_lines(100, |index| format_loop_with_exits(&format!("f{index}"), 1));
    let module = run_pipeline(
        pipeline![passes::unroll_loops_partially { factor: 3000 }],
        &source,
    );
    assert!((1 << 19..3 << 19).contains(&module.count_instrs()));
}

#[test]
fn splitting_does_not_multiply_many_whole_accesses() {
    let is_split = |copy_count| {
        let source = format!(
            "var @shared: Workgroup array<array<u32, 64>, 64>\nfn @f(%x: u32) {{\nvar %v: array<array<u32, 64>, 64>\n\
             %row = DerefArray %v, 0u\n%element = DerefArray %row, 0u\nStore %element, %x\n{}Return\n}}",
            join_lines(copy_count, |index| format!(
                "%copy{index} = Load %v\nStore @shared, %copy{index}"
            )),
        );
        count_op(
            &run_pipeline(pipeline![passes::split_vars], &source),
            Op::Load,
        ) > copy_count
    };
    assert!(is_split(10) && !is_split(1000));
}

#[test]
fn a_store_through_a_long_path_clobbers_its_variable() {
    let count_loads = |depth: usize, stored_variable: &str| {
        let source = format!(
            "@T0 = struct {{ u32 }}\n{}var @g: Private @T{depth}\nvar @h: Workgroup @T{depth}\nfn @f(%x: u32) {{\n\
             %p0 = DerefStruct {stored_variable}, 0\n{}%before = Load @g\nStore %p{depth}, %x\n%after = Load @g\nReturn\n}}",
            join_lines(depth, |index| format!(
                "@T{} = struct {{ @T{index} }}",
                index + 1
            )),
            join_lines(depth, |index| format!(
                "%p{} = DerefStruct %p{index}, 0",
                index + 1
            )),
        );
        count_op(
            &run_pipeline(pipeline![passes::copy_prop_vars], &source),
            Op::Load,
        )
    };
    for depth in [2, 30, 31, 32, 33, 100] {
        assert_eq!(
            [count_loads(depth, "@g"), count_loads(depth, "@h")],
            [2, 1],
            "depth {depth}"
        );
    }
}

#[test]
fn only_the_volatile_members_of_a_large_struct_are_volatile() {
    let count_loads = |volatile_count: usize, member: usize| {
        let format_member = |index| {
            let decoration = if index < volatile_count {
                ", Volatile"
            } else {
                ""
            };
            format!("u32 [Offset {}{decoration}],", 4 * index)
        };
        let source = format!(
            "@Data = struct {{\n{}}} [Block]\nvar @data: StorageBuffer @Data [DescriptorSet 0, Binding 0]\n\
             fn @f() {{\n%p = DerefStruct @data, {member}\n%first = Load %p\n%second = Load %p\nReturn\n}}",
            join_lines(2000, format_member),
        );
        count_op(
            &run_pipeline(pipeline![passes::copy_prop_vars], &source),
            Op::Load,
        )
    };
    assert_eq!(
        [count_loads(1, 0), count_loads(1, 1), count_loads(1, 1999)],
        [2, 1, 1]
    );
    assert_eq!([count_loads(2000, 0), count_loads(2000, 1999)], [2, 2]);
}
