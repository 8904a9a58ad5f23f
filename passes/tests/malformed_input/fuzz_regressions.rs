//! Regression tests for failures that fuzzing found, each reduced to `.swir` text.

use shadewright::pipelines::OPTIMIZE;
use shadewright::testing::Test;

fn assert_optimizes(source: &str) {
    Test::new(OPTIMIZE, source).unverified().output();
}

#[test]
fn optimizes_a_construct_of_a_decorated_vector_type() {
    assert_optimizes(
        "@Marked = vec2<f32> [Block]
         fn @f(%v: vec2<f32>) -> @Marked {
           %x = CompositeExtract %v, 0
           %y = CompositeExtract %v, 1
           %a = Sin %x
           %b = Sin %y
           %r: @Marked = CompositeConstruct %a, %b
           ReturnValue %r
         }",
    );
}

fn assert_rejected(source: &str, expected_message: &str) {
    let error = shadewright::text::parse(&format!("swir 1\n{source}")).unwrap_err();
    assert!(error.message.contains(expected_message), "{error}");
}

#[test]
fn rejects_a_jump_to_the_merge_block_of_a_sibling_construct() {
    assert_rejected(
        "fn @f(%c: bool) {
         ^a:
           BranchConditional %c, ^header, ^beside merge ^end
         ^header:
           BranchConditional %c, ^arm, ^merge merge ^merge
         ^arm:
           Branch ^merge
         ^beside:
           Branch ^merge
         ^merge:
           Branch ^end
         ^end:
           Return
         }",
        "the merge block of a construct that does not contain it",
    );
}

#[test]
fn rejects_a_long_vector_operand_of_a_short_vector_operation() {
    for operands in ["null<vec5<f32>>, 1.0", "vec3<f32>(1.0), null<vec5<f32>>"] {
        let source = format!(
            "fn @f() -> vec3<f32> {{\n%r: vec3<f32> = VectorTimesScalar {operands}\nReturnValue %r\n}}"
        );
        assert_rejected(&source, "the operand and result types are incompatible");
    }
}

#[test]
fn converges_on_an_extract_from_a_vector_without_a_shape() {
    for (vector, scalar) in [("vec8<f32>", "f32"), ("vec4<f13>", "f13")] {
        assert_optimizes(&format!(
            "@S = struct {{ v: {vector} }}\nfn @f(%s: @S) -> {scalar} {{\n%r = CompositeExtract %s, 0, 2\nReturnValue %r\n}}"
        ));
    }
}

#[test]
fn optimizes_a_long_vector_constructed_from_short_vectors() {
    assert_optimizes(
        "fn @f(%v: vec4<f32>, %s: f32) -> vec8<f32> {
           %known: vec8<f32> = CompositeConstruct vec4<f32>(1.0), vec4<f32>(2.0)
           %both: vec8<f32> = CompositeConstruct %v, %v
           %changed = CompositeInsert %s, %both, 5
           %r = FAdd %changed, %known
           ReturnValue %r
         }",
    );
}

#[test]
fn optimizes_a_short_shuffle_of_long_vectors() {
    assert_optimizes(
        "fn @f(%v: vec8<f32>) -> vec4<f32> {\n%r: vec4<f32> = VectorShuffle %v, %v, 0, 1, 2, 7\nReturnValue %r\n}",
    );
}
