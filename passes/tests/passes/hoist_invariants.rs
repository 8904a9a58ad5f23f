use shadewright::passes::hoist_invariants;
use shadewright::testing::{check, expect};

#[test]
fn hoists_out_of_a_loop_without_phis() {
    check(
        "hoist_invariants",
        "fn @f(%x: u32, %counter: ptr<Function, u32>) {
         ^entry:
           Branch ^loop
         ^loop:
           %step = BitwiseOr %x, 1u
           Store %counter, %step
           BranchConditional false, ^loop, ^after merge ^after continue ^loop
         ^after:
           Return
         }",
        expect![[r#"
            fn @f(%x: u32, %counter: ptr<Function, u32>) {
            ^entry:
              %step: u32 = BitwiseOr %x, 1u
              Branch ^loop
            ^loop:
              Store %counter, %step
              BranchConditional false, ^loop, ^after merge ^after continue ^loop
            ^after:
              Return
            }
        "#]],
    );
}

#[test]
fn hoists_arithmetic_but_not_a_division() {
    check(
        &hoist_invariants,
        "fn @f(%x: u32, %n: u32) -> u32 {
         ^a:
           %m = BitwiseAnd %n, 3u
           Branch ^h
         ^h:
           %i = Phi 0u ^a, %j ^l
           %c = ULessThan %i, %m
           BranchConditional %c, ^l, ^e merge ^e continue ^l
         ^l:
           %odd = BitwiseOr %x, 1u
           %step = UDiv %odd, %m
           %k = IAdd %i, 1u
           %j = UMax %k, %step
           Branch ^h
         ^e:
           ReturnValue %i
         }",
        expect![[r#"
            fn @f(%x: u32, %n: u32) -> u32 {
            ^a:
              %m: u32 = BitwiseAnd %n, 3u
              %odd: u32 = BitwiseOr %x, 1u
              Branch ^h
            ^h:
              %i: u32 = Phi 0u ^a, %j ^l
              %c: bool = ULessThan %i, %m
              BranchConditional %c, ^l, ^e merge ^e continue ^l
            ^l:
              %step: u32 = UDiv %odd, %m
              %k: u32 = IAdd %i, 1u
              %j: u32 = UMax %k, %step
              Branch ^h
            ^e:
              ReturnValue %i
            }
        "#]],
    );
}
