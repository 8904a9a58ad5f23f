//! Generates the struct that stores a pass's options.

use super::PassOption;
use crate::names::{extract_summary, get_spanned_support_path, get_support_path};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Visibility};

/// Formats `tokens` with conventional Rust spacing.
pub fn format_tokens(tokens: impl ToTokens) -> String {
    let replacements = [
        (" :: ", "::"),
        (" < ", "<"),
        (" >", ">"),
        (" (", "("),
        (" ,", ","),
        ("- ", "-"),
        (" !", "!"),
    ];
    replacements.iter().fold(
        tokens.into_token_stream().to_string(),
        |text, (spaced, compact)| text.replace(spaced, compact),
    )
}

/// Defines the struct `name` for the options of `pass`.
pub fn define_options_struct(
    visibility: &Visibility,
    name: &Ident,
    pass: &Ident,
    options: &[&PassOption],
) -> TokenStream {
    let support = get_support_path();
    let doc = format!("The options of the pass `{pass}`.");
    let fields = options
        .iter()
        .map(|PassOption { docs, name, ty, .. }| quote!(#(#docs)* pub #name: #ty));
    let defaults = options.iter().map(
        |PassOption {
             name, default, ty, ..
         }| match default {
            Some(default) => quote!(#name: #default),
            None => quote_spanned!(ty.span()=> #name: ::core::default::Default::default()),
        },
    );
    let specs = options.iter().map(|option| emit_option_spec(name, option));
    quote! {
        #[doc = #doc]
        #[allow(missing_docs)]
        #visibility struct #name {
            #(#fields,)*
        }

        impl ::core::default::Default for #name {
            fn default() -> Self {
                Self { #(#defaults,)* }
            }
        }

        impl #support::Options for #name {
            const SPECS: &'static [#support::OptionSpec] = &[#(#specs),*];
        }
    }
}

fn emit_option_spec(owner: &Ident, option: &PassOption) -> TokenStream {
    let PassOption {
        docs,
        name: field,
        ty,
        default,
        ..
    } = option;
    let support = get_support_path();
    let spanned_support = get_spanned_support_path(ty.span());
    let name = field.to_string();
    let type_name = format_tokens(ty);
    let summary = extract_summary(docs);
    let default = default.as_ref().map(format_tokens).unwrap_or_default();
    let parse = quote_spanned!(ty.span()=> #spanned_support::OptionParser::<#ty>::parse_text);
    quote! {
        #support::OptionSpec {
            name: #name,
            ty: #type_name,
            default: #default,
            summary: #summary,
            set: |__options, __text| {
                #[allow(unused_imports)]
                use #support::WithoutTextForm as _;
                #support::get_options_mut::<#owner>(__options).#field = #parse(__text)?;
                ::core::result::Result::Ok(())
            },
        }
    }
}
