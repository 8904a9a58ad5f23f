use shadewright::passes::merge_operations;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn moves_a_common_operation_after_the_select() {
    check(
        &merge_operations,
        "fn @f(%c: bool, %x: u32, %y: u32) -> u32 {
           %a = IMul %x, 3u
           %b = IMul %y, 3u
           %r = Select %c, %a, %b
           ReturnValue %r
         }",
        expect![[r#"
            fn @f(%c: bool, %x: u32, %y: u32) -> u32 {
              %a: u32 = IMul %x, 3u
              %b: u32 = IMul %y, 3u
              %0: u32 = Select %c, %x, %y
              %a#2: u32 = IMul %0, 3u
              ReturnValue %a#2
            }
        "#]],
    );
}

#[test]
fn keeps_constant_divisors() {
    check_unchanged(
        &merge_operations,
        "fn @f(%c: bool, %x: u32) -> u32 {
           %a = UDiv %x, 3u
           %b = UDiv %x, 5u
           %r = Select %c, %a, %b
           ReturnValue %r
         }",
    );
}
