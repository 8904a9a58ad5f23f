use shadewright::passes::propagate_conditions;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn propagates_a_condition_and_an_equal_constant_into_the_branch() {
    check(
        &propagate_conditions,
        "fn @f(%x: u32) -> u32 {
         ^a:
           %c = IEqual %x, 3u
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           %r = Select %c, %x, 7u
           ReturnValue %r
         ^c:
           ReturnValue %x
         }",
        expect![[r#"
            fn @f(%x: u32) -> u32 {
            ^a:
              %c: bool = IEqual %x, 3u
              BranchConditional %c, ^b, ^c merge ^c
            ^b:
              %r: u32 = Select true, 3u, 7u
              ReturnValue %r
            ^c:
              ReturnValue %x
            }
        "#]],
    );
}

#[test]
fn propagates_nothing_into_the_merge_block() {
    check_unchanged(
        &propagate_conditions,
        "fn @f(%c: bool) -> u32 {
         ^a:
           BranchConditional %c, ^b, ^c merge ^c
         ^b:
           Branch ^c
         ^c:
           %r = Select %c, 1u, 2u
           ReturnValue %r
         }",
    );
}
