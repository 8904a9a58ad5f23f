//! Regression shaders, each for a kind of miscompile that released optimizers have had. The opening
//! comment of each describes it.
//!
//! `shaders/` has the sources, and `built/` their output from `glslang -V` or `spirv-as` for Vulkan
//! 1.2. Each shader runs under `--check` and `--verify`, which covers its requirements on results.
//! The functions below check its structural requirements.

use shadewright::interpret::{VerificationResult, verify};
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::spirv;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

fn get_directory(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/traps")
        .join(name)
}

fn check_shader(name: &str, assertions: &[fn(&Module, &Module)]) {
    let input = spirv::read_bytes(
        &std::fs::read(get_directory("built").join(format!("{name}.spv"))).unwrap(),
    )
    .unwrap();
    for (pipeline, is_exact) in [(OPTIMIZE, false), (OPTIMIZE, true), (OPTIMIZE_SIZE, false)] {
        let mut module = input.clone();
        if is_exact {
            module.protect_all_floats();
        }
        let result = verify(&PassManager::new(pipeline), &mut module, true, &mut ())
            .unwrap_or_else(|error| panic!("{error}"));
        assert!(
            matches!(result, VerificationResult::Verified { .. }),
            "{result}"
        );
        assert!(
            module.count_instrs() < input.count_instrs()
                || module.iter_functions().count() < input.iter_functions().count()
        );
        let output = spirv::read(&spirv::write(&module).unwrap()).unwrap();
        assertions
            .iter()
            .for_each(|assertion| assertion(&input, &output));
    }
}

macro_rules! regression_tests {
    ($($test:ident: $file:literal $(=> $assertion:ident)?;)*) => {
        $(#[test]
        fn $test() {
            check_shader($file, &[$($assertion)?]);
        })*

        #[test]
        fn every_shader_has_a_test() {
            let mut files: Vec<_> = get_directory("shaders").read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
            files.sort();
            assert_eq!(files, [$($file),*]);
        }
    };
}

regression_tests! {
    aliased_bindings: "aliased-bindings.comp";
    atomic_and_volatile: "atomic-and-volatile.comp" => assert_atomics_and_volatile_accesses_preserved;
    buffer_load_forwarding: "buffer-load-forwarding.comp";
    copy_between_layouts: "copy-between-layouts.comp";
    debug_info: "debug-info.spvasm" => assert_lines_and_scopes_preserved;
    derivative_before_branch: "derivative-before-branch.frag" => assert_derivatives_outside_branches;
    discard_in_continue: "discard-in-continue.frag" => assert_discard_preserved;
    emit_vertex: "emit-vertex.geom" => assert_outputs_stored_before_each_emit;
    float_folding: "float-folding.comp";
    initializer_in_called_function: "initializer-in-called-function.spvasm";
    inout_copy_semantics: "inout-copy-semantics.comp";
    interface_kept: "interface-kept.vert" => assert_interface_preserved;
    local_array_dynamic_index: "local-array-dynamic-index.comp";
    narrow_integer_folding: "narrow-integer-folding.comp";
    negate_and_divide: "negate-and-divide.comp";
    nonuniform_descriptor: "nonuniform-descriptor.comp" => assert_non_uniform_preserved;
    partial_vector_writes: "partial-vector-writes.comp";
    phi_swap_lost_copy: "phi-swap-lost-copy.comp";
    precise_rounding: "precise-rounding.comp" => assert_exact_flags_preserved;
    private_two_entry_points: "private-two-entry-points.spvasm" => assert_interfaces_list_used_variables;
    relaxed_precision: "relaxed-precision.frag" => assert_precisions_preserved;
    return_from_nested_loops: "return-from-nested-loops.comp";
    sampled_image_stays_in_block: "sampled-image-stays-in-block.frag" => assert_sampled_images_in_user_blocks;
    shared_across_barrier: "shared-across-barrier.comp";
    shifts_and_masks: "shifts-and-masks.comp";
    signed_zero_nan: "signed-zero-nan.comp" => assert_exact_flags_preserved;
    signedness_from_opcode: "signedness-from-opcode.spvasm";
    spec_constant_defaults: "spec-constant-defaults.comp" => assert_specialization_constants_preserved;
    subgroup_in_branch: "subgroup-in-branch.comp" => assert_subgroup_operations_not_moved;
    switch_fall_through: "switch-fall-through.comp";
    unreachable_merge: "unreachable-merge.spvasm";
    unroll_odd_bounds: "unroll-odd-bounds.comp";
}

fn iter_instrs(module: &Module) -> impl Iterator<Item = (View<'_>, Instr)> {
    module
        .iter_functions()
        .map(|func| module.get_view(func))
        .flat_map(|ir| {
            ir.body
                .block_index()
                .order()
                .iter()
                .flat_map(move |&block| ir.body.instrs(block))
                .map(move |instr| (ir, instr))
        })
}

fn filter_by_op(module: &Module, op: Op) -> impl Iterator<Item = (View<'_>, Instr)> {
    iter_instrs(module).filter(move |(ir, instr)| ir.get_op(*instr) == op)
}

fn is_in_construct(ir: View<'_>, instr: Instr) -> bool {
    ir.block_index()
        .get_enclosing_construct(ir.block_of(instr))
        .is_some()
}

fn get_variable_name(ir: View<'_>, pointer: Value) -> Option<String> {
    ir.globals.get_name(ir.get_root_variable(pointer)?)
}

fn assert_atomics_and_volatile_accesses_preserved(_: &Module, output: &Module) {
    let count_mail_accesses = |op| {
        filter_by_op(output, op)
            .filter(|&(ir, instr)| {
                get_variable_name(ir, ir.get_arg(instr, 0)).as_deref() == Some("mail")
            })
            .count()
    };
    assert_eq!(
        [
            count_mail_accesses(Op::Load),
            count_mail_accesses(Op::Store)
        ],
        [3, 2]
    );
    assert_eq!(
        [Op::AtomicIAdd, Op::AtomicCompareExchange].map(|op| filter_by_op(output, op).count()),
        [3, 1]
    );
}

fn assert_lines_and_scopes_preserved(_: &Module, output: &Module) {
    for (ir, instr) in iter_instrs(output).filter(|&(ir, instr)| {
        ir.get_op(instr).get_kind() == Kind::Alu || ir.get_op(instr) == Op::Store
    }) {
        assert!(
            ir.globals.get_location(ir.get_loc(instr)).scope.is_some(),
            "a {} has no scope",
            ir.get_op(instr)
        );
    }
    assert!(
        filter_by_op(output, Op::Store).all(|(ir, store)| ir
            .globals
            .get_location(ir.get_loc(store))
            .span
            .is_some())
    );
    let mut records = output
        .iter_functions()
        .flat_map(|func| output.get_body(func).get_debug_records());
    assert!(records.any(|record| record.get_op() == Some(DebugOp::VALUE)));
}

fn assert_derivatives_outside_branches(_: &Module, output: &Module) {
    let iter_derivatives =
        || filter_by_op(output, Op::DPdxFine).chain(filter_by_op(output, Op::DPdyFine));
    assert_eq!(iter_derivatives().count(), 3);
    assert!(iter_derivatives().all(|(ir, instr)| !is_in_construct(ir, instr)));
}

fn assert_discard_preserved(_: &Module, output: &Module) {
    let discards: Vec<_> = filter_by_op(output, Op::Kill).collect();
    assert!(
        !discards.is_empty()
            && discards
                .iter()
                .all(|&(ir, kill)| !ir.block_index().is_in_continue_construct(ir.block_of(kill)))
    );
}

fn assert_outputs_stored_before_each_emit(_: &Module, output: &Module) {
    let mut store_count = 0;
    for (ir, instr) in iter_instrs(output) {
        match ir.get_op(instr) {
            Op::Store if ir.get_modes(ir.get_arg(instr, 0)) == Modes::OUTPUT => store_count += 1,
            Op::EmitVertex => assert_eq!(std::mem::take(&mut store_count), 3),
            _ => {}
        }
    }
    assert!(filter_by_op(output, Op::EmitVertex).next().is_some());
}

/// The lines that declare types and variables, without the numbers of unnamed ones.
fn format_declarations(module: &Module) -> Vec<String> {
    let text = shadewright::text::print(module);
    let lines = text.lines().take_while(|line| !line.starts_with("fn "));
    let lines = lines.filter(|line| {
        !line.is_empty() && !line.starts_with("EntryPoint") && !line.contains("ExtInstImport")
    });
    lines
        .map(|line| {
            line.split('@')
                .map(|rest| rest.trim_start_matches(char::is_numeric))
                .collect()
        })
        .collect()
}

fn assert_interface_preserved(input: &Module, output: &Module) {
    assert_eq!(format_declarations(input), format_declarations(output));
    let get_interface_names = |module: &Module| -> BTreeSet<_> {
        module.get_header().entry_points[0]
            .interface
            .iter()
            .map(|&var| module.get_name(var))
            .collect()
    };
    assert_eq!(get_interface_names(input), get_interface_names(output));
    assert!(
        format_declarations(output)
            .iter()
            .any(|line| line.contains("Invariant"))
    );
}

fn assert_non_uniform_preserved(_: &Module, output: &Module) {
    let table_loads = filter_by_op(output, Op::Load).filter(|&(ir, load)| {
        get_variable_name(ir, ir.get_arg(load, 0)).as_deref() == Some("table")
    });
    let is_marked = |(ir, load): (View<'_>, Instr)| {
        ir.flags(ir.get_arg(load, 0).as_instr().unwrap())
            .contains(Flags::NON_UNIFORM)
    };
    let non_uniform_flags: Vec<bool> = table_loads.map(is_marked).collect();
    // One access has an index that all invocations share.
    assert!(
        non_uniform_flags.len() >= 3
            && non_uniform_flags
                .iter()
                .filter(|&&is_marked| !is_marked)
                .count()
                == 1,
        "{non_uniform_flags:?}"
    );
}

fn assert_exact_flags_preserved(_: &Module, output: &Module) {
    let arithmetic: Vec<_> = [Op::FAdd, Op::FSub, Op::FMul]
        .into_iter()
        .flat_map(|op| filter_by_op(output, op))
        .collect();
    assert!(
        arithmetic.len() >= 4
            && arithmetic
                .iter()
                .all(|(ir, instr)| ir.flags(*instr).contains(Flags::EXACT))
    );
    assert!(
        filter_by_op(output, Op::Fma)
            .chain(filter_by_op(output, Op::Dot))
            .next()
            .is_none()
    );
}

fn assert_interfaces_list_used_variables(_: &Module, output: &Module) {
    for entry in &output.get_header().entry_points {
        let mut used = Vec::new();
        let mut functions = vec![entry.func];
        while let Some(ir) = functions.pop().map(|func| output.get_view(func)) {
            used.extend(
                ir.iter_variable_derefs()
                    .map(|(var, _)| var)
                    .filter(|&var| output.get_mode(var) != Modes::FUNCTION),
            );
            functions.extend(
                ir.iter_all_instrs()
                    .filter_map(|instr| ir.get_operands(instr).first()?.as_func()),
            );
        }
        let mut listed = entry.interface.clone();
        listed.sort();
        used.sort();
        used.dedup();
        assert_eq!(listed, used);
    }
}

fn assert_precisions_preserved(_: &Module, output: &Module) {
    let is_relaxed = |ir: View<'_>, instr| ir.flags(instr).contains(Flags::RELAXED);
    let (ir, difference) = filter_by_op(output, Op::FSub).next().unwrap();
    assert!(
        !is_relaxed(ir, ir.get_arg(difference, 0).as_instr().unwrap()),
        "the full-precision product is relaxed"
    );
    let adds_eighth = |&(ir, sum): &(View<'_>, Instr)| {
        ir.get_bits(ir.get_arg(sum, 1)) == Some(0.125f32.to_bits().into())
    };
    let copies: Vec<_> = filter_by_op(output, Op::FAdd).filter(adds_eighth).collect();
    assert!(!copies.is_empty() && copies.iter().all(|&(ir, sum)| is_relaxed(ir, sum)));
    let words = spirv::write(output).unwrap();
    let mut relaxed: Vec<u32> = words
        .windows(3)
        .filter(|window| window[0] == 0x3_0047 && window[2] == 0)
        .map(|window| window[1])
        .collect();
    relaxed.sort_unstable();
    assert!(
        relaxed.windows(2).all(|pair| pair[0] != pair[1]),
        "an id is decorated twice"
    );
}

fn assert_sampled_images_in_user_blocks(_: &Module, output: &Module) {
    assert_eq!(filter_by_op(output, Op::ImageSampleExplicitLod).count(), 4);
    for (ir, sample) in filter_by_op(output, Op::ImageSampleExplicitLod) {
        let image = ir
            .get_def_with_op(ir.get_arg(sample, 0), Op::SampledImage)
            .unwrap();
        assert_eq!(ir.block_of(image), ir.block_of(sample));
    }
}

fn assert_specialization_constants_preserved(input: &Module, output: &Module) {
    let list_spec_constants = |module| {
        format_declarations(module)
            .into_iter()
            .filter(|line| line.contains("SpecId"))
            .collect::<Vec<_>>()
    };
    assert_eq!(list_spec_constants(input), list_spec_constants(output));
    assert!(list_spec_constants(output).len() >= 4);
}

fn assert_subgroup_operations_not_moved(input: &Module, output: &Module) {
    let list_subgroup_operations = |module| -> Vec<(Op, bool)> {
        let operations = iter_instrs(module)
            .filter(|(ir, instr)| ir.get_op(*instr).get_name().starts_with("GroupNonUniform"));
        operations
            .map(|(ir, instr)| (ir.get_op(instr), is_in_construct(ir, instr)))
            .collect()
    };
    assert_eq!(
        list_subgroup_operations(input),
        list_subgroup_operations(output)
    );
    assert_eq!(list_subgroup_operations(output).len(), 7);
}
