use shadewright::passes::propagate_constants;
use shadewright::testing::{check, expect};

#[test]
fn finds_a_loop_carried_constant() {
    check(
        &propagate_constants,
        "fn @f() -> u32 {
         ^a:
           Branch ^h
         ^h:
           %i = Phi 0u ^a, %j ^l
           %k = Phi 1u ^a, %next ^l
           %c = ULessThan %i, 4u
           BranchConditional %c, ^l, ^e merge ^e continue ^l
         ^l:
           %j = IAdd %i, 1u
           %same = IEqual %k, 1u
           %next = Select %same, %k, %j
           Branch ^h
         ^e:
           ReturnValue %k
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
              ReturnValue 1u
            }
        "#]],
    );
}
