//! Reports the errors in a body for which rustc has a misleading diagnostic or none.

use super::conditions::{desugar_matches_macro, has_instr_pattern};
use super::{Access, find_type_segment};
use crate::errors::Errors;
use crate::pattern::{collect_bindings, is_instr_pattern, parse_pattern};
use syn::visit::{self, Visit};
use syn::{
    Block, Error, Expr, ExprLet, ExprMatch, FnArg, GenericArgument, Ident, Item, Local, Macro, Pat,
    PathArguments, Signature, Type,
};

struct Checker<'a> {
    access: &'a Access,
    /// The parameters that are instructions or values, and that no pattern so far has shadowed.
    instrs: Vec<Ident>,
    errors: &'a mut Errors,
}

/// Records the errors of a function in `errors`.
pub fn check_body(signature: &Signature, block: &Block, access: &Access, errors: &mut Errors) {
    let mut checker = Checker {
        access,
        instrs: Vec::new(),
        errors,
    };
    checker.visit_signature(signature);
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input
            && find_type_segment(&typed.ty, "Instr")
                .or(find_type_segment(&typed.ty, "Value"))
                .is_some()
        {
            checker.instrs.extend(
                collect_bindings(&typed.pat)
                    .into_iter()
                    .map(|name| name.ident),
            );
        }
    }
    checker.visit_block(block);
}

fn strip_guard(pat: &Pat) -> &Pat {
    if let Pat::Guard(guarded) = pat {
        &guarded.pat
    } else {
        pat
    }
}

impl Checker<'_> {
    /// If `subject` is an instruction parameter, a `Name(..)` pattern that is not an opcode is a
    /// misspelled opcode.
    fn reject_unknown_opcode(&mut self, pat: &Pat, subject: &Expr) {
        let Expr::Path(subject) = subject else { return };
        let is_instr = self.instrs.iter().any(|name| subject.path.is_ident(name));
        if is_instr && matches!(pat, Pat::TupleStruct(_)) && !is_instr_pattern(pat) {
            self.errors.record_error(parse_pattern(pat));
        }
    }

    fn check_instr_pattern(&mut self, pat: &Pat) {
        let name = self.access.get_name();
        if let Some(conflict) = collect_bindings(pat)
            .iter()
            .find(|bound| bound.ident == *name)
        {
            let message = format!(
                "this would shadow the parameter `{name}`, which patterns read; use another name"
            );
            self.errors.push(Error::new(conflict.ident.span(), message));
        }
        self.errors.record_error(parse_pattern(pat));
    }
}

impl Visit<'_> for Checker<'_> {
    fn visit_pat(&mut self, pat: &Pat) {
        let bindings = collect_bindings(pat);
        self.instrs
            .retain(|name| bindings.iter().all(|bound| bound.ident != *name));
        if is_instr_pattern(pat) {
            self.check_instr_pattern(pat);
        } else if matches!(pat, Pat::Or(_)) && has_instr_pattern(pat) {
            let message = "put the `|` directly between the instruction patterns, as in `Some(Load(..) | Store(..))`";
            self.errors.push(Error::new_spanned(pat, message));
        } else {
            visit::visit_pat(self, pat);
        }
    }

    fn visit_expr_let(&mut self, binding: &ExprLet) {
        self.reject_unknown_opcode(&binding.pat, &binding.expr);
        visit::visit_expr_let(self, binding);
    }

    fn visit_expr_match(&mut self, match_expr: &ExprMatch) {
        let patterns = match_expr.arms.iter().map(|arm| strip_guard(&arm.pat));
        let matches_instr = patterns.clone().any(is_instr_pattern);
        for pat in patterns.filter(|pat| !is_instr_pattern(pat)) {
            // In a `match` with an instruction pattern, any other `Name(..)` is a misspelled
            // opcode.
            if matches_instr {
                self.errors.record_error(parse_pattern(pat));
            } else {
                self.reject_unknown_opcode(pat, &match_expr.expr);
            }
        }
        visit::visit_expr_match(self, match_expr);
    }

    fn visit_local(&mut self, local: &Local) {
        if let Some(init) = &local.init {
            self.reject_unknown_opcode(&local.pat, &init.expr);
        }
        if has_instr_pattern(&local.pat)
            && local
                .init
                .as_ref()
                .is_none_or(|init| init.diverge.is_none())
        {
            let message = "an instruction pattern can fail to match; add `else { return }`";
            self.errors.push(Error::new_spanned(&local.pat, message));
        }
        visit::visit_local(self, local);
    }

    fn visit_macro(&mut self, call: &Macro) {
        if let Some(match_expr) = desugar_matches_macro(call) {
            self.visit_expr(&match_expr);
        }
    }

    fn visit_type(&mut self, ty: &Type) {
        if let Access::Editor(_) = self.access
            && let Some(editor) = find_type_segment(ty, "Editor")
            && let PathArguments::AngleBracketed(arguments) = &editor.arguments
            && !matches!(arguments.args.last(), Some(GenericArgument::Lifetime(_)))
        {
            let message = "the contract is derived: write `Editor` without type arguments";
            self.errors.push(Error::new_spanned(arguments, message));
        }
        visit::visit_type(self, ty);
    }

    /// A nested item cannot name this function's editor.
    fn visit_item(&mut self, _: &Item) {}
}
