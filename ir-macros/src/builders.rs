//! One editor method for each arithmetic operation of the opcode table.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use shadewright_ops::{Op, ResultType};
use syn::Result;

pub fn expand_builders() -> Result<TokenStream> {
    let methods = Op::ALL.iter().copied().filter_map(emit_builder_method);
    crate::edits::expand_edits(syn::parse2(
        quote!(impl<C: Contract> Editor<'_, C> { #(#methods)* }),
    )?)
}

fn emit_builder_method(op: Op) -> Option<TokenStream> {
    let name = format_ident!("{}", op.get_builder_name()?);
    let signature = op.get_signature()?;
    let operands: Vec<_> = ["x", "y", "z", "w"][..signature.get_arity()]
        .iter()
        .map(|name| format_ident!("{name}"))
        .collect();
    let (parameter, ty, doc) = match signature.get_result_type() {
        ResultType::Explicit => (
            quote!(ty: Type,),
            quote!(Some(ty)),
            format!("Builds [`Op::{op}`] with the result type `ty`."),
        ),
        _ => (quote!(), quote!(None), format!("Builds [`Op::{op}`].")),
    };
    let op = format_ident!("{}", op.get_name());
    Some(quote! {
        #[doc = #doc]
        #[effects(insert)]
        #[inline]
        #[track_caller]
        pub fn #name(&mut self, #parameter #(#operands: impl IntoArgument),*) -> Value {
            self.state.build_from_arguments(Op::#op, #ty, &[#(#operands.into_argument()),*])
        }
    })
}
