use shadewright::passes::if_to_select;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn selects_between_cheap_arms() {
    check(
        &if_to_select,
        "fn @f(%c: bool, %x: u32) -> u32 {
         ^a:
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           %y = IAdd %x, 1u [NoUnsignedWrap]
           Branch ^c
         ^c:
           %p = Phi %x ^a, %y ^b
           ReturnValue %p
         }",
        expect![[r#"
            fn @f(%c: bool, %x: u32) -> u32 {
            ^a:
              %y: u32 = IAdd %x, 1u
              %0: u32 = Select %c, %y, %x
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn does_not_speculate_a_division() {
    check_unchanged(
        &if_to_select,
        "fn @f(%x: u32) -> u32 {
         ^a:
           %c = INotEqual %x, 0u
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           %y = UDiv 7u, %x
           Branch ^c
         ^c:
           %p = Phi 0u ^a, %y ^b
           ReturnValue %p
         }",
    );
}

#[test]
fn respects_dont_flatten() {
    check_unchanged(
        &if_to_select,
        "fn @f(%c: bool) -> u32 {
         ^a:
           BranchConditional %c, ^b, ^c merge ^c DontFlatten
         ^b:
           Branch ^c
         ^c:
           %p = Phi 0u ^a, 1u ^b
           ReturnValue %p
         }",
    );
}
