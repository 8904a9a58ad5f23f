//! Calls of editor methods and helpers.

use super::{Edit, Expander};
use crate::names::{get_caller_contract_name, is_capitalized, make_hygienic_ident};
use crate::pattern::collect_bindings;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Path, PathArguments, Token};

type Arguments = Punctuated<Expr, Token![,]>;

impl Edit {
    /// The method's or helper's name, where the body first calls it.
    pub fn get_name(&self) -> &Ident {
        match self {
            Edit::Method(name) => name,
            Edit::Helper(path) => &path.segments.last().expect("a path has a segment").ident,
        }
    }

    fn get_key(&self) -> String {
        match self {
            Edit::Method(name) => format!(".{name}"),
            Edit::Helper(path) => path.to_token_stream().to_string(),
        }
    }
}

/// The contract of the helper at `path`. The contract of an associated function is defined next to
/// its `impl` block.
fn get_contract_path(path: &Path) -> Path {
    let mut path = path.clone();
    path.segments
        .iter_mut()
        .for_each(|segment| segment.arguments = PathArguments::None);
    if let Some(owner) = path
        .segments
        .len()
        .checked_sub(2)
        .filter(|&owner| is_capitalized(&path.segments[owner].ident))
    {
        path.segments = path
            .segments
            .into_iter()
            .enumerate()
            .filter(|&(index, _)| index != owner)
            .map(|(_, segment)| segment)
            .collect();
    }
    path
}

/// Whether `argument` must not be hoisted. Moving it into a variable would lose a reborrow or a
/// closure's inferred signature.
fn can_stay_inline(argument: &Expr) -> bool {
    fn is_lvalue(expr: &Expr) -> bool {
        matches!(expr, Expr::Path(_))
            || matches!(expr, Expr::Field(field) if is_lvalue(&field.base))
    }
    match argument {
        Expr::Path(_) | Expr::Lit(_) | Expr::Closure(_) => true,
        Expr::Reference(borrow) => is_lvalue(&borrow.expr),
        _ => false,
    }
}

impl Expander<'_> {
    pub(super) fn scan_call(&mut self, expr: &mut Expr) {
        let hoisted = match expr {
            Expr::MethodCall(call) if self.is_editor(&call.receiver) => {
                self.editor_use_count += 1;
                // Unlike other edits, this one reads the IR, and counts uses.
                self.scan_result.has_unbounded_depth |= call.method == "apply_rules";
                self.record_edit(Edit::Method(call.method.clone()));
                self.scan_arguments(&mut call.args, false)
            }
            Expr::MethodCall(call) if call.args.iter().any(|argument| self.is_editor(argument)) => {
                self.visit_expr_mut(&mut call.receiver);
                let needs_narrowing = self.record_helper(call.method.clone().into());
                self.scan_arguments(&mut call.args, needs_narrowing)
            }
            Expr::Call(call) if call.args.iter().any(|argument| self.is_editor(argument)) => {
                let needs_narrowing = match &*call.func {
                    // A closure has no contract of its own.
                    Expr::Path(callee)
                        if callee
                            .path
                            .get_ident()
                            .is_none_or(|name| !self.locals.contains(name)) =>
                    {
                        self.record_helper(get_contract_path(&callee.path))
                    }
                    _ => false,
                };
                self.visit_expr_mut(&mut call.func);
                let hoisted = self.scan_arguments(&mut call.args, needs_narrowing);
                if matches!(&*call.func, Expr::Path(callee) if self.callbacks.iter().any(|name| callee.path.is_ident(name)))
                {
                    let caller = get_caller_contract_name();
                    for argument in call
                        .args
                        .iter_mut()
                        .filter(|argument| self.is_editor(argument))
                    {
                        *argument =
                            Expr::Verbatim(quote!(&mut #caller.restore_contract(#argument)));
                    }
                }
                hoisted
            }
            _ => return visit_mut::visit_expr_mut(self, expr),
        };
        if !hoisted.is_empty() {
            // Unlike `let`, `match` keeps an argument's temporaries alive until the call returns.
            let nested = hoisted.iter().rev().fold(
                expr.to_token_stream(),
                |call, (name, argument)| quote!(match (#argument) { #name => #call }),
            );
            *expr = Expr::Verbatim(quote!((#nested)));
        }
    }

    fn record_edit(&mut self, edit: Edit) {
        let key = edit.get_key();
        if self
            .scan_result
            .edits
            .iter()
            .all(|existing| existing.get_key() != key)
        {
            self.scan_result.edits.push(edit);
        }
    }

    /// Records a helper call, and returns whether the editor must be narrowed for it.
    fn record_helper(&mut self, contract: Path) -> bool {
        let is_recursion =
            contract.is_ident(&self.function) && self.contract.is_ident(&self.function);
        if !is_recursion {
            self.record_edit(Edit::Helper(contract));
        }
        !is_recursion
    }

    /// Scans the arguments of a call that borrows the editor, and extracts those to evaluate before
    /// that borrow.
    fn scan_arguments(
        &mut self,
        arguments: &mut Arguments,
        needs_narrowing: bool,
    ) -> Vec<(Ident, Expr)> {
        // A helper that takes a callback is generic over its caller's contract, and narrows the editor itself.
        let passes_callback = arguments.iter().any(|argument| {
    matches!(argument, Expr::Closure(closure) if closure.inputs.iter().flat_map(collect_bindings).any(|input| Some(&input.ident) == self.get_editor_name()))
});
        let needs_narrowing = needs_narrowing && !passes_callback;
        let mut hoist_end = 0;
        for (index, argument) in arguments.iter_mut().enumerate() {
            let previous_use_count = self.editor_use_count;
            match argument {
                Expr::Closure(closure) => self.scan_closure(closure, true),
                _ => self.visit_expr_mut(argument),
            }
            if self.editor_use_count > previous_use_count && !can_stay_inline(argument) {
                hoist_end = index + 1;
            }
        }
        let mut hoisted = Vec::new();
        for (index, argument) in arguments.iter_mut().enumerate() {
            if needs_narrowing && self.is_editor(argument) {
                *argument = Expr::Verbatim(
                    quote_spanned!(argument.span()=> &mut #argument.narrow_contract()),
                );
            } else if index < hoist_end && !can_stay_inline(argument) {
                let mut name = make_hygienic_ident(&format!("__argument{index}"));
                name.set_span(name.span().located_at(argument.span()));
                hoisted.push((
                    name.clone(),
                    std::mem::replace(argument, Expr::Verbatim(name.into_token_stream())),
                ));
            }
        }
        hoisted
    }
}
