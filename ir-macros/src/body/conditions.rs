//! Instruction patterns in `match`, `if let`, `while let`, `let else` and `matches!`.

use super::Expander;
use crate::pattern::{
    self, Chain, Pattern, collect_bindings, emit_export, is_instr_pattern, is_number_pattern,
};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, BinOp, Expr, ExprMatch, Ident, Local, Macro, Pat, Token};

pub fn has_instr_pattern(pat: &Pat) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_pat(&mut self, pat: &Pat) {
            self.0 |= is_instr_pattern(pat);
            visit::visit_pat(self, pat);
        }
        fn visit_expr(&mut self, _: &Expr) {}
    }
    let mut search = Search(false);
    search.visit_pat(pat);
    search.0
}

/// Desugars `matches!(..)` to a `match`, if it has instruction patterns or a guard.
pub fn desugar_matches_macro(call: &Macro) -> Option<Expr> {
    let parse_arguments = |input: ParseStream| {
        let subject: Expr = input.parse()?;
        let _: Token![,] = input.parse()?;
        let pat = Pat::parse_multi_with_leading_vert(input)?;
        let guard = if input.parse::<Option<Token![if]>>()?.is_some() {
            Some(input.parse::<Expr>()?)
        } else {
            None
        };
        input.parse::<Option<Token![,]>>()?;
        Ok((subject, pat, guard))
    };
    let (subject, pat, guard) = call
        .path
        .is_ident("matches")
        .then(|| call.parse_body_with(parse_arguments).ok())??;
    let needs_lowering = has_instr_pattern(&pat) || is_number_pattern(&pat) || guard.is_some();
    let guard = guard.iter();
    needs_lowering
        .then(|| syn::parse_quote!((match (#subject) { #pat #(if #guard)* => true, _ => false })))
}

/// The operands of a chain of `&&`.
fn split_conjuncts(condition: &mut Expr) -> Vec<&mut Expr> {
    if !matches!(condition, Expr::Binary(binary) if matches!(binary.op, BinOp::And(_))) {
        return vec![condition];
    }
    let Expr::Binary(binary) = condition else {
        unreachable!()
    };
    let mut operands = split_conjuncts(&mut binary.left);
    operands.push(&mut binary.right);
    operands
}

/// Replaces each instruction pattern inside a Rust pattern with a variable.
struct Extractor<'a> {
    chain: &'a mut Chain,
    extracted: Vec<(Ident, Pat)>,
}

impl VisitMut for Extractor<'_> {
    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        if is_instr_pattern(pat) {
            let mut subject = self.chain.create_temporary();
            subject.set_span(subject.span().located_at(pat.span()));
            self.extracted.push((
                subject.clone(),
                std::mem::replace(pat, Pat::Verbatim(subject.into_token_stream())),
            ));
        } else {
            visit_mut::visit_pat_mut(self, pat);
        }
    }
}

impl Expander<'_> {
    /// Extracts the instruction patterns from `pat`, each with the variable that replaces it.
    fn extract_patterns(&mut self, pat: &mut Pat, chain: &mut Chain) -> Vec<(Ident, Pattern)> {
        self.declare_locals(pat);
        let mut extractor = Extractor {
            chain,
            extracted: Vec::new(),
        };
        extractor.visit_pat_mut(pat);

        let mut patterns = Vec::new();
        for (subject, pat) in extractor.extracted {
            patterns.extend(
                self.errors
                    .record_error(pattern::parse_pattern(&pat))
                    .map(|pattern| (subject, pattern)),
            );
        }
        for name in patterns
            .iter()
            .flat_map(|(_, pattern)| pattern.collect_value_names())
        {
            self.value_locals
                .extend(self.locals.iter().rposition(|local| local == name));
        }
        self.editor_use_count += patterns.len();
        self.depth += patterns
            .iter()
            .map(|(_, pattern)| pattern.get_depth())
            .max()
            .unwrap_or(0);
        self.scan_result.depth = self.scan_result.depth.max(self.depth);
        patterns
    }

    /// Turns a bare literal into an instruction pattern, if `subject` is known to be a value.
    fn mark_constant_pattern(&self, pat: &mut Pat, subject: &Expr) {
        if is_number_pattern(pat) && self.is_value(subject) {
            *pat = syn::parse_quote!(__Literal(#pat));
        }
    }

    fn is_value(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Paren(inner) => self.is_value(&inner.expr),
            Expr::MethodCall(call) => call.method == "get_arg",
            Expr::Path(path) => self
                .locals
                .iter()
                .rposition(|local| path.path.is_ident(local))
                .is_some_and(|index| self.value_locals.contains(&index)),
            _ => false,
        }
    }

    /// Appends `condition` to `chain`, and returns whether it has instruction patterns.
    fn extend_chain(&mut self, chain: &mut Chain, condition: &mut Expr) -> bool {
        let mut has_patterns = false;
        let mut conjuncts = split_conjuncts(condition).into_iter().peekable();
        while let Some(conjunct) = conjuncts.next() {
            let Expr::Let(binding) = conjunct else {
                self.visit_expr_mut(conjunct);
                chain.push(quote!((#conjunct)), Vec::new());
                continue;
            };

            self.visit_expr_mut(&mut binding.expr);
            self.mark_constant_pattern(&mut binding.pat, &binding.expr);
            let patterns = self.extract_patterns(&mut binding.pat, chain);
            has_patterns |= !patterns.is_empty();
            chain.push(binding.to_token_stream(), collect_bindings(&binding.pat));
            self.errors
                .record_error(chain.push_patterns(&patterns, conjuncts.peek().is_some()));
        }
        has_patterns
    }

    fn finish_chain(&mut self, chain: Chain, location: &impl Spanned) -> Expr {
        Expr::Verbatim(
            self.errors
                .record_error(chain.into_condition(location.span()))
                .unwrap_or_default(),
        )
    }

    pub(super) fn lower_condition(&mut self, condition: &mut Expr) {
        let mut chain = self.access.create_chain();
        let span = condition.span();
        if self.extend_chain(&mut chain, condition) {
            *condition = self.finish_chain(chain, &span);
        }
    }

    pub(super) fn lower_match(&mut self, match_expr: &mut ExprMatch) {
        self.visit_expr_mut(&mut match_expr.expr);
        for arm in &mut match_expr.arms {
            match &mut arm.pat {
                Pat::Guard(guarded) => {
                    self.mark_constant_pattern(&mut guarded.pat, &match_expr.expr)
                }
                pat => self.mark_constant_pattern(pat, &match_expr.expr),
            }
        }

        match_expr
            .arms
            .iter_mut()
            .for_each(|arm| self.with_scope(|this| this.lower_arm(arm)));
    }

    fn lower_arm(&mut self, arm: &mut Arm) {
        let mut chain = self.access.create_chain();
        let span = arm.pat.span();
        let (pat, guard) = match &mut arm.pat {
            Pat::Guard(guarded) => (&mut *guarded.pat, Some(&mut *guarded.guard)),
            pat => (pat, None),
        };
        let patterns = self.extract_patterns(pat, &mut chain);
        self.errors
            .record_error(chain.push_patterns(&patterns, guard.is_some()));
        if guard.is_some_and(|guard| self.extend_chain(&mut chain, guard)) || !patterns.is_empty() {
            let condition = self.finish_chain(chain, &span);
            arm.pat = Pat::Verbatim(quote!(#pat if #condition));
        }
        self.visit_expr_mut(&mut arm.body);
    }

    pub(super) fn lower_let(&mut self, local: &mut Local) {
        if let Some(init) = &mut local.init {
            self.mark_constant_pattern(&mut local.pat, &init.expr);
            self.visit_expr_mut(&mut init.expr);
            init.diverge
                .iter_mut()
                .for_each(|(_, else_branch)| self.visit_expr_mut(else_branch));
        }
        self.visit_pat_mut(&mut local.pat);
        if !has_instr_pattern(&local.pat) {
            return self.declare_locals(&local.pat);
        }
        let Some(init) = &mut local.init else { return };
        let mut chain = self.access.create_chain();
        let span = local.pat.span();
        let patterns = self.extract_patterns(&mut local.pat, &mut chain);
        let pat = &local.pat;
        let subject = &init.expr;
        chain.push(quote!(let #pat = (#subject)), collect_bindings(pat));
        self.errors
            .record_error(chain.push_patterns(&patterns, false));
        let (pattern, value) = emit_export(&chain.get_bound_names());
        let condition = self.finish_chain(chain, &span);
        local.pat = Pat::Verbatim(pattern);
        *init.expr = Expr::Verbatim(
            quote!((if #condition { #value } else { ::core::option::Option::None })),
        );
    }
}
