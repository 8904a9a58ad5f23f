//! The passes that reduce the machine cost rather than the SPIR-V instruction count.

use shadewright::testing::{Test, check, check_unchanged, expect};

const MATRIX_CHAIN: &str =
    "fn @f(%p: mat4x4<f32>, %v: mat4x4<f32>, %m: mat4x4<f32>, %x: vec4<f32>) -> vec4<f32> {
      %pv = MatrixTimesMatrix %p, %v
      %pvm = MatrixTimesMatrix %pv, %m
      %result = MatrixTimesVector %pvm, %x
      ReturnValue %result
    }";

#[test]
fn matrix_chain_becomes_vector_products() {
    check(
        "reassociate_matrix_products",
        MATRIX_CHAIN,
        expect![[r#"
        fn @f(%p: mat4x4<f32>, %v: mat4x4<f32>, %m: mat4x4<f32>, %x: vec4<f32>) -> vec4<f32> {
          %0: vec4<f32> = MatrixTimesVector %m, %x
          %1: vec4<f32> = MatrixTimesVector %v, %0
          %2: vec4<f32> = MatrixTimesVector %p, %1
          ReturnValue %2
        }
    "#]],
    );
}

#[test]
fn matrix_is_applied_once_to_a_linear_combination() {
    let source = "fn @f(%a: mat4x3<f32>, %b: mat4x3<f32>, %x: vec4<f32>, %y: vec4<f32>, %s: f32) -> vec3<f32> {
          %first = MatrixTimesVector %a, %x
          %scaled = VectorTimesScalar %first, %s
          %second = MatrixTimesVector %a, %y
          %sum = FAdd %scaled, %second
          ReturnValue %sum
        }";
    check(
        "factor_matrix_products",
        source,
        expect![[r#"
        fn @f(%a: mat4x3<f32>, %b: mat4x3<f32>, %x: vec4<f32>, %y: vec4<f32>, %s: f32) -> vec3<f32> {
          %0: vec4<f32> = VectorTimesScalar %x, %s
          %1: vec4<f32> = FAdd %0, %y
          %2: vec3<f32> = MatrixTimesVector %a, %1
          ReturnValue %2
        }
    "#]],
    );
    check_unchanged(
        "factor_matrix_products",
        &source.replace("%a, %y", "%b, %y"),
    );
}

#[test]
fn exact_matrix_chain_is_not_reassociated() {
    Test::new("reassociate_matrix_products", MATRIX_CHAIN)
        .exact_floats()
        .changes_nothing();
}

#[test]
fn scalar_factors_are_multiplied_first() {
    let source = "fn @f(%v: vec3<f32>, %w: vec3<f32>, %s: f32, %t: f32) -> vec3<f32> {
          %scaled = VectorTimesScalar %v, %s
          %weighted = FMul %scaled, %w
          %divisor: vec3<f32> = CompositeConstruct %t, %t, %t
          %result = FDiv %weighted, %divisor
          ReturnValue %result
        }";
    check(
        "group_scalar_factors,dead_code",
        source,
        expect![[r#"
        fn @f(%v: vec3<f32>, %w: vec3<f32>, %s: f32, %t: f32) -> vec3<f32> {
          %0: f32 = FDiv %s, %t
          %1: vec3<f32> = FMul %v, %w
          %2: vec3<f32> = VectorTimesScalar %1, %0
          ReturnValue %2
        }
    "#]],
    );
    check_unchanged(
        "group_scalar_factors",
        &source.replace(
            "%scaled = VectorTimesScalar %v, %s",
            "%scaled = VectorTimesScalar %v, %s [RelaxedPrecision]",
        ),
    );
}

#[test]
fn operation_with_equal_operands_is_not_a_scalar_factor() {
    for (ty, operation) in [
        ("vec2<f32>", "FMul %v, %v [NoContraction]"),
        ("vec2<f32>", "FAdd %v, %v"),
        ("vec3<f32>", "Fma %v, %v, %v"),
    ] {
        let source = format!(
            "fn @f(%v: {ty}, %w: {ty}, %s: f32) -> {ty} {{
              %factor: {ty} = {operation}
              %scaled = VectorTimesScalar %w, %s
              %product = FMul %scaled, %factor
              %quotient = FDiv %product, %factor
              ReturnValue %quotient
            }}"
        );
        check_unchanged("group_scalar_factors", &source);
    }
}

#[test]
fn small_integer_powers_become_multiplications() {
    let get_source = |exponent| {
        format!("fn @f(%x: f32) -> f32 {{\n%power = Pow %x, {exponent}\nReturnValue %power\n}}")
    };
    check(
        "reduce_powers",
        &get_source("5.0"),
        expect![[r#"
        fn @f(%x: f32) -> f32 {
          %0: f32 = FMul %x, %x
          %1: f32 = FMul %0, %0
          %2: f32 = FMul %1, %x
          ReturnValue %2
        }
    "#]],
    );
    check_unchanged("reduce_powers", &get_source("15.0"));
    check_unchanged("reduce_powers", &get_source("2.5"));
}

fn build_branch(before: &str, inside: &str) -> String {
    format!(
        "var @out: Private f32
         fn @f(%c: bool, %x: f32, %v: vec4<f32>) {{
         ^entry:\n{before}
           BranchConditional %c, ^then, ^end merge ^end
         ^then:\n{inside}
           Branch ^end
         ^end:
           Return
         }}"
    )
}

#[test]
fn computation_sinks_into_the_branch_that_needs_it() {
    let source = build_branch(
        "%root = Sqrt %x\n%sum = FAdd %root, 1.0",
        "Store @out, %sum",
    );
    check(
        "sink_instrs",
        &source,
        expect![[r#"
        var @out: Private f32

        fn @f(%c: bool, %x: f32, %v: vec4<f32>) {
        ^entry:
          BranchConditional %c, ^then, ^end merge ^end
        ^then:
          %root: f32 = Sqrt %x
          %sum: f32 = FAdd %root, 1.0
          Store @out, %sum
          Branch ^end
        ^end:
          Return
        }
    "#]],
    );
}

#[test]
fn does_not_sink_derivatives_or_increase_register_pressure() {
    check_unchanged(
        "sink_instrs",
        &build_branch("%length = Length %v", "Store @out, %length"),
    );
    check_unchanged(
        "sink_instrs",
        &build_branch("%slope: f32 = DPdx %x", "Store @out, %slope"),
    );
}

#[test]
fn disabled_pass_does_not_run() {
    let bytes = include_bytes!("../../../examples/shaders/terrain.spv");
    let optimize = |flags: &[&str]| {
        shadewright::Optimizer::from_flags(flags)
            .map(|optimizer| optimizer.optimize_bytes(bytes).unwrap())
    };
    assert_eq!(
        optimize(&["--passes=inline,cse", "--disable-pass=cse"]),
        optimize(&["--passes=inline"])
    );
    assert_ne!(optimize(&["-O", "--disable-pass=cse"]), optimize(&["-O"]));
    let error = optimize(&["-O", "--disable-pass=cce"]).unwrap_err();
    assert!(error.to_string().contains("cannot disable `cce`"));
}
