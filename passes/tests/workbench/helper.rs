//! The failures that a snapshot test reports, regardless of its snapshot.

use shadewright::prelude::*;
use shadewright::testing::{Test, check_unchanged};

const DIFFERENCE: &str = "fn @f(%x: u32, %y: u32) -> u32 {
      %difference = ISub %x, %y
      ReturnValue %difference
    }";

/// A faulty pass, which changes the result.
#[instr_pass]
fn add_for_subtract(b: &mut Editor, instr: Instr) {
    if let ISub(x, y) = instr {
        b.replace_with(b.iadd(x, y));
    }
}

/// A faulty pass, which produces ill-typed IR.
#[instr_pass]
fn true_for_subtract(b: &mut Editor, instr: Instr) {
    if let ISub(..) = instr {
        b.replace_with(b.intern_bool(true));
    }
}

#[test]
#[should_panic(expected = "pass `add_for_subtract` changed behaviour at rewrite 1")]
fn rejects_a_miscompile() {
    Test::new(&add_for_subtract, DIFFERENCE).output();
}

#[test]
#[should_panic(expected = "check failed after `true_for_subtract`")]
fn rejects_invalid_output_even_if_unverified() {
    Test::new(&true_for_subtract, DIFFERENCE)
        .unverified()
        .output();
}

#[test]
#[should_panic(expected = "not verified")]
fn rejects_input_that_cannot_be_run() {
    check_unchanged("cse", "fn @f() {\nUnreachable\n}");
}

#[test]
#[should_panic(expected = "the passes changed\n")]
fn rejects_an_unexpected_change() {
    Test::new(&add_for_subtract, DIFFERENCE)
        .unverified()
        .changes_nothing();
}
