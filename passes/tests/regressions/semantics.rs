//! Tests of the shaders in `shaders/semantics`. Each checks the output of both `-O` and `-Os`.

use crate::{find_instrs, load_shader};
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE, SPECIALIZE};
use shadewright::prelude::*;
use shadewright::spirv;

fn read_shader(name: &str) -> Module {
    spirv::read(&load_shader(&format!("semantics/{name}"))).unwrap()
}

/// Runs `pipeline` under `--check`, and reads the written module again.
fn run_pipeline(pipeline: Pipeline, mut module: Module) -> Module {
    PassManager::new(pipeline).run_checked(&mut module).unwrap();
    spirv::read(&spirv::write(&module).unwrap()).unwrap()
}

/// Calls `assert_output` with the entry point after each standard pipeline.
fn check_shader(name: &str, assert_output: impl Fn(View<'_>)) {
    for pipeline in [OPTIMIZE, OPTIMIZE_SIZE] {
        let module = run_pipeline(pipeline, read_shader(name));
        assert_output(module.get_view(module.get_header().entry_points[0].func));
    }
}

fn find_accesses(ir: View<'_>, op: Op, modes: Modes) -> Vec<Instr> {
    let mut accesses = find_instrs(ir, op);
    accesses.retain(|&access| ir.get_modes(ir.get_arg(access, 0)) == modes);
    accesses
}

#[track_caller]
fn assert_op_counts(name: &str, expected_counts: &[(Op, usize)]) {
    check_shader(name, |ir| {
        for &(op, expected) in expected_counts {
            assert_eq!(
                find_instrs(ir, op).len(),
                expected,
                "count of {op} in {name}"
            );
        }
    });
}

#[track_caller]
fn assert_all_in_loop(ir: View<'_>, instrs: &[Instr], expected_count: usize) {
    assert_eq!(instrs.len(), expected_count);
    for &instr in instrs {
        assert!(
            ir.block_index()
                .get_innermost_loop(ir.block_of(instr))
                .is_some()
        );
    }
}

#[track_caller]
fn assert_all_conditional(ir: View<'_>, instrs: &[Instr]) {
    assert!(!instrs.is_empty());
    for &instr in instrs {
        assert!(
            ir.block_index()
                .get_enclosing_construct(ir.block_of(instr))
                .is_some()
        );
    }
}

#[test]
fn critical_section_remains_in_its_loop() {
    check_shader("spin-lock-break-block-joined-with-loop-merge.comp", |ir| {
        assert_all_in_loop(ir, &find_instrs(ir, Op::AtomicExchange), 1);
        assert_all_in_loop(ir, &find_instrs(ir, Op::MemoryBarrier), 2);
    });
}

#[test]
fn break_block_stores_remain_in_their_iteration() {
    check_shader("break-block-stores-sunk-into-loop-merge.comp", |ir| {
        assert_all_in_loop(ir, &find_accesses(ir, Op::Store, Modes::SSBO), 3);
    });
}

#[test]
fn selections_with_atomics_are_not_threaded() {
    assert_op_counts(
        "threaded-branches-reorder-atomics.comp",
        &[(Op::BranchConditional, 2)],
    );
}

#[test]
fn cooperative_arithmetic_is_not_hoisted() {
    check_shader(
        "cooperative-matrix-add-hoisted-into-divergent-block.comp",
        |ir| {
            assert_all_in_loop(ir, &find_instrs(ir, Op::FAdd), 1);
        },
    );
}

#[test]
fn subgroup_results_are_recomputed_after_a_shader_call() {
    let name = "ballot-bit-count-merged-across-shader-call.rgen";
    assert_op_counts(name, &[(Op::GroupNonUniformBallotBitCount, 2)]);
}

#[test]
fn aliased_uniform_buffer_is_reloaded() {
    assert_op_counts(
        "aliased-uniform-loads-merged-across-store.spvasm",
        &[(Op::Load, 2), (Op::Store, 2)],
    );
}

#[test]
fn volatile_parameter_keeps_its_polling_loop() {
    check_shader("volatile-parameter-lost-by-inlining.spvasm", |ir| {
        let loads = find_instrs(ir, Op::Load);
        assert_all_in_loop(ir, &loads, 1);
        assert!(
            ir.get_memory_access(loads[0])
                .contains(MemoryAccess::Volatile)
        );
        assert!(ir.is_coherent_memory(ir.get_arg(loads[0], 0)));
    });
}

#[test]
fn volatile_texel_fetches_are_preserved() {
    assert_op_counts(
        "volatile-texel-fetches-merged.spvasm",
        &[(Op::ImageFetch, 2)],
    );
}

#[test]
fn initializer_of_an_aliased_workgroup_block_is_preserved() {
    check_shader("zero-initialized-workgroup-alias-removed.spvasm", |ir| {
        let interface = &ir.globals.get_header().entry_points[0].interface;
        assert!(
            interface
                .iter()
                .any(|&var| ir.globals.get_initializer(var).is_some())
        );
    });
}

#[test]
fn conditional_descriptor_read_is_not_speculated() {
    check_shader("conditional-ubo-copy-read-unconditionally.frag", |ir| {
        assert_all_conditional(ir, &find_accesses(ir, Op::Load, Modes::UBO));
    });
}

#[test]
fn untyped_descriptor_index_is_not_hoisted() {
    check_shader("untyped-descriptor-index-leaves-its-branch.spvasm", |ir| {
        assert_all_conditional(ir, &find_instrs(ir, Op::Store));
        assert_all_conditional(ir, &find_instrs(ir, Op::UntypedAccessChainKHR));
    });
}

#[test]
fn no_store_is_added_to_an_unwritten_output() {
    check_shader("unwritten-point-size-takes-another-value.vert", |ir| {
        let mut stores = find_accesses(ir, Op::Store, Modes::OUTPUT);
        stores.retain(|&store| {
            ir.get_shape(ir.get_arg(store, 1))
                .is_some_and(|shape| shape.rows == 1)
        });
        assert_all_conditional(ir, &stores);
    });
}

#[test]
fn guarded_float_to_integer_conversion_is_not_speculated() {
    check_shader("float-to-int-speculated-past-range-check.comp", |ir| {
        assert_all_conditional(ir, &find_instrs(ir, Op::ConvertFToS));
    });
}

#[test]
fn guarded_poison_reaches_no_branch() {
    for name in [
        "guarded-shift-poison-reaches-branch.comp",
        "guarded-subgroup-poison-reaches-branch.comp",
        "no-wrap-poison-reaches-branch.spvasm",
        "guarded-square-root-poison-through-select.comp",
    ] {
        assert_op_counts(name, &[(Op::LogicalAnd, 0), (Op::LogicalOr, 0)]);
    }
}

#[test]
fn min_and_max_keep_their_results_for_nan() {
    assert_op_counts(
        "min-then-max-clamp-flips-nan.comp",
        &[(Op::FMin, 1), (Op::FMax, 1)],
    );
    assert_op_counts(
        "max-with-zero-removes-nan.comp",
        &[(Op::FMax, 2), (Op::FClamp, 1)],
    );
}

#[test]
fn half_products_are_not_factored() {
    assert_op_counts(
        "half-average-overflows-after-factoring.comp",
        &[(Op::FMul, 2)],
    );
}

#[test]
fn tested_values_keep_their_nans() {
    assert_op_counts("nan-test-folded-through-sum.comp", &[(Op::IsNan, 2)]);
    assert_op_counts("nan-tests-without-isnan.comp", &[(Op::FMul, 3)]);
}

#[test]
fn select_keeps_the_fast_math_mode_of_its_phi() {
    check_shader("fast-math-mode-lost-from-phi.spvasm", |ir| {
        let tested = ir
            .get_arg(find_instrs(ir, Op::IsNan)[0], 0)
            .as_instr()
            .unwrap();
        let mut annotations = ir.globals.iter_annotations(ir.get_annotations(tested));
        let mode = annotations
            .find(|annotation| annotation.get_decoration() == Some(Decoration::FPFastMathMode));
        assert_eq!(mode.unwrap().operands[1].as_literal(), Some(0));
    });
}

#[test]
fn specialized_conversion_respects_the_rounding_mode() {
    let module = run_pipeline(
        SPECIALIZE,
        read_shader("freeze-spec-fconvert-ignores-rtz.comp"),
    );
    assert!(
        module
            .iter_decls()
            .any(|decl| module.get_op(decl) == Op::SpecConstantOp)
    );
}

#[test]
fn exact_floats_fold_nothing_implementation_defined() {
    let mut module = read_shader("exact-floats-folds-implementation-defined-bits.comp");
    module.protect_all_floats();
    let module = run_pipeline(OPTIMIZE, module);
    let ir = module.get_view(module.get_header().entry_points[0].func);
    for op in [Op::FSign, Op::FMin, Op::FMul] {
        assert_eq!(find_instrs(ir, op).len(), 1, "count of {op}");
    }
}

#[test]
fn workgroup_polling_loop_reloads_its_flag() {
    check_shader("workgroup-polling-loop-removed.comp", |ir| {
        let is_in_loop = |&load: &Instr| {
            ir.block_index()
                .get_innermost_loop(ir.block_of(load))
                .is_some()
        };
        assert!(
            find_accesses(ir, Op::Load, Modes::SHARED)
                .iter()
                .any(is_in_loop)
        );
    });
}

#[test]
fn workgroup_read_remains_in_its_break_block() {
    check_shader("workgroup-copy-read-after-loop-merge.comp", |ir| {
        assert_all_conditional(ir, &find_accesses(ir, Op::Load, Modes::SHARED));
    });
}

#[test]
fn extreme_constant_factors_are_not_grouped() {
    assert_op_counts(
        "grouped-constant-factors-overflow.comp",
        &[(Op::VectorTimesScalar, 5), (Op::FDiv, 1)],
    );
}

#[test]
fn bitwise_and_indirect_nan_tests_keep_their_nans() {
    assert_op_counts("nan-tests-not-recognized.comp", &[(Op::FMul, 5)]);
    assert_op_counts("nan-test-exposed-by-inlining.comp", &[(Op::FMul, 1)]);
}

#[test]
fn store_before_an_aliased_fetch_is_preserved() {
    assert_op_counts(
        "store-before-aliased-texel-fetch-removed.spvasm",
        &[(Op::Store, 2)],
    );
}
