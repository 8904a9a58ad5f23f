//! Partial unrolling and unswitching.

use shadewright::testing::{Test, check, check_unchanged, expect};

const UNSWITCH: &str = "fixpoint(unswitch_loops, fold_branches), fixpoint(propagate_copies, simplify_constructs, merge_blocks)";

/// A loop over `%i` whose body ends in `branch`, to `^even` or `^odd`.
fn make_loop(control: &str, branch: &str, even_instr: &str) -> String {
    format!(
        "@mode: bool = SpecConstant true [SpecId 0]
        @kind: u32 = SpecConstant 1 [SpecId 1]
        var @flag: Input u32 [Location 0]
        fn @f(%n: u32) -> u32 {{
        ^entry:
          %count = BitwiseAnd %n, 7u
          %flag = Load @flag
          %divergent = IEqual %flag, 0u
          Branch ^head
        ^head:
          %i = Phi 0u ^entry, %next ^latch
          %sum = Phi 1u ^entry, %new ^latch
          %more = ULessThan %i, %count
          BranchConditional %more, ^body, ^done merge ^done continue ^latch {control}
        ^body:
          {branch} merge ^joined
        ^even:
          {even_instr}
          %added = IAdd %sum, %i
          Branch ^joined
        ^odd:
          %scaled = IMul %sum, 3u
          Branch ^joined
        ^joined:
          %new = Phi %added ^even, %scaled ^odd
          Branch ^latch
        ^latch:
          %next = IAdd %i, 1u
          Branch ^head
        ^done:
          ReturnValue %sum
        }}"
    )
}

fn count_loops(passes: &str, input: &str) -> usize {
    shadewright::text::print(&Test::new(passes, input).output())
        .matches(" continue ")
        .count()
}

#[test]
fn an_invariant_branch_moves_out_of_the_loop() {
    check(
        UNSWITCH,
        &make_loop("", "BranchConditional @mode, ^even, ^odd", ""),
        expect![[r#"
            @mode: bool = SpecConstant true [SpecId 0]
            @kind: u32 = SpecConstant 1 [SpecId 1]

            var @flag: Input u32 [Location 0]

            fn @f(%n: u32) -> u32 {
            ^entry:
              %count: u32 = BitwiseAnd %n, 7u
              %flag: u32 = Load @flag
              %divergent: bool = IEqual %flag, 0u
              BranchConditional @mode, ^0, ^4 merge ^6
            ^0:
              Branch ^1
            ^1:
              %i: u32 = Phi %next ^2, 0u ^0
              %sum: u32 = Phi %added ^2, 1u ^0
              %more: bool = ULessThan %i, %count
              BranchConditional %more, ^2, ^3 merge ^3 continue ^2
            ^2:
              %added: u32 = IAdd %sum, %i
              %next: u32 = IAdd %i, 1u
              Branch ^1
            ^3:
              Branch ^6
            ^4:
              Branch ^head
            ^head:
              %i#2: u32 = Phi %next#2 ^body, 0u ^4
              %sum#2: u32 = Phi %scaled ^body, 1u ^4
              %more#2: bool = ULessThan %i#2, %count
              BranchConditional %more#2, ^body, ^5 merge ^5 continue ^body
            ^body:
              %scaled: u32 = IMul %sum#2, 3u
              %next#2: u32 = IAdd %i#2, 1u
              Branch ^head
            ^5:
              Branch ^6
            ^6:
              %0: u32 = Phi %sum ^3, %sum#2 ^5
              ReturnValue %0
            }
        "#]],
    );
}

#[test]
fn an_invariant_switch_produces_one_loop_per_case() {
    assert_eq!(
        count_loops(
            UNSWITCH,
            &make_loop("", "Switch @kind, ^even, 0u ^odd, 1u ^odd", "")
        ),
        3
    );
}

#[test]
fn a_loop_with_a_barrier_needs_a_uniform_condition() {
    let barrier = "ControlBarrier 2u, 2u, 0u";
    let divergent = "BranchConditional %divergent, ^even, ^odd";
    assert_eq!(count_loops(UNSWITCH, &make_loop("", divergent, "")), 2);
    Test::new("unswitch_loops", &make_loop("", divergent, barrier))
        .unverified()
        .changes_nothing();
    assert_eq!(
        count_loops(
            UNSWITCH,
            &make_loop("", "BranchConditional @mode, ^even, ^odd", barrier)
        ),
        2
    );
}

#[test]
fn a_loop_variant_branch_is_not_unswitched() {
    check_unchanged(
        "unswitch_loops",
        &make_loop("", "Switch %i, ^even, 1u ^odd", ""),
    );
}

#[test]
fn a_marked_loop_of_unknown_trip_count_is_unrolled_partially() {
    let branch = "Switch %i, ^even, 1u ^odd";
    let output = shadewright::text::print(
        &Test::new(
            "unroll_loops_partially{factor=3}",
            &make_loop("Unroll", branch, ""),
        )
        .output(),
    );
    assert_eq!(output.matches("IMul").count(), 3);
    assert_eq!(output.matches(" continue ").count(), 1);
    assert!(output.contains("DontUnroll"));
    check_unchanged(
        "unroll_loops_partially{factor=3}",
        &make_loop("", branch, ""),
    );
    check_unchanged(
        "unroll_loops_partially{factor=4000000000}",
        &make_loop("Unroll", branch, ""),
    );
}
