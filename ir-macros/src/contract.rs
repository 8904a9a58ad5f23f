//! Derives a body's contract from its calls, and checks claims against it.

use crate::body::{Edit, ScanResult};
use crate::names::{get_effects_constant_name, get_spanned_support_path, get_support_path};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Block, Ident, Item, Stmt};

/// Analyses that no edit of the body may invalidate.
pub struct Claim {
    /// The constant expression for the effects that invalidate them.
    pub forbidden_effects: TokenStream,
    /// The error message, which follows the name of the edit that invalidates them.
    pub error_suffix: String,
}

fn emit_effects(edit: &Edit) -> TokenStream {
    let support = get_spanned_support_path(edit.get_name().span());
    match edit {
        Edit::Method(name) => {
            let constant = get_effects_constant_name(name);
            quote!(#support::MethodEffects::#constant)
        }
        // A function without `#[helper]` has no type of its name to shadow the glob import, so it
        // gets the empty contract.
        Edit::Helper(contract) => quote! {{
            use #contract as __Helper;
            use #support::unmarked::*;
            #support::Effects::from_contract::<__Helper>()
        }},
    }
}

/// The items that give `MethodEffects` a constant for any method that the body calls.
///
/// An inherent constant takes precedence over a trait's, so these empty sets are used only for
/// read-only methods.
fn emit_read_only_methods(scan_result: &ScanResult) -> TokenStream {
    let support = get_support_path();
    let methods = scan_result
        .edits
        .iter()
        .filter(|edit| matches!(edit, Edit::Method(_)))
        .map(Edit::get_name)
        .map(get_effects_constant_name);
    quote! {
        trait ReadOnlyMethods {
            #(const #methods: #support::Effects = #support::Effects::empty();)*
        }
        impl ReadOnlyMethods for #support::MethodEffects {}
    }
}

/// The constant expression for whether the body calls an editor method that only reads.
pub fn emit_calls_read_only_method(scan_result: &ScanResult) -> TokenStream {
    let methods = scan_result
        .edits
        .iter()
        .filter(|edit| matches!(edit, Edit::Method(_)))
        .map(emit_effects);
    let read_only_methods = emit_read_only_methods(scan_result);
    quote! {{
        #[allow(dead_code, non_upper_case_globals, non_local_definitions)]
        const CALLS_READ_ONLY_METHOD: bool = { #read_only_methods false #(|| #methods.is_empty())* };
        CALLS_READ_ONLY_METHOD
    }}
}

/// Implements `contract` for `declared_effects` effects, or else those of the body, and checks the claims.
///
/// The items are inserted in the body, where a helper's name resolves as it does at the call site.
pub fn derive_contract(
    body: &mut Block,
    contract: &Ident,
    declared_effects: Option<TokenStream>,
    scan_result: &ScanResult,
    claims: &[Claim],
) {
    let support = get_support_path();
    let read_only_methods = emit_read_only_methods(scan_result);
    let effects = declared_effects.unwrap_or_else(|| {
        let edit_effects = scan_result.edits.iter().map(emit_effects);
        quote!(#support::Effects::empty()#(.union(#edit_effects))*)
    });
    let forbidden_effects = claims.iter().map(|claim| &claim.forbidden_effects);
    let checks = claims.iter().enumerate().flat_map(|(index, claim)| {
        scan_result
            .edits
            .iter()
            .map(move |edit| emit_claim_check(index, claim, edit))
    });
    let items = quote! {
        #[allow(dead_code, non_upper_case_globals, non_local_definitions, unused_imports, clippy::items_after_statements)]
        const _: () = {
            #read_only_methods
            const __EFFECTS: #support::Effects = #effects;
            #support::contract!(#contract = __EFFECTS);
            const __CLAIMED: &[#support::Effects] = &[#(#forbidden_effects),*];
            #(#checks)*
        };
    };
    body.stmts.insert(0, Stmt::Item(Item::Verbatim(items)));
}

fn emit_claim_check(claim_index: usize, claim: &Claim, edit: &Edit) -> TokenStream {
    let effects = emit_effects(edit);
    let message = format!("`{}` {}", edit.get_name(), claim.error_suffix)
        .replace('{', "{{")
        .replace('}', "}}");
    let failure = quote_spanned!(edit.get_name().span()=> ::core::panic!(#message));
    quote!(if #effects.intersects(__CLAIMED[#claim_index]) { #failure })
}

/// Replaces a body that has errors, to prevent follow-on errors.
pub fn replace_with_stub(body: &mut Block, attributes: &mut Vec<syn::Attribute>) {
    *body = syn::parse_quote!({ ::core::unreachable!() });
    attributes.push(syn::parse_quote!(#[allow(unused)]));
}
