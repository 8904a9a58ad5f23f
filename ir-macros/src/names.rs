//! Names and doc comments, in the forms that generated code needs.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Attribute, Expr, ExprLit, Ident, Lit};

/// Converts `name` to upper case: `control_flow` becomes `CONTROL_FLOW`.
pub fn to_upper_case(name: &Ident) -> Ident {
    Ident::new(&name.to_string().to_uppercase(), name.span())
}

/// The name of the constant with an editor method's effects. It differs from the method's name, or
/// rustc would suggest it for a misspelled method.
pub fn get_effects_constant_name(method: &Ident) -> Ident {
    quote::format_ident!("effects_of_{method}")
}

/// Converts `name` to camel case: `control_flow` becomes `ControlFlow`.
pub fn to_camel_case(name: &Ident) -> Ident {
    let capitalize_word = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect()
    };
    let words: Vec<String> = name.to_string().split('_').map(capitalize_word).collect();
    Ident::new(&words.concat(), name.span())
}

/// The path of the `support` module, relative to the user's crate.
pub fn get_support_path() -> TokenStream {
    get_spanned_support_path(Span::call_site())
}

/// [`get_support_path`], for an expression whose errors should point only at `span`.
pub fn get_spanned_support_path(span: Span) -> TokenStream {
    quote_spanned!(span=> ::shadewright::support)
}

/// A local variable that the user's code cannot name.
pub fn make_hygienic_ident(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// Whether `name` starts with an upper-case letter, like a type, a variant or a constant.
pub fn is_capitalized(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// The constant expression for members of a bit set such as `Forms`, whose constants are in a
/// module such as `forms`.
pub fn emit_bit_set(set: &str, members: &[Ident]) -> TokenStream {
    let [set, names] = [set, &set.to_lowercase()].map(|name| Ident::new(name, Span::call_site()));
    let support = get_support_path();
    quote!(#support::#set::empty()#(.union(#support::#names::#members))*)
}

/// The first paragraph of a doc comment, on one line.
pub fn extract_summary(attributes: &[Attribute]) -> String {
    let get_doc_text =
        |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit {
                lit: Lit::Str(text),
                ..
            }) if attribute.path().is_ident("doc") => Some(text.value()),
            _ => None,
        };
    let comments: Vec<String> = attributes.iter().filter_map(get_doc_text).collect();
    let lines = comments
        .iter()
        .flat_map(|comment| comment.split('\n'))
        .map(str::trim);
    lines
        .skip_while(|line| line.is_empty())
        .take_while(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The variable through which a helper with callbacks restores its caller's contract.
pub fn get_caller_contract_name() -> Ident {
    make_hygienic_ident("__caller_contract")
}

/// The constant expression for a list of forms. A built-in form shadows any other item of its name.
pub fn emit_forms(forms: &[syn::Path]) -> TokenStream {
    let support = get_support_path();
    quote!({ #[allow(unused_imports)] use #support::forms::*; &[#(#forms),*] })
}
