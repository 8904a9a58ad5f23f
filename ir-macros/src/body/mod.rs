//! Checks and then expands the body of a pass or helper.
//!
//! Expansion lists the editor methods and helpers that the body calls. It may miss one: that edit is
//! then outside the contract, and the compiler rejects it. It also lowers instruction patterns
//! and hoists nested editor calls.

mod calls;
mod check;
mod conditions;

use crate::errors::Errors;
use crate::names::get_support_path;
use crate::pattern::{Chain, collect_bindings};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprClosure, FnArg, Ident, Item, Macro, Pat, PathArguments, Signature, Stmt,
    Token, Type,
};
use syn::{Path, parse_quote};

/// A call that may edit.
pub enum Edit {
    Method(Ident),
    /// The path of the helper's contract.
    Helper(Path),
}

/// How a function accesses the IR.
pub enum Access {
    /// Through a `&mut Editor` parameter of this name.
    Editor(Ident),
    /// Through a `View` parameter of this name.
    View(Ident),
}

/// The result of scanning a body.
#[derive(Default)]
pub struct ScanResult {
    /// In order of first appearance.
    pub edits: Vec<Edit>,
    /// The maximum nesting depth of patterns, in instructions.
    pub depth: usize,
    /// Whether the body can also traverse the IR by other means than patterns and editor methods.
    pub has_unbounded_depth: bool,
}

struct Expander<'a> {
    function: Ident,
    access: &'a Access,
    contract: &'a Path,
    /// The local variables in scope, other than the editor.
    locals: Vec<Ident>,
    /// The indices in `locals` of those that are known to be values.
    value_locals: Vec<usize>,
    /// The parameters that are callbacks, which get the editor under the caller's contract.
    callbacks: Vec<Ident>,

    /// Incremented at each use of the editor.
    editor_use_count: usize,
    /// The total depth of the enclosing patterns.
    depth: usize,
    scan_result: ScanResult,
    errors: &'a mut Errors,
}

/// The last segment of a type's path, if it is `name`.
pub fn find_type_segment<'a>(ty: &'a Type, name: &str) -> Option<&'a syn::PathSegment> {
    match ty {
        Type::Path(path) => path
            .path
            .segments
            .last()
            .filter(|segment| segment.ident == name),
        Type::Group(group) => find_type_segment(&group.elem, name),
        _ => None,
    }
}

/// Whether a type is `&mut Editor`.
pub fn is_editor(ty: &Type) -> bool {
    matches!(ty, Type::Reference(reference) if reference.mutability.is_some() && find_type_segment(&reference.elem, "Editor").is_some())
}

impl Access {
    /// The first parameter that is the editor, or else the first that is a view.
    pub fn from_signature(signature: &Signature) -> Option<Access> {
        let find_parameter = |accepts: &dyn Fn(&Type) -> bool| {
            signature.inputs.iter().find_map(|input| match input {
                FnArg::Typed(typed) if accepts(&typed.ty) => {
                    collect_bindings(&typed.pat).pop().map(|name| name.ident)
                }
                _ => None,
            })
        };
        let find_view =
            || find_parameter(&|ty| find_type_segment(ty, "View").is_some()).map(Access::View);
        find_parameter(&is_editor)
            .map(Access::Editor)
            .or_else(find_view)
    }

    fn get_name(&self) -> &Ident {
        let (Access::Editor(name) | Access::View(name)) = self;
        name
    }

    fn create_chain(&self) -> Chain {
        let support = get_support_path();
        match self {
            Access::Editor(editor) => Chain::new(
                quote!(#support::Inspect::as_view(&*#editor)),
                Some(editor.clone()),
            ),
            Access::View(view) => Chain::new(quote!(#view), None),
        }
    }
}

/// The parameters other than the editor whose type, or whose type's bounds, mention `Editor`.
pub fn find_callbacks(signature: &Signature) -> Vec<Ident> {
    let mentions_editor = |tokens: TokenStream| contains_name(tokens, "Editor");
    let generics = &signature.generics;
    let has_callback_bound = |ty: &Type| {
        let is_parameter = |name: &Ident| find_type_segment(ty, &name.to_string()).is_some();
        generics.type_params().any(|parameter| is_parameter(&parameter.ident) && mentions_editor(parameter.to_token_stream()))
            || generics.where_clause.iter().flat_map(|clause| &clause.predicates).any(|predicate| {
                matches!(predicate, syn::WherePredicate::Type(bound) if bound.bounded_ty.to_token_stream().to_string() == ty.to_token_stream().to_string() && mentions_editor(bound.to_token_stream()))
            })
    };
    signature
        .inputs
        .iter()
        .filter_map(|input| match input {
            FnArg::Typed(typed)
                if !is_editor(&typed.ty)
                    && (mentions_editor(typed.ty.to_token_stream())
                        || has_callback_bound(&typed.ty)) =>
            {
                collect_bindings(&typed.pat).pop().map(|name| name.ident)
            }
            _ => None,
        })
        .collect()
}

fn contains_name(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == name,
        TokenTree::Group(group) => contains_name(group.stream(), name),
        _ => false,
    })
}

/// Gives every `Editor` in `signature` the contract `contract`.
pub fn set_contract(signature: &mut Signature, contract: &Path) {
    struct Setter<'a>(&'a Path);
    impl VisitMut for Setter<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            set_editor_contract(ty, self.0);
            visit_mut::visit_type_mut(self, ty);
        }
    }
    Setter(contract).visit_signature_mut(signature);
}

fn set_editor_contract(ty: &mut Type, contract: &Path) {
    let Type::Path(path) = ty else { return };
    let Some(editor) = path
        .path
        .segments
        .last_mut()
        .filter(|segment| segment.ident == "Editor")
    else {
        return;
    };
    let lifetime = match &editor.arguments {
        PathArguments::AngleBracketed(arguments)
            if let Some(syn::GenericArgument::Lifetime(lifetime)) = arguments.args.first() =>
        {
            quote!(#lifetime)
        }
        _ => quote!('_),
    };
    editor.arguments = PathArguments::AngleBracketed(parse_quote!(<#lifetime, #contract>));
}

/// Rewrites a function whose editor has the type `Editor<contract>`.
pub fn rewrite_body(
    signature: &mut Signature,
    block: &mut Block,
    access: &Access,
    contract: &Path,
    errors: &mut Errors,
) -> ScanResult {
    check::check_body(signature, block, access, errors);
    let is_rejected = !errors.is_empty();
    let function = signature.ident.clone();
    let scan_result = ScanResult::default();
    let mut expander = Expander {
        function,
        access,
        contract,
        locals: Vec::new(),
        value_locals: Vec::new(),
        callbacks: find_callbacks(signature),

        editor_use_count: 0,
        depth: 0,
        scan_result,
        errors,
    };
    expander.visit_signature_mut(signature);
    if is_rejected {
        return expander.scan_result;
    }
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input {
            if is_editor(&typed.ty) || find_type_segment(&typed.ty, "View").is_some() {
                continue;
            }
            if find_type_segment(&typed.ty, "Value").is_some() {
                expander.value_locals.push(expander.locals.len());
            }
            expander.declare_locals(&typed.pat);
        }
    }
    expander.visit_block_mut(block);
    expander.scan_result
}

impl Expander<'_> {
    fn declare_locals(&mut self, pat: &Pat) {
        self.locals
            .extend(collect_bindings(pat).into_iter().map(|name| name.ident));
    }

    /// Runs `scan`, then removes the variables that it declared from the scope.
    fn with_scope(&mut self, scan: impl FnOnce(&mut Self)) {
        let local_count = self.locals.len();
        let depth = self.depth;
        scan(self);
        self.locals.truncate(local_count);
        self.value_locals.retain(|&index| index < local_count);
        self.depth = depth;
    }

    /// The editor's name, unless there is none or another variable shadows it.
    fn get_editor_name(&self) -> Option<&Ident> {
        match self.access {
            Access::Editor(editor) if !self.locals.contains(editor) => Some(editor),
            _ => None,
        }
    }

    fn is_editor(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Path(path) => self
                .get_editor_name()
                .is_some_and(|editor| path.path.is_ident(editor)),
            Expr::Group(group) => self.is_editor(&group.expr),
            _ => false,
        }
    }

    /// Scans a closure. If `receives_editor` is true, a parameter with the editor's name is the
    /// editor.
    fn scan_closure(&mut self, closure: &mut ExprClosure, receives_editor: bool) {
        self.with_scope(|this| {
            for input in &mut closure.inputs {
                let editor = this.get_editor_name().cloned();
                let rebinds_editor = match &*input {
                    Pat::Type(typed) => is_editor(&typed.ty),
                    _ => receives_editor,
                };
                this.visit_pat_mut(input);
                this.declare_locals(input);
                this.locals
                    .retain(|local| !rebinds_editor || Some(local) != editor.as_ref());
            }
            this.visit_expr_mut(&mut closure.body);
        });
    }
}

impl VisitMut for Expander<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Call(_) | Expr::MethodCall(_) => self.scan_call(expr),
            Expr::Closure(closure) => self.scan_closure(closure, false),
            Expr::If(branch) => {
                self.with_scope(|this| {
                    this.lower_condition(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, else_branch)| self.visit_expr_mut(else_branch));
            }
            Expr::While(loop_expr) => self.with_scope(|this| {
                this.scan_result.has_unbounded_depth = true;
                this.lower_condition(&mut loop_expr.cond);
                this.visit_block_mut(&mut loop_expr.body);
            }),
            Expr::ForLoop(loop_expr) => self.with_scope(|this| {
                this.scan_result.has_unbounded_depth = true;
                this.visit_expr_mut(&mut loop_expr.expr);
                this.declare_locals(&loop_expr.pat);
                this.visit_block_mut(&mut loop_expr.body);
            }),
            Expr::Match(match_expr) => self.lower_match(match_expr),
            Expr::Macro(call)
                if let Some(match_expr) = conditions::desugar_matches_macro(&call.mac) =>
            {
                *expr = match_expr;
                self.visit_expr_mut(expr);
            }
            _ => {
                let is_editor = self.is_editor(expr);
                self.editor_use_count += usize::from(is_editor);
                self.scan_result.has_unbounded_depth |= is_editor || matches!(expr, Expr::Loop(_));
                visit_mut::visit_expr_mut(self, expr);
            }
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.with_scope(|this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Local(local) => self.lower_let(local),
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    /// A nested item cannot name this function's editor.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    /// Arguments that parse as expressions, like those of `vec!` and `assert!`, are scanned as
    /// such.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.scan_result.has_unbounded_depth = true;
        if contains_name(call.tokens.clone(), &self.access.get_name().to_string())
            && let Ok(mut arguments) =
                call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        {
            arguments
                .iter_mut()
                .for_each(|argument| self.visit_expr_mut(argument));
            call.tokens = arguments.into_token_stream();
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Access::Editor(_) = self.access {
            set_editor_contract(ty, self.contract);
        }
        visit_mut::visit_type_mut(self, ty);
    }
}
