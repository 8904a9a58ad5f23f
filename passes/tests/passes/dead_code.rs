use shadewright::passes::dead_code;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn removes_a_loop_whose_results_nothing_uses() {
    check(
        &dead_code,
        "fn @f(%n: u32) -> u32 {
         ^a:
           Branch ^h
         ^h:
           %i = Phi 0u ^a, %j ^l
           %c = ULessThan %i, 4u
           BranchConditional %c, ^l, ^e merge ^e continue ^l
         ^l:
           %j = IAdd %i, 1u
           Branch ^h
         ^e:
           ReturnValue %n
         }",
        expect![[r#"
            fn @f(%n: u32) -> u32 {
            ^a:
              Branch ^h
            ^h:
              Branch ^e
            ^e:
              ReturnValue %n
            }
        "#]],
    );
}

#[test]
fn removes_a_cycle_of_phis_from_a_live_loop() {
    check(
        &dead_code,
        "fn @f() -> u32 {
         ^a:
           Branch ^h
         ^h:
           %i = Phi 0u ^a, %j ^l
           %dead = Phi 1u ^a, %twice ^l
           %c = ULessThan %i, 4u
           BranchConditional %c, ^l, ^e merge ^e continue ^l
         ^l:
           %j = IAdd %i, 1u
           %twice = IMul %dead, 2u
           Branch ^h
         ^e:
           ReturnValue %i
         }",
        expect![[r#"
            fn @f() -> u32 {
            ^a:
              Branch ^h
            ^h:
              %i: u32 = Phi 0u ^a, %j ^l
              %c: bool = ULessThan %i, 4u
              BranchConditional %c, ^l, ^e merge ^e continue ^l
            ^l:
              %j: u32 = IAdd %i, 1u
              Branch ^h
            ^e:
              ReturnValue %i
            }
        "#]],
    );
}

#[test]
fn keeps_a_store_that_a_later_iteration_reads() {
    check_unchanged(
        &dead_code,
        "fn @f() -> u32 {
         ^a:
           var %v: u32 = 0u
           Branch ^h
         ^h:
           %i = Load %v
           %c = ULessThan %i, 4u
           BranchConditional %c, ^l, ^e merge ^e continue ^l
         ^l:
           %j = IAdd %i, 1u
           Store %v, %j
           Branch ^h
         ^e:
           ReturnValue %i
         }",
    );
}
