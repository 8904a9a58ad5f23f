//! `#[form]`: a property of functions that passes can require and ensure.

use crate::body::{self, Access};
use crate::errors::Errors;
use crate::names::{emit_bit_set, get_support_path};
use proc_macro2::TokenStream;
use quote::quote;

use syn::{Error, ItemFn, Result, Visibility};

pub fn expand_form(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let broken_by = crate::pass::parse_effect_list(arguments, "form", "broken_by")?;
    let mut function: ItemFn = syn::parse2(item)?;
    let name = function.sig.ident.clone();
    let Some(access @ Access::View(_)) = Access::from_signature(&function.sig) else {
        return Err(Error::new(
            name.span(),
            "a form is a function `fn(ir: View) -> bool`",
        ));
    };
    let mut errors = Errors::default();
    body::rewrite_body(
        &mut function.sig,
        &mut function.block,
        &access,
        &name.clone().into(),
        &mut errors,
    );
    if !errors.is_empty() {
        crate::contract::replace_with_stub(&mut function.block, &mut function.attrs);
    }
    let errors = errors.into_tokens();
    let support = get_support_path();
    let broken_by = broken_by.map_or(quote!(#support::Effects::all()), |effects| {
        emit_bit_set("Effects", &effects)
    });
    let visibility = std::mem::replace(&mut function.vis, Visibility::Inherited);
    let docs: Vec<_> = function
        .attrs
        .extract_if(.., |attribute| attribute.path().is_ident("doc"))
        .collect();
    let text = name.to_string();
    Ok(quote! {
        #errors
        #(#docs)*
        #[allow(non_upper_case_globals)]
        #visibility const #name: #support::Form = {
            #function
            #support::Form::new(#text, ::core::module_path!(), #broken_by, #name)
        };
    })
}
