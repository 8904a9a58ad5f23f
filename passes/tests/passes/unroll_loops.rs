use shadewright::passes::unroll_loops;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn unrolls_a_loop_with_the_unroll_hint() {
    check(
        "unroll_loops, fixpoint(fold_constants, propagate_copies, fold_branches, simplify_constructs, merge_blocks, remove_unused)",
        "fn @f(%x: f32) -> f32 {
         ^a:
           Branch ^h
         ^h:
           %i = Phi 0u ^a, %j ^l
           %y = Phi %x ^a, %z ^l
           %c = ULessThan %i, 5u
           BranchConditional %c, ^l, ^e merge ^e continue ^l Unroll
         ^l:
           %j = IAdd %i, 2u
           %z = Sin %y
           Branch ^h
         ^e:
           ReturnValue %y
         }",
        expect![[r#"
            fn @f(%x: f32) -> f32 {
            ^a:
              %z: f32 = Sin %x
              %z#2: f32 = Sin %z
              %z#3: f32 = Sin %z#2
              ReturnValue %z#3
            }
        "#]],
    );
}

#[test]
fn respects_dont_unroll() {
    check_unchanged(
        &unroll_loops,
        "fn @f(%x: f32) -> f32 {
         ^a:
           Branch ^h
         ^h:
           %i = Phi 0u ^a, %j ^l
           %y = Phi %x ^a, %z ^l
           %c = ULessThan %i, 1u
           BranchConditional %c, ^l, ^e merge ^e continue ^l DontUnroll
         ^l:
           %j = IAdd %i, 1u
           %z = Sin %y
           Branch ^h
         ^e:
           ReturnValue %y
         }",
    );
}

#[test]
fn does_not_unroll_an_unmarked_loop_if_code_size_increases() {
    check_unchanged(
        &unroll_loops,
        "fn @f(%x: f32) -> f32 {
         ^a:
           Branch ^h
         ^h:
           %i = Phi 0u ^a, %j ^l
           %y = Phi %x ^a, %z ^l
           %c = ULessThan %i, 99u
           BranchConditional %c, ^l, ^e merge ^e continue ^l
         ^l:
           %j = IAdd %i, 1u
           %z = Sin %y
           Branch ^h
         ^e:
           ReturnValue %y
         }",
    );
}
