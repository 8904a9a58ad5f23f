//! A user's rules. Each also gets its generated test.

use shadewright::prelude::*;
use shadewright::testing::{check, check_unchanged, expect};

rules! {
    /// Expands remainder operations, for a driver that lacks them.
    pass lower_remainders;
    #[grows] lower_remainder: UMod(x, y) => ISub(x, IMul(UDiv(x, y), y));
}

rules! {
    set DOUBLING;
    quadruple_to_shift: IAdd(sum @ IAdd(x, x), sum) => ShiftLeftLogical(x, 2);
}

#[instr_pass]
fn apply_doubling_rules(b: &mut Editor, instr: Instr) {
    b.apply_rules(&DOUBLING, instr);
}

#[test]
fn a_rule_pass_matches_its_root_opcodes() {
    assert_eq!(lower_remainders.matches, OpSet::from_ops(&[Op::UMod]));
    assert_eq!(
        lower_remainders.get_preserved_analyses(),
        Analyses::BLOCK_INDEX | Analyses::DOMINANCE
    );
}

#[test]
fn a_rule_marked_grows_may_increase_code_size() {
    check(
        &lower_remainders,
        "fn @f(%x: u32, %y: u32) -> u32 {\n %r = UMod %x, %y\n ReturnValue %r\n}",
        expect![[r#"
        fn @f(%x: u32, %y: u32) -> u32 {
          %0: u32 = UDiv %x, %y
          %1: u32 = IMul %0, %y
          %2: u32 = ISub %x, %1
          ReturnValue %2
        }
    "#]],
    );
}

#[test]
fn an_ordinary_pass_can_apply_a_set() {
    let source = |last| {
        format!(
            "fn @f(%x: u32) -> u32 {{\n %a = IAdd %x, %x\n %b = IAdd %a, {last}\n ReturnValue %b\n}}"
        )
    };
    assert_eq!(apply_doubling_rules.max_match_depth, None);
    check(
        &apply_doubling_rules,
        &source("%a"),
        expect![[r#"
        fn @f(%x: u32) -> u32 {
          %0: u32 = ShiftLeftLogical %x, 2u
          ReturnValue %0
        }
    "#]],
    );
    check_unchanged(&apply_doubling_rules, &source("%x"));
}
