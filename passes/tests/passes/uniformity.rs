//! Requirements that the interpreter cannot check: indices that must be uniform, and values that
//! change during an invocation.

use crate::common::round_trip;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::testing::Test;

const RESOURCES: &str = "spirv 1.3
    EntryPoint GLCompute, @main, \"main\", @id
    ExecutionMode @main, LocalSize 32 1 1
    @Words = array<u32, 4> [ArrayStride 4]
    @Data = struct { u32 [Offset 0], @Words [Offset 16] } [Block]
    @Vector = struct { vec4<u32> [Offset 0] } [Block]
    @Image = TypeImage u32, 2D, 0, 0, 0, 1, Unknown
    var @id: Input u32 [BuiltIn LocalInvocationIndex]
    var @out: StorageBuffer @Data [DescriptorSet 0, Binding 0]
    var @buffers: StorageBuffer array<@Data, 4> [DescriptorSet 0, Binding 1]
    var @blocks: Uniform array<@Data, 4> [DescriptorSet 0, Binding 2]
    var @images: UniformConstant array<@Image, 4> [DescriptorSet 0, Binding 3]
    var @vectors: Uniform array<@Vector, 4> [DescriptorSet 0, Binding 4]
    var @coherent: StorageBuffer @Data [DescriptorSet 0, Binding 5, Coherent]
    var @push: PushConstant @Data";

/// Calls `test` on the entry point after `-O` and after `-Os`.
fn check_optimized(source: &str, test: impl Fn(View<'_>)) {
    for pipeline in [OPTIMIZE, OPTIMIZE_SIZE] {
        let module = Test::new(pipeline, source).unverified().output();
        test(module.get_view(module.get_header().entry_points[0].func));
    }
}

fn build_main(body: &str) -> String {
    format!(
        "{RESOURCES}
         fn @main() {{
         ^entry:
           var %copy: @Words
           %id = Load @id
           %k = BitwiseAnd %id, 1u
           %result = DerefStruct @out, 0
           {body}
           Return
         }}"
    )
}

/// The blocks of the instructions that rely on their index being uniform.
fn find_uniform_access_blocks(ir: View<'_>) -> Vec<Block> {
    ir.iter_all_instrs()
        .filter(|&instr| ir.needs_uniform_index(instr))
        .map(|instr| ir.block_of(instr))
        .collect()
}

/// Each defines `%value#` from the element `%k`.
const READS: [&str; 4] = [
    "%buffer# = DerefArray @buffers, %k\n%member# = DerefStruct %buffer#, 0\n%value# = Load %member#",
    "%block# = DerefArray @blocks, %k\n%member# = DerefStruct %block#, 0\n%value# = Load %member#",
    "%words# = DerefStruct @push, 1\n%word# = DerefArray %words#, %k\n%value# = Load %word#",
    "%slot# = DerefArray @images, %k\n%image# = Load %slot#
     %texel#: vec4<u32> = ImageFetch %image#, vec2<i32>(0)\n%value# = CompositeExtract %texel#, 0",
];

fn build_if_else(then: &str, otherwise: &str, after: &str) -> String {
    build_main(&format!(
        "%first = ULessThan %k, 1u
         BranchConditional %first, ^then, ^otherwise merge ^after
         ^then:\n{then}\nBranch ^after
         ^otherwise:\n{otherwise}\nBranch ^after
         ^after:\n{after}"
    ))
}

/// A loop in which the invocations with equal `%k` exit together.
fn build_waterfall_loop(inside: &str, after: &str) -> String {
    build_main(&format!(
        "Branch ^head
         ^head:
           Branch ^test merge ^after continue ^latch
         ^test:
           %selected: u32 = GroupNonUniformBroadcastFirst 3u, %k
           %is_selected = IEqual %selected, %k
           BranchConditional %is_selected, ^leave, ^stay merge ^stay
         ^leave:\n{inside}\nBranch ^after
         ^stay:
           Branch ^latch
         ^latch:
           Branch ^head
         ^after:\n{after}"
    ))
}

fn assert_accesses_in_loop(ir: View<'_>) {
    let blocks = find_uniform_access_blocks(ir);
    assert!(
        !blocks.is_empty()
            && blocks
                .iter()
                .all(|&block| ir.block_index().get_innermost_loop(block).is_some())
    );
}

fn assert_accesses_in_branches(ir: View<'_>) {
    let is_access = |&instr: &Instr| {
        matches!(ir.get_op(instr), Op::Load | Op::Store) && ir.needs_uniform_index(instr)
    };
    let accesses: Vec<Instr> = ir.iter_all_instrs().filter(is_access).collect();
    assert_eq!(accesses.len(), 2);
    assert!(accesses.iter().all(|&access| {
        ir.block_index()
            .get_enclosing_construct(ir.block_of(access))
            .is_some()
    }));
}

fn build_read_in_both_arms(read: &str) -> String {
    let then = read.replace('#', "1") + "\nStore %result, %value1";
    let otherwise = read.replace('#', "2") + "\nAtomicStore %result, 1u, 0u, %value2";
    build_if_else(&then, &otherwise, "")
}

#[test]
fn an_access_with_an_index_that_is_uniform_in_each_arm_is_not_hoisted() {
    for read in READS {
        check_optimized(&build_read_in_both_arms(read), |ir| {
            assert_accesses_in_branches(ir);
            assert!(!find_uniform_access_blocks(ir).contains(&ir.get_entry_block()));
        });
    }
}

#[test]
fn an_access_with_a_non_uniform_index_is_hoisted() {
    check_optimized(
        &build_read_in_both_arms(&READS[3].replace("%k", "%k [NonUniform]")),
        |ir| {
            assert_eq!(
                ir.iter_all_instrs()
                    .filter(|&instr| ir.get_op(instr) == Op::ImageFetch)
                    .count(),
                1
            );
        },
    );
}

#[test]
fn stores_with_an_index_that_is_uniform_in_each_arm_are_not_merged() {
    let source = build_if_else("Store %member, 1u", "Store %member, %id", "");
    let pointer = "%buffer = DerefArray @buffers, %k\n%member = DerefStruct %buffer, 0\n%first =";
    check_optimized(
        &source.replace("%first =", pointer),
        assert_accesses_in_branches,
    );
}

#[test]
fn an_access_remains_in_the_loop_that_makes_its_index_uniform() {
    for read in READS {
        check_optimized(
            &build_waterfall_loop(&read.replace('#', ""), "Store %result, %value"),
            assert_accesses_in_loop,
        );
    }
}

const READ_COPY: &str =
    "%element = DerefArray %copy, %k\n%value = Load %element\nStore %result, %value";

#[test]
fn a_copy_from_a_waterfall_loop_is_not_read_at_its_source() {
    for array in ["@buffers", "@blocks"] {
        let inside = format!(
            "%one = DerefArray {array}, %selected\n%words = DerefStruct %one, 1\n%all = Load %words\nStore %copy, %all"
        );
        check_optimized(
            &build_waterfall_loop(&inside, &format!("{READ_COPY}\nStore %result, %value")),
            assert_accesses_in_loop,
        );
    }
}

#[test]
fn a_copy_of_push_constants_is_not_indexed_at_its_source() {
    let copy = "%words = DerefStruct @push, 1\n%all = Load %words\nStore %copy, %all";
    check_optimized(&build_main(&format!("{copy}\n{READ_COPY}")), |ir| {
        assert_eq!(find_uniform_access_blocks(ir), [])
    });
}

/// Asserts how often a built-in is loaded, which the source does before and after `between`.
fn assert_loads(stage: &str, built_in: &str, ty: &str, between: &str, expected: usize) {
    let source = format!(
        "spirv 1.5
         EntryPoint {stage}, @main, \"main\", @input, @seen, @data
         @Seen = struct {{ {ty} [Offset 0], {ty} [Offset 4] }} [Block]
         var @input: Input {ty} [BuiltIn {built_in}]
         var @seen: StorageBuffer @Seen [DescriptorSet 0, Binding 0]
         var @data: Private {ty}
         fn @main() {{
           %first = DerefStruct @seen, 0
           %second = DerefStruct @seen, 1
           %before = Load @input
           Store %first, %before
           Store %second, %before
           {between}
           %after = Load @input
           Store %second, %after
           Return
         }}"
    );
    check_optimized(&source, |ir| {
        assert_eq!(
            ir.iter_all_instrs()
                .filter(|&instr| ir.get_op(instr) == Op::Load)
                .count(),
            expected,
            "{stage} {built_in}"
        );
    });
}

#[test]
fn a_built_in_that_changes_is_loaded_again() {
    assert_loads(
        "IntersectionKHR",
        "RayTmaxKHR",
        "f32",
        "%hit: bool = ReportIntersectionKHR %before, 0u",
        2,
    );
    assert_loads(
        "ClosestHitKHR",
        "SubgroupLocalInvocationId",
        "u32",
        "ExecuteCallableKHR 0u, @data",
        2,
    );
    assert_loads(
        "Fragment",
        "HelperInvocation",
        "bool",
        "DemoteToHelperInvocation",
        2,
    );
}

#[test]
fn the_same_built_in_is_loaded_once_in_other_stages() {
    assert_loads(
        "ClosestHitKHR",
        "RayTmaxKHR",
        "f32",
        "ExecuteCallableKHR 0u, @data",
        1,
    );
    assert_loads(
        "GLCompute",
        "SubgroupLocalInvocationId",
        "u32",
        "ControlBarrier 2u, 2u, 264u",
        1,
    );
}

/// Asserts that the one buffer or image that is read is marked `NonUniform` in the SPIR-V that is written.
fn assert_non_uniform(passes: &str, source: &str) {
    let module = Test::new(passes, source).unverified().output();
    let module = round_trip(&module);
    let ir = module.get_view(module.get_header().entry_points[0].func);
    let is_read = |&instr: &Instr| {
        ir.get_op(instr) == Op::ImageFetch
            || ir.get_op(instr) == Op::Load && ir.get_modes(ir.get_arg(instr, 0)) == Modes::UBO
    };
    let resources: Vec<_> = ir
        .iter_all_instrs()
        .filter(is_read)
        .filter_map(|read| ir.get_arg(read, 0).as_instr())
        .collect();
    assert!(matches!(*resources, [only] if ir.flags(only).contains(Flags::NON_UNIFORM)));
}

#[test]
fn non_uniform_on_one_deref_of_a_chain_propagates_to_the_access() {
    for (first, last) in [("[NonUniform]", ""), ("", "[NonUniform]")] {
        let body = format!(
            "%block = DerefArray @vectors, %k {first}
             %vector = DerefStruct %block, 0
             %component = DerefArray %vector, 1u {last}
             %value = Load %component
             Store %result, %value"
        );
        assert_non_uniform("widen_loads,dead_code", &build_main(&body));
    }
}

#[test]
fn non_uniform_on_a_parameter_propagates_to_the_argument() {
    let main = build_main(
        "%slot = DerefArray @images, %k\n%image = Load %slot\nFunctionCall @fetch, %image",
    );
    let callee = "fn @fetch(%image: @Image [NonUniform]) {
          %texel: vec4<u32> = ImageFetch %image, vec2<i32>(0)
          Return
        }";
    assert_non_uniform("inline", &format!("{main}\n{callee}"));
}

fn count_remaining_loops(flag: &str, access: &str, condition: &str) -> usize {
    let source = build_main(&format!(
        "%flag = DerefStruct {flag}, 0
         Branch ^wait
         ^wait:
           %i = Phi 0u ^entry, %next ^wait
           %seen = Load %flag {access}
           %next = IAdd %i, 1u
           %is_unset = IEqual %seen, 0u
           %is_early = ULessThan %next, 1000u
           BranchConditional {condition}, ^wait, ^after merge ^after continue ^wait
         ^after:"
    ));
    let module = Test::new("fixpoint(dead_code)", &source)
        .unverified()
        .output();
    let ir = module.get_view(module.get_header().entry_points[0].func);
    ir.iter_all_blocks()
        .filter(|&block| ir.is_loop_header(block))
        .count()
}

#[test]
fn a_spin_wait_loop_is_preserved() {
    assert_eq!(count_remaining_loops("@coherent", "", "%is_unset"), 1);
    assert_eq!(
        count_remaining_loops(
            "@out",
            ", MakePointerVisible|NonPrivatePointer 1u",
            "%is_unset"
        ),
        1
    );
    assert_eq!(count_remaining_loops("@coherent", "", "%is_early"), 0);
    assert_eq!(count_remaining_loops("@out", "", "%is_unset"), 0);
}
