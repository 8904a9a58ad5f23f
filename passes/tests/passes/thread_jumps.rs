use shadewright::passes::thread_jumps;
use shadewright::testing::{check, expect};

#[test]
fn joins_an_if_to_the_one_that_determines_its_condition() {
    check(
        &thread_jumps,
        "var @o: Private u32
         fn @f(%c: bool) {
         ^a:
           BranchConditional %c, ^b, ^m merge ^m
         ^b:
           Store @o, 1u
           Branch ^m
         ^m:
           %p = Phi true ^a, false ^b
           BranchConditional %p, ^c, ^e merge ^e
         ^c:
           Store @o, 2u
           Branch ^e
         ^e:
           Return
         }",
        expect![[r#"
            var @o: Private u32

            fn @f(%c: bool) {
            ^a:
              BranchConditional %c, ^b, ^c merge ^e
            ^b:
              Store @o, 1u
              Branch ^e
            ^c:
              Store @o, 2u
              Branch ^e
            ^e:
              %0: bool = Phi false ^b, true ^c
              Return
            }
        "#]],
    );
}
