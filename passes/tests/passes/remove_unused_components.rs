use shadewright::passes::remove_unused_components;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn removes_an_insert_whose_component_is_never_extracted() {
    check(
        &remove_unused_components,
        "fn @f(%v: vec2<f32>, %s: f32) -> f32 {
           %i = CompositeInsert %s, %v, 1
           %w = FMul %i, %i
           %r = CompositeExtract %w, 0
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%v: vec2<f32>, %s: f32) -> f32 {
              %w: vec2<f32> = FMul %v, %v
              %r: f32 = CompositeExtract %w, 0
              ReturnValue %r
            }
        "#]],
    );
}

#[test]
fn keeps_a_component_that_a_later_iteration_reads() {
    check_unchanged(
        &remove_unused_components,
        "fn @f(%v: vec2<f32>, %s: f32) -> f32 {
         ^a:
           %first = CompositeInsert %s, %v, 1
           Branch ^h
         ^h:
           %i = Phi 0u ^a, %j ^l
           %w = Phi %first ^a, %swapped ^l
           %c = ULessThan %i, 3u
           BranchConditional %c, ^l, ^e merge ^e continue ^l
         ^l:
           %j = IAdd %i, 1u
           %swapped: vec2<f32> = VectorShuffle %w, %w, 1, 0
           Branch ^h
         ^e:
           %r = CompositeExtract %w, 0
           ReturnValue %r
         }",
    );
}
