//! Valid inputs that must be read, or be rejected with the name of the unsupported feature.

use crate::load_shader;
use shadewright::prelude::*;
use shadewright::{Options, optimize, spirv, text};

/// Optimizes `words`, checks that the result round-trips through `.swir`, and returns that text.
fn optimize_to_text(words: &[u32]) -> String {
    let output = optimize(words, &Options::default()).unwrap();
    spirv::validate_binary(&output).unwrap();
    let printed = text::print(&spirv::read(&output).unwrap());
    let reparsed = text::parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    assert_eq!(
        spirv::write(&reparsed).unwrap().len(),
        output.len(),
        "{printed}"
    );
    assert_eq!(text::print(&reparsed), printed);
    printed
}

fn assert_output_contains(name: &str, expected: &str) {
    let output = optimize_to_text(&load_shader(&format!("rejected-input/{name}")));
    assert!(output.contains(expected), "{output}");
}

/// A compute shader with `header` among its declarations and `body` as its code.
fn assemble_module(header: &str, body: &str) -> Vec<u32> {
    let source = format!(
        r#"swir 1
        spirv 1.3
        Capability Shader
        EntryPoint GLCompute, @main, "main"
        @Data = struct {{ value: f32 [Offset 0] }} [Block]
        var @data: StorageBuffer @Data [DescriptorSet 0, Binding 0]
        {header}
        fn @main() {{
          %value = DerefStruct @data, 0
          {body}
          Return
        }}"#
    );
    spirv::write(&text::parse(&source).unwrap()).unwrap()
}

/// Inserts an instruction before the last `Return` of `words`.
fn insert_instruction(words: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    let index = words.len() - 2;
    let first_word = (operands.len() as u32 + 1) << 16 | opcode;
    words.splice(
        index..index,
        [first_word].into_iter().chain(operands.iter().copied()),
    );
}

#[test]
fn reads_alias_scope_memory_operands() {
    let words = load_shader("rejected-input/alias-scope-memory-operand-refused.spvasm");
    let output = spirv::write(&spirv::read(&words).unwrap()).unwrap();
    assert!(text::print(&spirv::read(&output).unwrap()).contains("AliasScopeINTELMask"));
    assert!(optimize_to_text(&words).contains("AliasScopeListDeclINTEL"));
}

#[test]
fn names_the_unsupported_graph_extension() {
    let message = spirv::read(&load_shader("rejected-input/arm-graph-refused.spvasm"))
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("SPV_ARM_graph is unsupported"),
        "{message}"
    );
}

#[test]
fn reads_revision_7_of_the_grammar() {
    assert_output_contains("four-bit-float-capability-refused.comp", "Float4E2M1EXT");
    assert_output_contains(
        "grammar-revision-4-refuses-newer-capability.spvasm",
        "Capability Float4EXT",
    );
    assert_output_contains("hit-object-from-query-hit-kind-refused.rgen", ", 7u");
}

#[test]
fn reads_long_vectors_of_one_or_no_component() {
    assert_output_contains(
        "long-vector-of-one-component-refused.comp",
        "vec1<f32> = FMul",
    );
    assert_output_contains(
        "spec-sized-vector-empty-constant-refused.spvasm",
        "SpecId 0",
    );
}

#[test]
fn drops_an_extra_local_operand_of_a_debug_line() {
    let words = load_shader("rejected-input/newer-debug-line-operand-refused.spvasm");
    let output = optimize_to_text(&words);
    assert!(
        output.contains("IAdd") && output.contains("DebugLine"),
        "{output}"
    );
}

#[test]
fn parses_the_former_names_of_renamed_opcodes_and_enumerants() {
    let words = assemble_module(
        "Capability SplitBarrierINTEL",
        "ControlBarrierArriveINTEL 2u, 2u, 0u",
    );
    let output = optimize_to_text(&words);
    assert!(
        output.contains("SplitBarrierEXT") && output.contains("ControlBarrierArriveEXT"),
        "{output}"
    );
    assert_eq!(
        Op::from_name("CooperativeMatrixConvertNV"),
        Some(Op::CooperativeMatrixConvertUseEXT)
    );
}

#[test]
fn passes_unknown_declarations_through() {
    let header = r#"Capability 60001
        Extension "SPV_XYZ_future"
        ExecutionMode @main, 60002
        ExecutionMode @main, 60003, 1, 4000000000
        ExecutionModeId @main, 60004, 77u
        var @literal: Output f32 [Location 0, 60005 3 4]
        var @id: Output f32 [Location 1, 60006 78u]
        var @text: Output f32 [Location 2, 60007 "label"]
        var @built_in: Input u32 [BuiltIn 60008]
        var @storage: 60009 f32"#;
    let output = optimize_to_text(&assemble_module(
        header,
        "%loaded = Load @storage\nStore %value, %loaded",
    ));
    for expected in [
        "Capability 60001",
        "SPV_XYZ_future",
        "@main, 60002",
        "60003, 1, 4000000000",
        "60004, 77u",
        "60005 3 4",
        "60006 78u",
        "60007 \"label\"",
        "BuiltIn 60008",
        "60009 f32",
    ] {
        assert!(output.contains(expected), "{expected}\n{output}");
    }
}

#[test]
fn passes_an_unknown_mask_bit_without_parameters_through() {
    let output = optimize_to_text(&assemble_module("", "Store %value, 1.0, Aligned|1024, 4"));
    assert!(output.contains("Aligned|1024, 4"), "{output}");
}

#[test]
fn names_an_unknown_opcode_and_the_unknown_extension() {
    let mut words = assemble_module(
        "Extension \"SPV_XYZ_future\"\nExtension \"SPV_KHR_16bit_storage\"",
        "",
    );
    insert_instruction(&mut words, 60000, &[1]);
    let message = spirv::read(&words).unwrap_err().to_string();
    assert!(
        message.contains("opcode 60000 is unsupported") && message.contains("SPV_XYZ_future"),
        "{message}"
    );
    assert!(!message.contains("16bit"), "{message}");
}

#[test]
fn names_an_unknown_mask_bit_whose_parameters_may_be_ids() {
    const OP_STORE: u32 = 62;
    let mut words = assemble_module("Capability 60001", "");
    insert_instruction(&mut words, OP_STORE, &[1, 1, 1024, 1]);
    let message = spirv::read(&words).unwrap_err().to_string();
    assert!(
        message.contains("MemoryAccess 1024 is unsupported")
            && message.contains("capability 60001"),
        "{message}"
    );
}

#[test]
fn accesses_with_an_unknown_decoration_or_mask_bit_are_preserved() {
    let count_loads = |decoration: &str, access: &str| {
        let header = format!("var @input: Input f32 [Location 0{decoration}]");
        let body = format!(
            "%a = Load @input{access}\n%b = Load @input{access}\n%sum = FAdd %a, %b\nStore %value, %sum"
        );
        optimize_to_text(&assemble_module(&header, &body))
            .matches("Load @input")
            .count()
    };
    assert_eq!(count_loads("", ""), 1);
    assert_eq!(count_loads(", 60005", ""), 2);
    assert_eq!(count_loads("", ", 1024"), 2);
}

#[test]
fn an_unknown_execution_mode_makes_floats_exact() {
    let body = "%a = Load %value\n%b = FMul %a, 0.1\n%c = FMul %b, 0.3\nStore %value, %c";
    let count_products = |header| {
        optimize_to_text(&assemble_module(header, body))
            .matches("FMul")
            .count()
    };
    assert_eq!(count_products(""), 1);
    assert_eq!(count_products("ExecutionMode @main, 60002"), 2);
}
