//! Inputs whose output must be valid. `.ci/checks/regressions` validates the same outputs with
//! spirv-val.

use crate::load_shader;
use shadewright::passes::*;
use shadewright::pipelines::{LEGALIZE_HLSL, OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::specialize::Specializer;
use shadewright::{Error, Options, optimize, spirv, text};

fn run_passes(name: &str, passes: Pipeline) -> Result<Vec<u32>, Error> {
    optimize(
        &load_shader(&format!("invalid-output/{name}")),
        &Options {
            passes,
            ..Options::default()
        },
    )
}

/// Checks the binary `words`, and returns its text form.
fn validate_and_print(words: &[u32]) -> String {
    spirv::validate_binary(words).unwrap();
    text::print(&spirv::read(words).unwrap())
}

fn optimize_to_text(name: &str, passes: Pipeline) -> String {
    validate_and_print(&run_passes(name, passes).unwrap())
}

fn write_to_text(source: &str) -> String {
    validate_and_print(&spirv::write(&text::parse(source).unwrap()).unwrap())
}

/// The opcode and operands of each instruction in `words`.
fn decode_instructions(words: &[u32]) -> Vec<(Op, &[u32])> {
    let mut remaining = &words[5..];
    let mut instructions = Vec::new();
    while let Some(&first) = remaining.first() {
        let (instruction, rest) = remaining.split_at(first as usize >> 16);
        instructions.push((Op::from_spirv(first as u16).unwrap(), &instruction[1..]));
        remaining = rest;
    }
    instructions
}

/// Asserts that no local or private variable in `words` has a decorated type at any depth, and counts those variables.
fn count_variables_without_layout(words: &[u32]) -> usize {
    let module = spirv::read(words).unwrap();
    let variables = module
        .iter_decls()
        .filter_map(|decl| module.get_decl_operand(decl).as_var());
    let internal: Vec<Var> = variables
        .filter(|&var| {
            module
                .get_mode(var)
                .intersects(Modes::FUNCTION | Modes::PRIVATE)
        })
        .collect();
    for &var in &internal {
        for decoration in [Decoration::Offset, Decoration::ArrayStride] {
            assert!(
                !module.may_contain_decoration(module.get_value_type(var).unwrap(), decoration),
                "{}",
                text::print(&module)
            );
        }
    }
    internal.len()
}

#[test]
fn writes_alias_scopes_before_the_first_type() {
    let words = run_passes("alias-scope-declared-after-types.spvasm", pipeline![]).unwrap();
    let instructions = decode_instructions(&words);
    let find_index = |op| {
        instructions
            .iter()
            .position(|instruction| instruction.0 == op)
            .unwrap()
    };
    assert!(find_index(Op::AliasDomainDeclINTEL) < find_index(Op::TypeVoid));
}

#[test]
fn merged_return_value_has_no_explicit_layout() {
    let words = run_passes(
        "merge-return-local-has-explicit-layout.spvasm",
        pipeline![merge_returns],
    )
    .unwrap();
    assert_eq!(count_variables_without_layout(&words), 1);
    assert_eq!(validate_and_print(&words).matches("ReturnValue").count(), 1);
}

#[test]
fn removes_explicit_layouts_from_nested_initialized_and_copied_variables() {
    let source = r#"swir 1
        spirv 1.5
        EntryPoint GLCompute, @main, "main"
        @Row = array<u32, 2> [ArrayStride 4]
        @Item = struct { row: @Row [Offset 0], count: u32 [Offset 8] }
        @Data = struct { item: @Item [Offset 0] } [Block]
        var @data: StorageBuffer @Data [DescriptorSet 0, Binding 0]
        var @saved: Private @Item = @Item(@Row(1u, 2u), 3u)
        fn @main() {
          var %local: @Item
          %item = DerefStruct @data, 0
          CopyMemory %local, %item, Volatile
          %saved_row = DerefStruct @saved, 0
          %row = Load %saved_row
          %local_row = DerefStruct %local, 0
          Store %local_row, %row
          CopyMemory %item, %local
          Return
        }"#;
    let words = spirv::write(&text::parse(source).unwrap()).unwrap();
    assert_eq!(count_variables_without_layout(&words), 2);
    let output = validate_and_print(&words);
    assert_eq!(output.matches("Volatile").count(), 2, "{output}");
    assert_eq!(output.matches("CopyLogical").count(), 4, "{output}");
}

#[test]
fn merge_return_respects_the_nesting_limit() {
    let name = "return-at-depth-1023";
    assert_eq!(
        run_passes(name, pipeline![merge_returns]).unwrap(),
        run_passes(name, pipeline![]).unwrap()
    );
}

#[test]
fn opencl_debug_declare_has_no_indexes() {
    for passes in [
        OPTIMIZE,
        OPTIMIZE_SIZE,
        LEGALIZE_HLSL,
        pipeline![split_vars],
    ] {
        // The reader checks the operand count against the set's grammar.
        let output = optimize_to_text("split-variable-debug-declare-with-index.spvasm", passes);
        assert!(output.contains("array<f32, 64>"), "{output}");
    }
}

#[test]
fn writes_no_undef_of_a_storage_only_type() {
    let output = optimize_to_text("undef-of-storage-only-half.spvasm", OPTIMIZE);
    assert!(!output.contains("undef<f16>"), "{output}");
    let output = write_to_text(
        r#"swir 1
        spirv 1.3
        Capability Shader
        Capability StorageBuffer16BitAccess
        EntryPoint GLCompute, @main, "main"
        @Data = struct { pair: vec2<u16> [Offset 0] } [Block]
        var @data: StorageBuffer @Data [DescriptorSet 0, Binding 0]
        fn @main() {
          %pair = DerefStruct @data, 0
          Store %pair, undef<vec2<u16>>
          Return
        }"#,
    );
    assert!(output.contains("SConvert undef<vec2<i32>>"), "{output}");
}

#[test]
fn conditional_branch_targets_differ() {
    let output = optimize_to_text(
        "unroll-gives-equal-branch-targets.comp",
        pipeline![vars_to_ssa, unroll_loops],
    );
    assert!(!output.contains("BranchConditional"), "{output}");
    let output = write_to_text(
        r#"swir 1
        spirv 1.6
        EntryPoint GLCompute, @main, "main"
        var @flag: Private bool
        fn @main() {
        ^entry:
          %flag = Load @flag
          BranchConditional %flag, ^body, ^body merge ^end
        ^body:
          %copy: bool = Phi %flag, ^entry
          Store @flag, %copy
          BranchConditional %copy, ^end, ^end
        ^end:
          Return
        }"#,
    );
    assert_eq!(output.matches("BranchConditional").count(), 1, "{output}");
}

#[test]
fn loads_an_image_in_each_block_that_samples_it() {
    let input = load_shader("semantics/image-load-consumed-in-another-block.frag");
    let output = validate_and_print(&optimize(&input, &Options::default()).unwrap());
    assert_eq!(output.matches("Load @tex").count(), 2, "{output}");
}

#[test]
fn rematerialized_handles_keep_non_uniform() {
    let output = optimize_to_text("separate-sampler-consumed-in-other-blocks.frag", OPTIMIZE);
    assert_eq!(output.matches("Load @nearest").count(), 3, "{output}");
    let words = run_passes("separate-sampler-consumed-in-other-blocks.frag", OPTIMIZE).unwrap();
    let module = spirv::read(&words).unwrap();
    let ir = module.get_view(module.iter_functions().next().unwrap());
    let samples: Vec<Instr> = ir
        .iter_all_instrs()
        .filter(|&instr| ir.get_op(instr).get_kind() == Kind::Tex)
        .collect();
    assert_eq!(samples.len(), 3);
    for sample in samples {
        let sampled_image = ir.get_arg(sample, 0).as_instr().unwrap();
        assert_eq!(ir.block_of(sampled_image), ir.block_of(sample), "{output}");
        assert!(
            ir.flags(sampled_image).contains(Flags::NON_UNIFORM),
            "{output}"
        );
    }
}

#[test]
fn validator_rejects_a_binary_that_consumes_an_image_in_another_block() {
    let mut module = spirv::read(&load_shader(
        "semantics/image-load-consumed-in-another-block.frag",
    ))
    .unwrap();
    shadewright::validate::validate_binary_rules(&module).unwrap();
    PassManager::new(pipeline![cse]).run(&mut module).unwrap();
    let error = shadewright::validate::validate_binary_rules(&module).unwrap_err();
    assert!(error.cause.contains("consumed in another block"), "{error}");
}

#[test]
fn legalization_flattens_arrays_of_arrays() {
    let output = optimize_to_text(
        "legalize-keeps-array-of-arrays-of-textures.frag.hlsl",
        LEGALIZE_HLSL,
    );
    assert!(
        output.contains(", 6>") && output.contains("@cascades, 5u"),
        "{output}"
    );
    let output = optimize_to_text(
        "legalize-indexes-array-of-arrays-at-run-time.frag.hlsl",
        LEGALIZE_HLSL,
    );
    assert!(
        output.contains(", 24>") && !output.contains("array<array"),
        "{output}"
    );
    assert!(
        output.contains(", 12u") && output.contains(", 4u"),
        "{output}"
    );
}

#[test]
fn legalization_flattens_arrays_whose_lengths_are_specializable() {
    let output = optimize_to_text(
        "legalize-specialized-array-of-arrays.frag.hlsl",
        LEGALIZE_HLSL,
    );
    assert!(!output.contains("array<array"), "{output}");
    let mut module = text::parse(&output).unwrap();
    let values = "0:5 1:7".parse().unwrap();
    module = Specializer::default().variant(&module, &values).unwrap();
    PassManager::new(OPTIMIZE).run_checked(&mut module).unwrap();
    // The dimensions are 5, 2 and 7, and the indices are 1, 1 and 2.
    let output = text::print(&module);
    assert!(output.contains("@textures, 23u"), "{output}");
    let textures = module
        .iter_variables()
        .find(|&var| module.get_name(var).as_deref() == Some("textures"));
    let array = module.get_value_type(textures.unwrap()).unwrap();
    assert_eq!(module.get_element_count(array), Some(70));
}

#[test]
fn constant_texel_offsets_become_const_offset() {
    for passes in [LEGALIZE_HLSL, OPTIMIZE, OPTIMIZE_SIZE] {
        let output = optimize_to_text("legalize-keeps-constant-offset-operand.frag.hlsl", passes);
        assert!(
            output.contains("Lod|ConstOffset, 0.0, vec2<i32>(1, -1)"),
            "{output}"
        );
    }
}

#[test]
fn legalization_unrolls_only_the_loops_that_offsets_depend_on() {
    let output = optimize_to_text(
        "legalize-unrolls-for-texel-offsets.frag.hlsl",
        LEGALIZE_HLSL,
    );
    assert_eq!(output.matches("|ConstOffset").count(), 14, "{output}");
    assert_eq!(output.matches(" continue ").count(), 1, "{output}");
}

#[test]
fn legalization_removes_only_illegal_interface_variables() {
    let output = optimize_to_text(
        "legalize-keeps-unused-illegal-input.frag.hlsl",
        LEGALIZE_HLSL,
    );
    assert!(
        !output.contains("Input bool") && output.contains("tint"),
        "{output}"
    );
    let output = optimize_to_text("legalize-keeps-empty-output.vert.hlsl", LEGALIZE_HLSL);
    assert!(
        !output.contains(": Output") && output.contains("@normal: Input"),
        "{output}"
    );
}

#[test]
fn legalization_fails_if_illegal_code_remains() {
    for (name, expected) in [
        ("legalize-refuses-run-time-offset.frag.hlsl", "texel offset"),
        (
            "legalize-refuses-used-illegal-input.frag.hlsl",
            "`selected` is used",
        ),
    ] {
        let message = run_passes(name, LEGALIZE_HLSL).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_built_in_that_is_legal_in_one_listing_stage_is_preserved() {
    shadewright::testing::check_unchanged(
        pipeline![remove_illegal_interface_variables],
        r#"swir 1
        EntryPoint Vertex, @vertex, "vertex", @position
        EntryPoint Fragment, @fragment, "fragment", @position
        var @position: Input vec4<f32> [BuiltIn FragCoord]
        fn @vertex() {
          Return
        }
        fn @fragment() {
          Return
        }"#,
    );
}
