use shadewright::testing::{check, expect};

#[test]
fn adds_no_edge_that_bypasses_the_only_arm_that_reaches_the_merge_block() {
    check(
        "fold_branches",
        "fn @f(%x: u32) -> u32 {
         ^entry:
           BranchConditional false, ^early, ^rest merge ^after
         ^early:
           ReturnValue 0u
         ^rest:
           %sum = IAdd %x, 1u
           Branch ^after
         ^after:
           ReturnValue %sum
         }",
        expect![[r#"
            fn @f(%x: u32) -> u32 {
            ^entry:
              BranchConditional true, ^rest, ^0 merge ^after
            ^rest:
              %sum: u32 = IAdd %x, 1u
              Branch ^after
            ^0:
              Unreachable
            ^after:
              ReturnValue %sum
            }
        "#]],
    );
}

#[test]
fn removes_code_that_only_the_dead_arm_reaches() {
    check(
        "fold_branches",
        "fn @f(%x: u32) -> u32 {
         ^entry:
           BranchConditional true, ^early, ^rest merge ^after
         ^early:
           ReturnValue 0u
         ^rest:
           %sum = IAdd %x, 1u
           Branch ^after
         ^after:
           ReturnValue %sum
         }",
        expect![[r#"
            fn @f(%x: u32) -> u32 {
            ^entry:
              BranchConditional true, ^early, ^0 merge ^after
            ^early:
              ReturnValue 0u
            ^0:
              Unreachable
            ^after:
              Unreachable
            }
        "#]],
    );
}
