use shadewright::passes::merge_blocks;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn does_not_merge_a_multi_block_continue_construct_with_its_header() {
    check_unchanged(
        "merge_blocks",
        "fn @f(%limit: u32) -> u32 {
         ^entry:
           Branch ^header
         ^header:
           %count: u32 = Phi 0u ^entry, %next ^latch
           Branch ^continue merge ^after continue ^continue
         ^continue:
           %next = IAdd %count, 1u
           Branch ^inner
         ^inner:
           BranchConditional false, ^inner, ^latch merge ^latch continue ^inner
         ^latch:
           %again = ULessThan %next, 3u
           BranchConditional %again, ^header, ^after
         ^after:
           ReturnValue %next
         }",
    );
}

#[test]
fn skips_the_empty_cases_with_equal_phi_sources() {
    check(
        &merge_blocks,
        "fn @f(%x: u32) -> u32 {
         ^a:
           Switch %x, ^b, 1u ^c, 2u ^d merge ^e
         ^b:
           Branch ^e
         ^c:
           Branch ^e
         ^d:
           Branch ^e
         ^e:
           %p = Phi 5u ^b, 6u ^c, 5u ^d
           ReturnValue %p
         }",
        expect![[r#"
            fn @f(%x: u32) -> u32 {
            ^a:
              Switch %x, ^e, 1u ^c, 2u ^e merge ^e
            ^c:
              Branch ^e
            ^e:
              %p: u32 = Phi 6u ^c, 5u ^a
              ReturnValue %p
            }
        "#]],
    );
}
