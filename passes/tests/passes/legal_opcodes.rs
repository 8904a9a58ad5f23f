//! The passes that replace opcodes which a stage or an operand order does not allow.

use shadewright::passes::{mark_forward_references, replace_invalid_instrs};
use shadewright::testing::{Test, expect};
use shadewright::{spirv, text};

const SHADER: &str = "
    var @result: Output f32 [Location 0]
    fn @shade() {
      %slope = DPdx 1.0
      Store @result, %slope
      ControlBarrier 2u, 2u, 0u
      Return
    }
    fn @main() {
      FunctionCall @shade
      Return
    }";

fn replace_with_header(header: &str) -> String {
    let test = Test::new(&replace_invalid_instrs, &format!("{header}{SHADER}"));
    text::print(&test.unverified().output())
}

#[test]
fn replaces_what_the_stage_does_not_allow() {
    let source = format!("EntryPoint Vertex, @main, \"main\"{SHADER}");
    Test::new(&replace_invalid_instrs, &source)
        .unverified()
        .gives(expect![[r#"
            EntryPoint Vertex, @main, "main"

            var @result: Output f32 [Location 0]

            fn @shade() {
              Store @result, -6.2598534e18
              Return
            }

            fn @main() {
              FunctionCall @shade
              Return
            }
        "#]]);
}

#[test]
fn keeps_what_any_calling_stage_allows() {
    let vertex = "EntryPoint Vertex, @main, \"main\"";
    let compute = "EntryPoint GLCompute, @main, \"main\"";
    let fragment = "EntryPoint Fragment, @shade, \"shade\"";
    let groups = "ExecutionMode @main, DerivativeGroupLinearKHR";
    for (header, has_derivative, has_barrier) in [
        (format!("spirv 1.3\n{vertex}"), false, true),
        (format!("{vertex}\n{fragment}"), true, false),
        (format!("Capability Linkage\n{vertex}"), true, true),
        (compute.to_string(), false, true),
        (format!("{compute}\n{groups}"), true, true),
    ] {
        let output = replace_with_header(&header);
        assert_eq!(output.contains("DPdx"), has_derivative, "{output}");
        assert_eq!(output.contains("ControlBarrier"), has_barrier, "{output}");
    }
}

/// The text of the binary that the pass makes of `declarations`.
fn mark_references(declarations: &str) -> String {
    let source = format!(
        "spirv 1.6\nCapability Linkage\n@set = ExtInstImport \"NonSemantic.Example\"\n{declarations}"
    );
    let output = Test::new(&mark_forward_references, &source)
        .unverified()
        .output();
    text::print(&spirv::read(&spirv::write(&output).unwrap()).unwrap())
}

#[test]
fn marks_only_forward_references() {
    expect![[r#"
        swir 1
        spirv 1.6
        Capability Linkage
        Extension "SPV_KHR_relaxed_extended_instruction"

        @0 = ExtInstImport "NonSemantic.Example"

        @first = ExtInstWithForwardRefsKHR @0, 1, @second
        @second = ExtInst @0, 2, @first
    "#]]
    .assert_eq(&mark_references(
        "@first: void = ExtInst @set, 1, @second
         @second: void = ExtInstWithForwardRefsKHR @set, 2, @first",
    ));
}

#[test]
fn removes_the_extension_without_forward_references() {
    expect![[r#"
        swir 1
        spirv 1.6
        Capability Linkage

        @0 = ExtInstImport "NonSemantic.Example"

        @first = ExtInst @0, 1, 7u
    "#]]
    .assert_eq(&mark_references(
        "Extension \"SPV_KHR_relaxed_extended_instruction\"
         @first: void = ExtInstWithForwardRefsKHR @set, 1, 7u",
    ));
}
