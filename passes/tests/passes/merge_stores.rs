use shadewright::passes::merge_stores;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn stores_once_in_the_merge_block() {
    check(
        &merge_stores,
        "var @o: Private u32
         fn @f(%c: bool) {
         ^a:
           BranchConditional %c, ^b, ^c merge ^d
         ^b:
           Store @o, 1u
           Branch ^d
         ^c:
           Store @o, 2u
           Branch ^d
         ^d:
           Return
         }",
        expect![[r#"
            var @o: Private u32

            fn @f(%c: bool) {
            ^a:
              BranchConditional %c, ^b, ^c merge ^d
            ^b:
              Branch ^d
            ^c:
              Branch ^d
            ^d:
              %0: u32 = Phi 1u ^b, 2u ^c
              Store @o, %0
              Return
            }
        "#]],
    );
}

#[test]
fn does_not_move_a_store_past_a_load() {
    check_unchanged(
        &merge_stores,
        "var @o: Private u32
         fn @f(%c: bool) -> u32 {
         ^a:
           BranchConditional %c, ^b, ^c merge ^d
         ^b:
           Store @o, 1u
           %x = Load @o
           Branch ^d
         ^c:
           Store @o, 2u
           Branch ^d
         ^d:
           %p = Phi %x ^b, 0u ^c
           ReturnValue %p
         }",
    );
}
