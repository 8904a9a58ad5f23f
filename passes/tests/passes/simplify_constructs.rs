use shadewright::testing::{check, expect};

#[test]
fn converges_on_a_loop_that_tests_in_its_header_and_never_repeats() {
    check(
        "fixpoint(simplify_constructs, merge_blocks)",
        "fn @f(%c: bool) -> u32 {
         ^entry:
           Branch ^header
         ^header:
           BranchConditional %c, ^body, ^after merge ^after continue ^never
         ^body:
           ReturnValue 1u
         ^never:
           Branch ^header
         ^after:
           ReturnValue 2u
         }",
        expect![[r#"
            fn @f(%c: bool) -> u32 {
            ^entry:
              BranchConditional %c, ^body, ^after merge ^after
            ^body:
              ReturnValue 1u
            ^after:
              ReturnValue 2u
            }
        "#]],
    );
}

#[test]
fn without_exits_a_continue_keeps_its_construct() {
    let source = "swir 1
        var @count: Private u32
        fn @f(%skip: bool, %again: bool) {
        ^entry:
          Branch ^loop
        ^loop:
          BranchConditional %again, ^body, ^end merge ^end continue ^latch
        ^body:
          BranchConditional %skip, ^latch, ^rest merge ^rest
        ^rest:
          Store @count, 1u
          Branch ^latch
        ^latch:
          Branch ^loop
        ^end:
          Return
        }";
    let has_construct = |passes: &str| {
        let output = shadewright::testing::Test::new(passes, source)
            .unverified()
            .output();
        shadewright::text::print(&output).contains("merge ^rest")
    };
    assert!(has_construct("simplify_constructs{exits=false}"));
    assert!(!has_construct("simplify_constructs"));
}
