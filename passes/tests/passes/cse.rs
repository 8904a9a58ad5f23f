use shadewright::passes::cse;
use shadewright::testing::{check, check_unchanged, expect};

#[test]
fn merges_commuted_operands() {
    check(
        &cse,
        "fn @f(%x: u32, %y: u32) -> u32 {
           %a = IAdd %x, %y
           %b = IAdd %y, %x
           %product = IMul %a, %b
           ReturnValue %product
         }",
        expect![[r#"
            fn @f(%x: u32, %y: u32) -> u32 {
              %a: u32 = IAdd %x, %y
              %product: u32 = IMul %a, %a
              ReturnValue %product
            }
        "#]],
    );
}

#[test]
fn keeps_swapped_operands_of_a_subtraction() {
    check_unchanged(
        &cse,
        "fn @f(%x: u32, %y: u32) -> u32 {
           %a = ISub %x, %y
           %b = ISub %y, %x
           %product = IMul %a, %b
           ReturnValue %product
         }",
    );
}

#[test]
fn hoists_an_instruction_that_both_arms_compute() {
    check(
        &cse,
        "fn @f(%c: bool, %x: f32) -> f32 {
         ^a:
           BranchConditional %c, ^b, ^c merge ^d
         ^b:
           %s = Sin %x
           Branch ^d
         ^c:
           %t = Sin %x
           %u = FAdd %t, 1.0
           Branch ^d
         ^d:
           %p = Phi %s ^b, %u ^c
           ReturnValue %p
         }",
        expect![[r#"
            fn @f(%c: bool, %x: f32) -> f32 {
            ^a:
              %s: f32 = Sin %x
              BranchConditional %c, ^b, ^c merge ^d
            ^b:
              Branch ^d
            ^c:
              %u: f32 = FAdd %s, 1.0
              Branch ^d
            ^d:
              %p: f32 = Phi %s ^b, %u ^c
              ReturnValue %p
            }
        "#]],
    );
}

#[test]
fn does_not_merge_different_precisions() {
    check_unchanged(
        &cse,
        "fn @f(%x: f32) -> f32 {
           %a = FMul %x, 3.0 [RelaxedPrecision]
           %b = FMul %x, 3.0
           %r = FAdd %a, %b
           ReturnValue %r
         }",
    );
}
