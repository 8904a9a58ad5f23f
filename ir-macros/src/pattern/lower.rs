//! Lowers patterns to the conjuncts of a `let` chain.
//!
//! A pattern with commutative operands or overlapping alternatives has several variants. Each
//! choice point is one digit of a mixed-radix counter, and everything from the first choice point
//! to the end of the chain runs in a loop over that counter. A failed guard therefore backtracks to
//! the next variant, and no code is duplicated.

use super::{Head, Pattern};
use crate::names::{get_support_path, is_capitalized, make_hygienic_ident};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use shadewright_ops::{Kind, Props};
use syn::visit::Visit;
use syn::{Error, Ident, Pat, PatIdent, Result};

/// The generated code tries the variants one after another, and their count is exponential in the
/// number of choice points.
const MAX_VARIANT_COUNT: usize = 256;

/// The names that an ordinary Rust pattern binds.
pub fn collect_bindings(pat: &Pat) -> Vec<PatIdent> {
    struct Collector(Vec<PatIdent>);
    impl Visit<'_> for Collector {
        fn visit_pat_ident(&mut self, name: &PatIdent) {
            if !is_capitalized(&name.ident)
                && self.0.iter().all(|existing| existing.ident != name.ident)
            {
                self.0.push(PatIdent {
                    subpat: None,
                    by_ref: None,
                    ..name.clone()
                });
            }
            syn::visit::visit_pat_ident(self, name);
        }
        fn visit_expr(&mut self, _: &syn::Expr) {}
    }
    let mut collector = Collector(Vec::new());
    collector.visit_pat(pat);
    collector.0
}

/// The pattern and the expression that export `names` from a block.
pub fn emit_export(names: &[PatIdent]) -> (TokenStream, TokenStream) {
    let values = names.iter().map(|name| &name.ident);
    (
        quote!(::core::option::Option::Some((#(#names,)*))),
        quote!(::core::option::Option::Some((#(#values,)*))),
    )
}

/// A `let` chain under construction.
pub struct Chain {
    /// The expression for the `View` from which patterns read the IR.
    view: TokenStream,
    /// The editor, which decides whether protected operations match.
    editor: Option<Ident>,
    /// The outermost instruction of the pattern that is being lowered.
    root: Option<Ident>,
    conjuncts: Vec<TokenStream>,
    bound: Vec<PatIdent>,
    /// The index in `bound` of the current pattern's first name.
    pattern_start: usize,
    /// The lengths of `conjuncts` and `bound` at the first choice point.
    first_alternative: Option<(usize, usize)>,
    variant_count: usize,
    temporary_count: usize,
    /// Whether any test can depend on what the current pattern binds.
    is_guarded: bool,
}

impl Chain {
    pub fn new(view: TokenStream, editor: Option<Ident>) -> Chain {
        let conjuncts = Default::default();
        let bound = Default::default();
        Chain {
            view,
            editor,
            root: None,
            conjuncts,
            bound,
            pattern_start: 0,
            first_alternative: None,
            variant_count: 1,
            temporary_count: 0,
            is_guarded: false,
        }
    }

    pub fn create_temporary(&mut self) -> Ident {
        self.temporary_count += 1;
        make_hygienic_ident(&format!("__matched{}", self.temporary_count))
    }

    /// Adds an ordinary conjunct, which binds `names`.
    pub fn push(&mut self, conjunct: TokenStream, names: Vec<PatIdent>) {
        self.conjuncts.push(conjunct);
        self.bound.extend(names);
    }

    /// Adds the tests that each subject matches its pattern. Among them, a repeated name means an equal operand.
    pub fn push_patterns(&mut self, patterns: &[(Ident, Pattern)], is_guarded: bool) -> Result<()> {
        self.pattern_start = self.bound.len();
        self.is_guarded = is_guarded || !matches!(patterns, [(_, only)] if only.get_depth() <= 1);
        let result = patterns
            .iter()
            .try_for_each(|(subject, pattern)| self.lower_pattern(pattern, subject));
        // Partially lowered alternatives leave invalid indices in `first_alternative`.
        result.inspect_err(|_| self.first_alternative = None)
    }

    /// Every name that the chain binds, once.
    pub fn get_bound_names(&self) -> Vec<PatIdent> {
        deduplicate_bindings(&self.bound)
    }

    pub fn into_condition(mut self, span: Span) -> Result<TokenStream> {
        if self.variant_count > MAX_VARIANT_COUNT {
            return Err(Error::new(
                span,
                format!(
                    "this pattern has {} combinations of operand orders and alternatives, but at most {MAX_VARIANT_COUNT} are supported; split it",
                    self.variant_count
                ),
            ));
        }
        if let Some((conjunct, name)) = self.first_alternative {
            let retried = self.conjuncts.split_off(conjunct);
            let mut names = deduplicate_bindings(&self.bound[name..]);
            let (_, value) = emit_export(&names);
            // A name that only the guard reads is not unused, so its copy gets the macro's span,
            // which the lint ignores.
            names.iter_mut().for_each(|name| {
                name.ident
                    .set_span(Span::call_site().located_at(name.ident.span()))
            });
            let (pattern, _) = emit_export(&names);
            let variant_index = make_hygienic_ident("__variant");
            let variant_count = self.variant_count;
            self.conjuncts.push(quote! {
                let #pattern = '__variants: {
                    #[allow(unused_mut)]
                    for #variant_index in 0..#variant_count {
                        if #(#retried)&&* {
                            break '__variants #value;
                        }
                    }
                    ::core::option::Option::None
                }
            });
        }
        let conjuncts = self.conjuncts;
        Ok(quote!(true #(&& #conjuncts)*))
    }

    /// The expression for a new digit of the counter.
    fn add_alternative(&mut self, option_count: usize) -> TokenStream {
        self.first_alternative
            .get_or_insert((self.conjuncts.len(), self.bound.len()));
        let variant_index = make_hygienic_ident("__variant");
        let stride = self.variant_count;
        self.variant_count = self.variant_count.saturating_mul(option_count);
        quote!(#variant_index / #stride % #option_count)
    }

    fn emit_matcher_call(&self, function: &str, arguments: TokenStream) -> TokenStream {
        let support = get_support_path();
        let view = &self.view;
        let function = Ident::new(function, Span::call_site());
        quote!(#support::pattern::#function(#view, #arguments))
    }

    fn push_let_some(&mut self, pattern: impl ToTokens, value: TokenStream) {
        self.conjuncts
            .push(quote!(let ::core::option::Option::Some(#pattern) = #value));
    }

    fn is_bound(&self, name: &Ident) -> bool {
        self.bound[self.pattern_start..]
            .iter()
            .any(|existing| existing.ident == *name)
    }

    fn bind_name(&mut self, name: &PatIdent, value: TokenStream) {
        if self.is_bound(&name.ident) {
            let earlier = &name.ident;
            self.conjuncts.push(quote!(#value == ::core::option::Option::Some(::core::convert::Into::into(#earlier))));
        } else {
            self.push_let_some(name, value);
            self.bound.push(name.clone());
        }
    }

    fn lower_pattern(&mut self, pattern: &Pattern, subject: &Ident) -> Result<()> {
        match pattern {
            Pattern::Wildcard => {}
            Pattern::Bind(name, inner) => {
                let matcher = if inner.get_heads().is_some() && !self.is_bound(&name.ident) {
                    "match_instr"
                } else {
                    "match_value"
                };
                self.bind_name(name, self.emit_matcher_call(matcher, quote!(#subject)));
                self.lower_pattern(inner, subject)?;
            }
            Pattern::Extract(matcher, pat) => {
                match (&**pat, self.emit_matcher_call(matcher, quote!(#subject))) {
                    (Pat::Ident(name), value)
                        if name.subpat.is_none() && !is_capitalized(&name.ident) =>
                    {
                        self.bind_name(name, value);
                    }
                    (_, value) => {
                        self.push_let_some(pat, value);
                        self.bound.extend(collect_bindings(pat));
                    }
                }
            }
            Pattern::Number(matcher, number) => self
                .conjuncts
                .push(self.emit_matcher_call(matcher, quote!(#subject, #number))),
            Pattern::Instr {
                head,
                operands,
                rest,
            } => self.lower_instr(*head, operands, rest.as_deref(), subject)?,
            Pattern::Alternatives(cases) => self.lower_alternatives(cases, subject)?,
        }
        Ok(())
    }

    fn lower_instr(
        &mut self,
        head: Head,
        operands: &[Pattern],
        rest: Option<&Pattern>,
        subject: &Ident,
    ) -> Result<()> {
        let instr = self.create_temporary();
        let expected = head.to_expression();
        let matcher = match head {
            Head::Op(_) => "match_op",
            Head::Kind(_) => "match_kind",
            Head::Custom => "match_custom",
        };
        self.push_let_some(
            &instr,
            self.emit_matcher_call(matcher, quote!(#subject, #expected)),
        );

        let enclosing_root = self.root.clone();
        let root = self.root.get_or_insert_with(|| instr.clone());
        let is_arithmetic = match head {
            Head::Op(op) => op.get_kind() == Kind::Alu,
            Head::Kind(kind) => kind == Kind::Alu,
            Head::Custom => false,
        };
        if let Some(editor) = &self.editor
            && is_arithmetic
        {
            let support = get_support_path();
            self.conjuncts
                .push(quote!(#support::pattern::accept_match(&*#editor, #root, #instr)));
        }

        let mut operand_names: Vec<Ident> =
            operands.iter().map(|_| self.create_temporary()).collect();
        if rest.is_none() || !operand_names.is_empty() {
            let matcher = if rest.is_some() {
                "match_first_operands"
            } else {
                "match_operands"
            };
            self.push_let_some(
                quote!([#(#operand_names),*]),
                self.emit_matcher_call(matcher, quote!(#instr)),
            );
        }
        if self.is_order_significant(head, operands) {
            let alternative_index = self.add_alternative(2);
            let swapped = [self.create_temporary(), self.create_temporary()];
            let left = &operand_names[0];
            let right = &operand_names[1];
            let ordered =
                quote!(if #alternative_index == 0 { [#left, #right] } else { [#right, #left] });
            self.push_let_some(
                quote!([#(#swapped),*]),
                quote!(::core::option::Option::Some(#ordered)),
            );
            operand_names[..2].clone_from_slice(&swapped);
        }
        operands
            .iter()
            .zip(&operand_names)
            .try_for_each(|(operand, operand_name)| self.lower_pattern(operand, operand_name))?;
        self.root = enclosing_root;
        if let Some(Pattern::Bind(name, _)) = rest {
            let start_index = operands.len();
            self.bind_name(
                name,
                self.emit_matcher_call("match_remaining_operands", quote!(#instr, #start_index)),
            );
        }
        Ok(())
    }

    /// Whether swapping the first two operands can make a failed match succeed.
    fn is_order_significant(&self, head: Head, operands: &[Pattern]) -> bool {
        let is_unconstrained = |pattern: &Pattern| match pattern {
            Pattern::Wildcard => true,
            Pattern::Bind(_, inner) => matches!(**inner, Pattern::Wildcard) && !self.is_guarded,
            _ => false,
        };
        matches!(head, Head::Op(op) if op.get_props().contains(Props::COMMUTATIVE))
            && operands
                .first_chunk::<2>()
                .is_some_and(|pair| !pair.iter().all(is_unconstrained))
    }

    fn lower_alternatives(&mut self, cases: &[Pattern], subject: &Ident) -> Result<()> {
        let alternative_index = (!are_disjoint(cases)).then(|| self.add_alternative(cases.len()));
        let start = self.conjuncts.len();
        let first_name = self.bound.len();
        let stride = self.variant_count;
        let earlier_alternative = self.first_alternative;
        let mut names = None;
        let mut branches = Vec::new();
        let mut variant_count = stride;
        for (index, case) in cases.iter().enumerate() {
            // Only one alternative is active at a time, so all use the same digits.
            self.variant_count = stride;
            self.conjuncts.extend(
                alternative_index
                    .iter()
                    .map(|alternative_index| quote!(#alternative_index == #index)),
            );
            self.lower_pattern(case, subject)?;
            variant_count = variant_count.max(self.variant_count);
            let tests = self.conjuncts.split_off(start);
            let case_names = self.bound.split_off(first_name);
            let names = names.get_or_insert_with(|| case_names.clone());
            check_same_names(names, &case_names)?;
            let find_case_name = |name: &PatIdent| {
                case_names
                    .iter()
                    .find(|candidate| candidate.ident == name.ident)
                    .cloned()
            };
            let (_, value) =
                emit_export(&names.iter().filter_map(find_case_name).collect::<Vec<_>>());
            branches.push(quote!(if true #(&& #tests)* { #value }));
        }
        self.first_alternative =
            earlier_alternative.or((variant_count > stride).then_some((start, first_name)));
        self.variant_count = variant_count;
        let names = names.unwrap_or_default();
        let (pattern, _) = emit_export(&names);
        self.push(
            quote!(let #pattern = (#(#branches else)* { ::core::option::Option::None })),
            names,
        );
        Ok(())
    }
}

/// The last binding of each name.
fn deduplicate_bindings(names: &[PatIdent]) -> Vec<PatIdent> {
    let is_last = |&(index, name): &(usize, &PatIdent)| {
        names[index + 1..]
            .iter()
            .all(|later| later.ident != name.ident)
    };
    names
        .iter()
        .enumerate()
        .filter(is_last)
        .map(|(_, name)| name.clone())
        .collect()
}

/// Whether the result is independent of which matching alternative is selected.
fn are_disjoint(cases: &[Pattern]) -> bool {
    if cases.iter().all(|case| matches!(case, Pattern::Number(..))) {
        return true;
    }
    let Some(heads) = cases
        .iter()
        .map(Pattern::get_heads)
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    let heads = heads.concat();
    heads
        .iter()
        .enumerate()
        .all(|(index, head)| matches!(head, Head::Op(_)) && !heads[..index].contains(head))
}

fn check_same_names(first: &[PatIdent], other: &[PatIdent]) -> Result<()> {
    let is_in = |names: &[PatIdent], name: &PatIdent| {
        names.iter().any(|existing| existing.ident == name.ident)
    };
    match first
        .iter()
        .chain(other)
        .find(|name| !is_in(first, name) || !is_in(other, name))
    {
        Some(name) => Err(Error::new(
            name.ident.span(),
            format!("`{}` is not bound in every alternative", name.ident),
        )),
        None => Ok(()),
    }
}
