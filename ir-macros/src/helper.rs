//! `#[helper]`: a function whose effects propagate to its callers.

use crate::body::{self, Access, ScanResult};
use crate::contract;
use crate::errors::Errors;
use crate::names::{emit_bit_set, get_caller_contract_name, get_support_path};
use proc_macro2::TokenStream;
use quote::quote;

use syn::{
    Attribute, Block, Error, Ident, ImplItem, Item, Path, Result, Signature, TraitItem, Visibility,
    parse_quote,
};

const MISSING_ACCESS_MESSAGE: &str =
    "a helper takes the editor, as `b: &mut Editor`, or to read only, `ir: View`";

/// The effects of a trait's methods if it states none: every edit within a block that breaks no form.
const DEFAULT_TRAIT_EFFECTS: [&str; 5] = ["declare", "attributes", "remove", "operands", "insert"];

/// The source of a function's contract.
#[derive(Clone)]
enum Origin {
    /// It is derived from the body, or declared in the attribute.
    Derived,
    /// It is declared in a trait, and bounds all implementations.
    Trait,
    /// It implements a method of the trait at this path.
    Implementation(Path),
}

struct Function<'a> {
    attributes: &'a mut Vec<Attribute>,
    visibility: &'a Visibility,
    signature: &'a mut Signature,
    body: Option<&'a mut Block>,
    origin: Origin,
}

pub fn expand_helper(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut errors = Errors::default();
    let declared_effects = errors
        .record_error(crate::pass::parse_effect_list(
            arguments, "helper", "effects",
        ))
        .flatten();
    let mut item: Item = syn::parse2(item)?;
    let functions = collect_functions(&mut item)?;
    if let [function] = &functions[..]
        && Access::from_signature(function.signature).is_none()
    {
        errors.push(Error::new(
            function.signature.ident.span(),
            MISSING_ACCESS_MESSAGE,
        ));
    }
    let contracts: TokenStream = functions
        .into_iter()
        .filter_map(|function| expand_function(function, declared_effects.as_deref()))
        .collect();
    let errors = errors.into_tokens();
    Ok(quote!(#errors #item #contracts))
}

fn collect_functions(item: &mut Item) -> Result<Vec<Function<'_>>> {
    Ok(match item {
        Item::Fn(function) => vec![Function {
            attributes: &mut function.attrs,
            visibility: &function.vis,
            signature: &mut function.sig,
            body: Some(&mut function.block),
            origin: Origin::Derived,
        }],
        Item::Impl(block) => {
            let origin = block.trait_.as_ref().map_or(Origin::Derived, |(path, _)| {
                Origin::Implementation(path.clone())
            });
            block
                .items
                .iter_mut()
                .filter_map(|item| {
                    let ImplItem::Fn(function) = item else {
                        return None;
                    };
                    Some(Function {
                        attributes: &mut function.attrs,
                        visibility: &function.vis,
                        signature: &mut function.sig,
                        body: Some(&mut function.block),
                        origin: origin.clone(),
                    })
                })
                .collect()
        }
        Item::Trait(block) => block
            .items
            .iter_mut()
            .filter_map(|item| {
                let TraitItem::Fn(function) = item else {
                    return None;
                };
                Some(Function {
                    attributes: &mut function.attrs,
                    visibility: &block.vis,
                    signature: &mut function.sig,
                    body: function.default.as_mut(),
                    origin: Origin::Trait,
                })
            })
            .collect(),
        _ => {
            return Err(Error::new_spanned(
                item,
                "`#[helper]` goes on a function, a trait or an `impl` block",
            ));
        }
    })
}

/// Rewrites one function, and returns its contract type and errors.
fn expand_function(
    mut function: Function,
    declared_effects: Option<&[Ident]>,
) -> Option<TokenStream> {
    let access = Access::from_signature(function.signature)?;
    let name = function.signature.ident.clone();
    let mut contract_path = Path::from(name.clone());
    if let Origin::Implementation(trait_path) = &function.origin {
        contract_path = trait_path.clone();
        *contract_path.segments.last_mut()? = name.clone().into();
    }
    let mut errors = Errors::default();
    let mut scan_result = ScanResult::default();
    if let Some(body) = &mut function.body {
        scan_result = body::rewrite_body(
            function.signature,
            body,
            &access,
            &contract_path,
            &mut errors,
        );
        if !errors.is_empty() {
            contract::replace_with_stub(body, function.attributes);
            scan_result = ScanResult::default();
        }
    }
    let mut tokens = errors.into_tokens();
    let Access::Editor(editor) = &access else {
        return Some(tokens);
    };
    if body::find_callbacks(function.signature).is_empty() {
        body::set_contract(function.signature, &contract_path);
    } else {
        make_generic_over_caller(&mut function, editor, &contract_path);
    }
    let visibility = function.visibility;
    let cfg_attributes: Vec<_> = function
        .attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .collect();
    match (function.origin, function.body) {
        (Origin::Implementation(_), _) => return Some(tokens),
        (Origin::Derived, Some(body)) => {
            let effects = declared_effects.map(|effects| emit_bit_set("Effects", effects));
            contract::derive_contract(body, &name, effects, &scan_result, &[]);
        }
        _ => {
            let support = get_support_path();
            let default_effects =
                DEFAULT_TRAIT_EFFECTS.map(|effect| Ident::new(effect, name.span()));
            let effects = emit_bit_set("Effects", declared_effects.unwrap_or(&default_effects));
            tokens.extend(quote!(#(#cfg_attributes)* #support::contract!(#name = #effects);));
        }
    }
    tokens.extend(quote! {
        #(#cfg_attributes)*
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name {}
    });
    Some(tokens)
}

/// A callback is part of the caller's body, so it edits under the caller's contract, and the
/// helper's own statements under `contract`.
fn make_generic_over_caller(function: &mut Function, editor: &Ident, contract: &Path) {
    let support = get_support_path();
    body::set_contract(function.signature, &parse_quote!(__Caller));
    let generics = &mut function.signature.generics;
    generics
        .params
        .push(parse_quote!(__Caller: #support::Contract));
    generics
        .make_where_clause()
        .predicates
        .push(parse_quote!(#contract: #support::Within<__Caller>));
    if let Some(body) = &mut function.body {
        let caller = get_caller_contract_name();
        let prologue: Block = parse_quote!({
            let (#caller, mut __narrowed) = #editor.split_contract::<#contract>();
            let #editor = &mut __narrowed;
        });
        body.stmts.splice(0..0, prologue.stmts);
    }
}
