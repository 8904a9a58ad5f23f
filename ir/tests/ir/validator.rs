//! One small invalid module for each kind of validation error.

use crate::prelude::*;

/// Asserts that each source in `cases` is rejected with an error that ends in its expected message.
#[track_caller]
fn assert_rejected(wrap: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    let mismatches = cases.iter().filter_map(|(source, expected_message)| {
        match try_parse_module(&wrap(source)) {
            Err(error) if error.message.ends_with(expected_message) => None,
            outcome => Some(format!(
                "{source}\n    {:?}\n",
                outcome.err().map(|error| error.message)
            )),
        }
    });
    let mismatches: String = mismatches.collect();
    assert!(mismatches.is_empty(), "{mismatches}");
}

fn wrap_in_function(body: &str) -> String {
    format!(
        "@Pair = struct {{ u32, f32 }}; var @pair: Private @Pair; var @word: Private u32
         fn @g(%p: u32) {{ Return }}
         fn @f(%x: u32, %f: f32, %v: vec2<f32>, %c: bool) {{; ^top:; {body}; Return; }}"
    )
}

#[test]
fn rejects_invalid_declarations() {
    assert_rejected(
        str::to_string,
        &[
            (
                "@t = u128",
                "the width of a numeric type must be from 1 to 64 bits",
            ),
            (
                "@t = vec2<vec2<f32>>",
                "the components of a vector must be scalars",
            ),
            ("@t = vec1<f32>", "a vector cannot have 1 components"),
            (
                "@t = mat2x2<u32>",
                "the columns of a matrix must be vectors of floats",
            ),
            ("@t = mat5x2<f32>", "a matrix cannot have 5 columns"),
            (
                "@t = array<void, 2>",
                "the elements of an array cannot be void or functions",
            ),
            (
                "@t = array<f32, 0>",
                "an array must have at least one element",
            ),
            (
                "@t = TypeArray f32, 2.0",
                "the length of an array must be an integer",
            ),
            (
                "@t = struct { void }",
                "members and elements must be types that have values",
            ),
            ("@t = TypeSampledImage f32", "only an image can be sampled"),
            (
                "@c = undef<void>",
                "a constant cannot be void or a function",
            ),
            (
                "@c = vec3<f32>(1.0, 2.0)",
                "the type requires 3 constituents, but there are 2",
            ),
            (
                "@c = vec2<f32>(1.0, 2u)",
                "constituent 1 has the wrong type",
            ),
            (
                "var @v: Private f32 = 1u",
                "the initializer has the wrong type",
            ),
            (
                "EntryPoint Vertex @f \"f\"; fn @f()",
                "entry point \"f\" has no function body",
            ),
            (
                "EntryPoint Vertex @f \"f\"; fn @f(%x: u32) { Return }",
                "must have no parameters and return void",
            ),
            (
                "fn @f() {; FunctionCall @g; Return; }; fn @g() {; FunctionCall @f; Return; }",
                "the call is recursive",
            ),
        ],
    );
}

#[test]
fn rejects_mistyped_instructions() {
    assert_rejected(
        wrap_in_function,
        &[
            ("IAdd %x, %f", "operand 1 cannot be of type f32"),
            (
                "%r: f32 = IAdd %x, %x",
                "these operands cannot give a result of type f32",
            ),
            ("%r: i32 = UDiv %x, %x", "the result must be unsigned"),
            (
                "%r: f32 = CompositeExtract %v, 2",
                "index 2 is out of range",
            ),
            ("VectorShuffle %v, %v, 0, 4", "a component is out of range"),
            (
                "%r: vec4<f32> = CompositeConstruct %v, %f",
                "the operands' component count differs from that of the result",
            ),
            ("%r: u32 = Load %x", "operand 0 must be a pointer"),
            ("%r: f32 = Load @word", "the result has the wrong type"),
            ("Store @word, %f", "operand 1 has the wrong type"),
            ("CopyMemory @word, @pair", "the pointees differ"),
            (
                "%r: ptr<Private, u32> = DerefStruct @pair, 2",
                "the parent has no such member or element",
            ),
            (
                "%r: ptr<Private, u32> = DerefStruct @pair, 1",
                "the result points to the wrong type",
            ),
            ("FunctionCall @g, %f", "operand 1 has the wrong type"),
            ("FunctionCall @g", "the number of operands must be 2"),
            (
                "ReturnValue %x; ^next:; Branch ^next; ^last:",
                "the function returns void",
            ),
            (
                "Capability Shader",
                "Capability cannot be an instruction of a function",
            ),
        ],
    );
}

#[test]
fn rejects_invalid_definitions_and_phis() {
    let wrap_after_selection = |rest: &str| {
        wrap_in_function(&format!(
            "BranchConditional %c, ^a, ^end merge ^end; ^a:; %y = Not %x; Branch ^end; ^end:; {rest}"
        ))
    };
    assert_rejected(
        wrap_after_selection,
        &[
            (
                "Not %y",
                "the definition of operand 0 does not dominate this use",
            ),
            (
                "%z: u32 = Not %z",
                "the definition of operand 0 does not dominate this use",
            ),
            ("Phi %y ^a", "a predecessor has no source"),
            (
                "Phi %y ^a, %y ^top",
                "the definition of source 1 does not dominate its predecessor",
            ),
            ("Phi %y ^a, %f ^top", "source 1 has the wrong type"),
            (
                "Phi %y ^a, %x ^a",
                "source 1 comes from a block that is not a predecessor, or is listed twice",
            ),
            (
                "Not %x; Phi %y ^a, %x ^top",
                "phis must come first in a block that is not the entry",
            ),
        ],
    );
}

#[test]
fn rejects_unstructured_control_flow() {
    assert_rejected(
        wrap_in_function,
        &[
            (
                "BranchConditional %c, ^a, ^b; ^a:; Return; ^b:",
                "the selection has no merge block",
            ),
            (
                "BranchConditional %x, ^a, ^b merge ^b; ^a:; Return; ^b:",
                "operand 0 has the wrong type",
            ),
            (
                "Switch %x, ^a; ^a:",
                "a switch requires a selection merge block",
            ),
            (
                "Switch %x, ^a, 1u ^a, 1u ^a merge ^a; ^a:",
                "two cases have the same value",
            ),
            (
                "Switch %x, ^a, 1.0 ^a merge ^a; ^a:",
                "the cases must be constants of the selector's type",
            ),
            ("Branch ^a merge ^a; ^a:", "a header cannot end in Branch"),
            (
                "Branch ^a; ^a:; BranchConditional %c, ^a, ^b; ^b:",
                "only a continue construct can jump back, to its header",
            ),
            (
                "Branch ^h; ^h:; BranchConditional %c, ^l, ^e merge ^e continue ^l; ^l:; Return; ^e:",
                "a continue construct cannot end in Return",
            ),
            (
                "BranchConditional %c, ^a, ^d merge ^b; ^a:; Branch ^d; ^b:; Branch ^e; ^e:; Branch ^d; ^d:; Branch ^e; ^x:",
                "a back edge targets a block that is not a loop header",
            ),
            (
                "BranchConditional %c, ^a, ^e merge ^e; ^a:; BranchConditional %c, ^b, ^m merge ^m; ^b:; Branch ^e; ^m:; Branch ^e; ^e:",
                "an edge enters or exits a construct, and is not a merge, break or continue",
            ),
            (
                "Switch %x, ^e, 1u ^a, 2u ^b, 3u ^d merge ^e; ^a:; Branch ^d; ^b:; Branch ^e; ^d:; Branch ^e; ^e:",
                "a case falls through to one that is not next",
            ),
        ],
    );
}

#[test]
fn nesting_beyond_the_limits_is_rejected() {
    let types: String = (1..600)
        .map(|depth| format!("@{depth} = array<@{}, 1>\n", depth - 1))
        .collect();
    assert_rejected(
        str::to_string,
        &[(
            &format!("@0 = u32; {types}"),
            "types nest more than 512 deep",
        )],
    );
    let headers = (0..1100).map(|depth| {
        format!("BranchConditional %c, ^a{depth}, ^m{depth} merge ^m{depth}; ^a{depth}:; ")
    });
    let merge_blocks = (0..1100)
        .rev()
        .map(|depth| format!("Branch ^m{depth}; ^m{depth}:; "));
    assert_rejected(
        wrap_in_function,
        &[(
            &headers.chain(merge_blocks).collect::<String>(),
            "control flow nests more than 1023 deep",
        )],
    );
}

#[test]
fn an_error_shows_the_function_and_the_instruction() {
    let error = try_parse_module("fn @f(%x: u32) {; %sum = IAdd %x, 1.0; Return; }").unwrap_err();
    expect!["line 3, column 1: in function @f, at `%sum: u32 = IAdd %x, 1.0`: operand 1 cannot be of type f32"]
        .assert_eq(&error.to_string());
}
