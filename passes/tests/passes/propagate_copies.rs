use shadewright::passes::propagate_copies;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn removes_copies_and_phis_of_one_value() {
    check(
        &propagate_copies,
        "fn @f(%c: bool, %x: u32) -> u32 {
         ^a:
           %y = CopyObject %x
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           Branch ^c
         ^c:
           %p = Phi %y ^a, %x ^b
           ReturnValue %p
         }",
        expect![[r#"
            fn @f(%c: bool, %x: u32) -> u32 {
            ^a:
              BranchConditional %c, ^b, ^c merge ^c
            ^b:
              Branch ^c
            ^c:
              ReturnValue %x
            }
        "#]],
    );
}

#[test]
fn keeps_a_phi_of_undef_and_a_value_that_does_not_dominate_it() {
    check_unchanged(
        &propagate_copies,
        "fn @f(%c: bool, %x: u32) -> u32 {
         ^a:
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           %y = IAdd %x, 1u
           Branch ^c
         ^c:
           %p = Phi undef<u32> ^a, %y ^b
           ReturnValue %p
         }",
    );
}
