//! `#[edits]`: generates each editor method's bounds and effects constant from one list of effects.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Error, Ident, ImplItem, ImplItemFn, ItemImpl, Result, Token, parse_quote};

use crate::names::{get_effects_constant_name, to_camel_case, to_upper_case};

pub fn expand_edits(mut block: ItemImpl) -> Result<TokenStream> {
    let Some(contract) = block
        .generics
        .type_params()
        .next()
        .map(|parameter| parameter.ident.clone())
    else {
        return Err(Error::new_spanned(
            &block.self_ty,
            "expected `impl<C: Contract> Editor<'_, C>`",
        ));
    };
    let mut constants = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item
            && let Some(effects) = take_effects(method)?
        {
            constants.push(annotate_method(method, &contract, &effects));
        }
    }
    Ok(quote! {
        #block

        #[allow(non_upper_case_globals)]
        #[doc(hidden)]
        impl crate::effects::MethodEffects {
            #(#constants)*
        }
    })
}

fn take_effects(method: &mut ImplItemFn) -> Result<Option<Vec<Ident>>> {
    let Some(index) = method
        .attrs
        .iter()
        .position(|attribute| attribute.path().is_ident("effects"))
    else {
        return Ok(None);
    };
    let list = method
        .attrs
        .remove(index)
        .parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?;
    Ok(Some(list.into_iter().collect()))
}

/// Adds the bounds and documentation for `effects` to `method`, and returns its effects constant.
fn annotate_method(method: &mut ImplItemFn, contract: &Ident, effects: &[Ident]) -> TokenStream {
    let bounds = &mut method.sig.generics.make_where_clause().predicates;
    for flag in effects.iter().map(to_camel_case) {
        bounds.push(parse_quote!(#contract::#flag: crate::effects::Granted));
    }
    let effect_names: Vec<String> = effects.iter().map(|effect| format!("`{effect}`")).collect();
    let line = format!(
        " Effects: {}.",
        if effect_names.is_empty() {
            "none".into()
        } else {
            effect_names.join(", ")
        }
    );
    method
        .attrs
        .extend([parse_quote!(#[doc = ""]), parse_quote!(#[doc = #line])]);

    let name = get_effects_constant_name(&method.sig.ident);
    let bits = effects.iter().map(to_upper_case);
    quote! {
        pub const #name: crate::effects::Effects = crate::effects::Effects::empty()#(.union(crate::effects::Effects::#bits))*;
    }
}
