use shadewright::passes::merge_conditions;
use shadewright::testing::{check, expect};

#[test]
fn joins_nested_ifs() {
    check(
        &merge_conditions,
        "var @o: Private u32
         fn @f(%c: bool, %x: u32) {
         ^a:
           BranchConditional %c, ^b, ^e merge ^e
         ^b:
           %d = ULessThan %x, 9u
           BranchConditional %d, ^c, ^d merge ^d
         ^c:
           Store @o, %x
           Branch ^d
         ^d:
           Branch ^e
         ^e:
           Return
         }",
        expect![[r#"
            var @o: Private u32

            fn @f(%c: bool, %x: u32) {
            ^a:
              %d: bool = ULessThan %x, 9u
              %0: bool = Select %c, %d, false
              BranchConditional %0, ^c, ^e merge ^e
            ^c:
              Store @o, %x
              Branch ^d
            ^d:
              Branch ^e
            ^e:
              Return
            }
        "#]],
    );
}
