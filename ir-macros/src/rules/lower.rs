//! Turns one instance of a line into terms, resolving its opcodes and variables.

use super::parse::{Line, TermSyntax};
use crate::names::is_capitalized;
use crate::pattern::{Head, parse_head};
use proc_macro2::Span;
use shadewright_ops::Op;
use shadewright_ops::rule::{Literal, Rule, Term, TermId};
use syn::{Error, Ident, Result};

/// A [`Term`] that owns its data.
enum OwnedTerm {
    Any(String),
    Constant(String),
    Literal(Literal),
    Bits(TermId),
    Op(Op, Vec<TermId>),
}

/// One rule, with the source location of each term.
pub struct LoweredRule<'a> {
    pub line: &'a Line,
    pub spans: Vec<Span>,
    opcodes: &'a [Ident],
    name: String,
    terms: Vec<OwnedTerm>,
    variables: Vec<(&'a Ident, TermId)>,
    root: TermId,
    result: TermId,
    guards: Vec<TermId>,
}

impl<'a> LoweredRule<'a> {
    pub fn new(line: &'a Line, opcodes: &'a [Ident]) -> Result<Self> {
        let spans = Default::default();
        let terms = Default::default();
        let variables = Default::default();
        let guards = Default::default();
        let name = line.name.to_string();
        let mut rule = LoweredRule {
            line,
            spans,
            opcodes,
            name,
            terms,
            variables,
            root: 0,
            result: 0,
            guards,
        };
        rule.root = rule.lower_pattern(&line.pattern)?;
        if !matches!(rule.terms[usize::from(rule.root)], OwnedTerm::Op(..))
            || matches!(line.pattern, TermSyntax::Named(..))
        {
            return Err(Error::new(
                line.pattern.get_span(),
                "a pattern starts with an opcode, as in `IAdd(x, 0)`",
            ));
        }
        rule.result = rule.lower_expression(&line.result)?;
        rule.guards = line
            .guards
            .iter()
            .map(|guard| rule.lower_expression(guard))
            .collect::<Result<_>>()?;
        Ok(rule)
    }

    pub fn get_terms(&self) -> Vec<Term<'_>> {
        let terms = self.terms.iter().map(|term| match term {
            OwnedTerm::Any(name) => Term::Any(name),
            OwnedTerm::Constant(name) => Term::Constant(name),
            OwnedTerm::Literal(literal) => Term::Literal(*literal),
            OwnedTerm::Bits(source) => Term::Bits(*source),
            OwnedTerm::Op(op, operands) => Term::Op(*op, operands),
        });
        terms.collect()
    }

    pub fn to_rule<'r>(&'r self, terms: &'r [Term<'r>]) -> Rule<'r> {
        let root = self.root;
        let result = self.result;
        let Line {
            is_inexact,
            may_grow,
            ..
        } = self.line;
        Rule {
            name: &self.name,
            terms,
            root,
            result,
            guards: &self.guards,
            is_inexact: *is_inexact,
            may_grow: *may_grow,
        }
    }

    fn push_term(&mut self, term: OwnedTerm, span: Span) -> Result<TermId> {
        if self.terms.len() == Rule::MAX_TERM_COUNT {
            return Err(Error::new(
                span,
                format!(
                    "a rule has at most {} terms; split it",
                    Rule::MAX_TERM_COUNT
                ),
            ));
        }
        self.terms.push(term);
        self.spans.push(span);
        Ok(self.terms.len() as TermId - 1)
    }

    fn find_variable(&self, name: &Ident) -> Option<TermId> {
        self.variables
            .iter()
            .find(|&&(variable, _)| variable == name && name != "_")
            .map(|&(_, id)| id)
    }

    fn bind_variable(&mut self, name: &'a Ident, id: TermId) -> Result<TermId> {
        if self.find_variable(name).is_some() {
            return Err(Error::new(
                name.span(),
                format!("`{name}` is bound already; write only `{name}` to repeat it"),
            ));
        }
        if is_capitalized(name) {
            return Err(Error::new(
                name.span(),
                "a variable is lower case, and an opcode is followed by its operands",
            ));
        }
        self.variables.push((name, id));
        Ok(id)
    }

    fn lower_pattern(&mut self, tree: &'a TermSyntax) -> Result<TermId> {
        match tree {
            TermSyntax::Name(name) if let Some(id) = self.find_variable(name) => Ok(id),
            TermSyntax::Name(name) => self
                .push_term(OwnedTerm::Any(name.to_string()), name.span())
                .and_then(|id| self.bind_variable(name, id)),
            TermSyntax::Literal(literal, span) => {
                self.push_term(OwnedTerm::Literal(*literal), *span)
            }
            TermSyntax::Named(name, inner) => self
                .lower_pattern(inner)
                .and_then(|id| self.bind_variable(name, id)),
            TermSyntax::Call(head, operands) if head == "Const" => match &operands[..] {
                [TermSyntax::Name(name)] => self
                    .push_term(OwnedTerm::Constant(name.to_string()), name.span())
                    .and_then(|id| self.bind_variable(name, id)),
                _ => Err(Error::new(
                    head.span(),
                    "`Const` takes the name for the constant, as in `Const(c)`",
                )),
            },
            TermSyntax::Call(head, operands) => {
                self.lower_operation(head, operands, Self::lower_pattern)
            }
        }
    }

    fn lower_expression(&mut self, tree: &'a TermSyntax) -> Result<TermId> {
        match tree {
            TermSyntax::Name(name) => self.find_variable(name).ok_or_else(|| {
                Error::new(name.span(), format!("the pattern does not bind `{name}`"))
            }),
            TermSyntax::Literal(literal, span) => {
                self.push_term(OwnedTerm::Literal(*literal), *span)
            }
            TermSyntax::Named(name, _) => {
                Err(Error::new(name.span(), "only a pattern can bind a name"))
            }
            TermSyntax::Call(head, operands) if head == "Bits" => match &operands[..] {
                [name @ TermSyntax::Name(_)] => self
                    .lower_expression(name)
                    .and_then(|source| self.push_term(OwnedTerm::Bits(source), head.span())),
                _ => Err(Error::new(
                    head.span(),
                    "`Bits` takes one name from the pattern, as in `Bits(x)`",
                )),
            },
            TermSyntax::Call(head, operands) => {
                self.lower_operation(head, operands, Self::lower_expression)
            }
        }
    }

    fn lower_operation(
        &mut self,
        head: &Ident,
        operands: &'a [TermSyntax],
        lower: fn(&mut Self, &'a TermSyntax) -> Result<TermId>,
    ) -> Result<TermId> {
        let name = self
            .line
            .placeholders
            .iter()
            .position(|name| name == head)
            .map_or(head, |index| &self.opcodes[index]);
        let modelled = match parse_head(name)? {
            Head::Op(op) => op
                .get_signature()
                .filter(|signature| !signature.returns_pair())
                .map(|signature| (op, signature.get_arity())),
            Head::Kind(_) | Head::Custom => None,
        };
        let Some((op, arity)) = modelled else {
            let message = format!(
                "rules are for arithmetic on scalars, vectors and matrices; match `{name}` in an `#[instr_pass]`"
            );
            return Err(Error::new(name.span(), message));
        };
        if operands.len() != arity {
            let noun = if arity == 1 { "operand" } else { "operands" };
            return Err(Error::new(
                head.span(),
                format!(
                    "`{op}` has {arity} {noun}, but here it has {}",
                    operands.len()
                ),
            ));
        }
        let operands = operands
            .iter()
            .map(|operand| lower(self, operand))
            .collect::<Result<_>>()?;
        self.push_term(OwnedTerm::Op(op, operands), head.span())
    }
}
