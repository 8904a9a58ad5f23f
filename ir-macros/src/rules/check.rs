//! Rejects the rules that could never fire.

use super::tree::enumerate_swap_masks;
use proc_macro2::Span;
use shadewright_ops::Props;
use shadewright_ops::rule::{Rule, Shapes, Size, Term, TermId};
use std::ops::ControlFlow;
use syn::{Error, Result};

/// Whether `accepts` returns true for some typing of the subpattern rooted at `term`.
fn has_typing(rule: &Rule, term: TermId, mut accepts: impl FnMut(Shapes) -> bool) -> bool {
    let mut visit = |shapes| {
        if accepts(shapes) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    rule.for_each_pattern_typing(term, &mut visit).is_break()
}

/// Checks one rule in isolation. `spans` has the source location of each term.
pub fn check_rule(rule: &Rule, spans: &[Span], name: Span) -> Result<()> {
    let make_error = |id: TermId, message: &str| Err(Error::new(spans[usize::from(id)], message));
    if let Some(&guard) = rule.guards.iter().find(|&&guard| !rule.is_constant(guard)) {
        return make_error(
            guard,
            "a guard can use only constants: numbers, `Bits(x)` and what `Const(c)` binds",
        );
    }
    let mut ill_typed_term = None;
    let mut is_typed = |mut shapes| {
        rule.complete_typing(&mut shapes)
            .map_err(|id| ill_typed_term = ill_typed_term.max(Some(id)))
            .is_ok()
    };
    if !has_typing(rule, rule.root, &mut is_typed) {
        return match ill_typed_term {
            Some(id) if id == rule.result && id <= rule.root => Err(Error::new(
                name,
                "mismatched types: the result can never have the type of the pattern",
            )),
            Some(id) if id == rule.result => make_error(
                id,
                "mismatched types: with these operands, this can never have the type of the pattern",
            ),
            Some(id) => make_error(
                id,
                "mismatched types: with these operands, this can never be a boolean",
            ),
            None => {
                let id = (0..rule.root)
                    .find(|&id| !has_typing(rule, id, |_| true))
                    .unwrap_or(rule.root);
                make_error(
                    id,
                    "mismatched types: this operation can never have these operands",
                )
            }
        };
    }
    let is_float =
        |term: &Term| matches!(term, Term::Op(op, _) if op.get_props().contains(Props::FLOAT));
    if rule.is_inexact && !rule.terms[..=usize::from(rule.root)].iter().any(is_float) {
        return Err(Error::new(
            name,
            "only a rule that matches float arithmetic can be `#[inexact]`",
        ));
    }
    if !rule.may_grow
        && compute_size(rule, rule.root + 1..=rule.result)
            .exceeds(compute_size(rule, 0..=rule.root))
    {
        return Err(Error::new(
            name,
            "this rule would make code larger, so it never fires; mark it `#[grows]` to allow that",
        ));
    }
    Ok(())
}

/// The size of the instructions among `terms`.
fn compute_size(rule: &Rule, terms: impl Iterator<Item = TermId>) -> Size {
    let mut size = Size::default();
    for id in terms.filter(|&id| !rule.is_constant(id)) {
        if let Term::Op(op, operands) = rule.get_term(id) {
            size += Size::from_op(op, operands.len());
        }
    }
    size
}

/// Whether `earlier` fires wherever `later` could.
pub fn shadows_rule(earlier: &Rule, later: &Rule) -> bool {
    let get_root_op = |rule: &Rule| {
        if let Term::Op(op, _) = rule.get_term(rule.root) {
            Some(op)
        } else {
            None
        }
    };
    if get_root_op(earlier) != get_root_op(later) || earlier.is_inexact && !later.is_inexact {
        return false;
    }
    if (earlier.terms, earlier.result, earlier.guards) == (later.terms, later.result, later.guards)
    {
        return earlier.may_grow || !later.may_grow;
    }
    let new_terms = || earlier.root + 1..=earlier.result;
    let is_always_profitable = earlier.may_grow
        || earlier.is_constant(earlier.result)
        || !new_terms().any(|id| earlier.is_constant(id))
            && !compute_size(earlier, new_terms())
                .exceeds(compute_size(earlier, [earlier.root].into_iter()));
    earlier.guards.is_empty()
        && is_always_profitable
        && enumerate_swap_masks(earlier)
            .into_iter()
            .any(|swap_mask| subsumes_rule(earlier, swap_mask, later))
}

fn subsumes_rule(earlier: &Rule, swap_mask: u32, later: &Rule) -> bool {
    let mut term_map = vec![None; usize::from(earlier.root) + 1];
    let is_typed_only_in_later = |mut shapes: Shapes, term_map: &[Option<TermId>]| {
        let mut mapped = Shapes::default();
        (0..)
            .zip(term_map)
            .for_each(|(id, mapped_id)| mapped[id] = shapes[mapped_id.unwrap_or_default()]);
        earlier.complete_typing(&mut mapped).is_err() && later.complete_typing(&mut shapes).is_ok()
    };
    subsumes_term(
        RuleTerm {
            rule: earlier,
            id: earlier.root,
        },
        swap_mask,
        RuleTerm {
            rule: later,
            id: later.root,
        },
        &mut term_map,
    ) && !has_typing(later, later.root, |shapes| {
        is_typed_only_in_later(shapes, &term_map)
    })
}

/// A term, with the rule that contains it.
#[derive(Clone, Copy)]
struct RuleTerm<'a> {
    rule: &'a Rule<'a>,
    id: TermId,
}

/// Whether every value that matches `specific` also matches `general`. `term_map` maps each term of
/// the general rule to the term that it subsumes.
fn subsumes_term(
    general: RuleTerm<'_>,
    swap_mask: u32,
    specific: RuleTerm<'_>,
    term_map: &mut [Option<TermId>],
) -> bool {
    if let Some(earlier) = term_map[usize::from(general.id)].replace(specific.id) {
        return earlier == specific.id;
    }
    match (
        general.rule.get_term(general.id),
        specific.rule.get_term(specific.id),
    ) {
        (Term::Any(_), _) | (Term::Constant(_), Term::Constant(_) | Term::Literal(_)) => true,
        (Term::Op(op, operands), Term::Op(other, other_operands)) if op == other => {
            super::tree::order_operands(operands, swap_mask >> general.id & 1 != 0)
                .zip(other_operands)
                .all(|(operand, &other)| {
                    let general = RuleTerm {
                        id: operand,
                        ..general
                    };
                    let specific = RuleTerm {
                        id: other,
                        ..specific
                    };
                    subsumes_term(general, swap_mask, specific, term_map)
                })
        }
        (Term::Literal(literal), Term::Literal(other)) => {
            format!("{literal:?}") == format!("{other:?}")
        }
        _ => false,
    }
}
