//! Checks that rule verification rejects unsound rules.

use super::{Literal, Rule, Term};
use crate::Op;

const X: Term = Term::Any("x");

fn make_rule<'a>(terms: &'a [Term<'a>], root: u8, result: u8) -> Rule<'a> {
    Rule {
        name: "sample",
        terms,
        root,
        result,
        guards: &[],
        is_inexact: false,
        may_grow: false,
    }
}

fn make_integer(value: i64) -> Term<'static> {
    Term::Literal(Literal::Integer(value))
}

#[test]
fn an_unsound_rule_gets_a_counterexample() {
    let terms = [
        X,
        make_integer(2),
        Term::Op(Op::SDiv, &[0, 1]),
        make_integer(1),
        Term::Op(Op::ShiftRightArithmetic, &[0, 3]),
    ];
    let expected = "the rule `sample` is false for\n  x: i32(-2147483647)\nSDiv(x, 2) is i32(-1073741823)\n\
        ShiftRightArithmetic(x, 1) is i32(-1073741824)";
    assert_eq!(
        make_rule(&terms, 2, 4).verify_soundness().unwrap_err(),
        expected
    );
}

#[test]
fn a_rule_that_fails_for_one_byte_is_rejected() {
    let terms = [
        X,
        make_integer(173),
        Term::Op(Op::IEqual, &[0, 1]),
        Term::Literal(Literal::Bool(false)),
    ];
    assert!(
        make_rule(&terms, 2, 3)
            .verify_soundness()
            .unwrap_err()
            .contains("x: i8(-83)")
    );
}

#[test]
fn only_an_inexact_rule_may_change_the_sign_of_a_zero() {
    let terms = [X, make_integer(0), Term::Op(Op::FAdd, &[0, 1])];
    assert!(
        make_rule(&terms, 2, 0)
            .verify_soundness()
            .unwrap_err()
            .contains("x: f32(-0.0)")
    );
    assert_eq!(
        Rule {
            is_inexact: true,
            ..make_rule(&terms, 2, 0)
        }
        .verify_soundness(),
        Ok(())
    );
}

#[test]
fn an_inexact_rule_must_be_within_tolerance_and_preserve_nan_tests() {
    let offset_terms = [X, make_integer(1), Term::Op(Op::FAdd, &[0, 1])];
    assert!(
        Rule {
            is_inexact: true,
            ..make_rule(&offset_terms, 2, 0)
        }
        .verify_soundness()
        .is_err()
    );
    let test = [
        X,
        Term::Op(Op::FOrdEqual, &[0, 0]),
        Term::Literal(Literal::Bool(true)),
    ];
    assert!(
        Rule {
            is_inexact: true,
            ..make_rule(&test, 1, 2)
        }
        .verify_soundness()
        .unwrap_err()
        .contains("NaN")
    );
}

#[test]
fn a_result_must_be_defined_where_the_pattern_is() {
    let terms = [
        X,
        make_integer(0),
        Term::Op(Op::IMul, &[0, 1]),
        Term::Op(Op::UMod, &[0, 0]),
    ];
    assert!(
        make_rule(&terms, 2, 3)
            .verify_soundness()
            .unwrap_err()
            .ends_with("UMod(x, x) is undefined")
    );
}

#[test]
fn a_rule_without_a_defined_sample_is_rejected() {
    let terms = [X, make_integer(0), Term::Op(Op::UDiv, &[0, 1])];
    assert!(
        make_rule(&terms, 2, 0)
            .verify_soundness()
            .unwrap_err()
            .contains("untested")
    );
}
