//! `pipeline![..]`: a flat constant list of steps, with an order check that reports the invalid
//! step.

use crate::names::{emit_forms, get_support_path};
use crate::pass::parse_names;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{FieldValue, Path, Result, Token, token};

/// One step of the macro's input.
struct ParsedStep {
    /// The constant expression for the step.
    expression: TokenStream,
    /// The location at which an ordering error is reported.
    span: Span,
}

pub fn expand_pipeline(tokens: TokenStream) -> Result<TokenStream> {
    let support = get_support_path();
    let mut steps = Vec::new();
    (|input: ParseStream| parse_steps(input, &mut steps)).parse2(tokens)?;
    let expressions = steps.iter().map(|step| &step.expression);
    let error_arms = steps
        .iter()
        .enumerate()
        .map(|(index, ParsedStep { span, .. })| {
            let message = quote!(__message.as_str());
            let failure = quote_spanned!(*span=> ::core::panic!("{}", #message));
            quote!(#index => #failure,)
        });
    Ok(quote! {{
        const __ELEMENTS: &[#support::PipelineElement] = &[#(#expressions),*];
        const __STEPS: [#support::Step; #support::count_steps(__ELEMENTS)] = #support::join_steps(__ELEMENTS);
        const _: () = if let ::core::option::Option::Some((__step_index, __message)) =
            #support::find_order_violation(__ELEMENTS, &__STEPS, ::shadewright::FORM_PROVIDERS)
        {
            match __step_index {
                #(#error_arms)*
                _ => {}
            }
        };
        #support::Pipeline::from_steps(&__STEPS)
    }})
}

fn parse_steps(input: ParseStream, steps: &mut Vec<ParsedStep>) -> Result<()> {
    while !input.is_empty() {
        parse_step(input, steps)?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(())
}

fn parse_step(input: ParseStream, steps: &mut Vec<ParsedStep>) -> Result<()> {
    let support = get_support_path();
    let path = Path::parse_mod_style(input)?;
    let span = path.segments.last().span();
    let inner;
    if path.is_ident("fixpoint") || path.is_ident("repeat") {
        let step = if path.is_ident("repeat") {
            quote!(Repeat)
        } else {
            quote!(Fixpoint)
        };
        syn::parenthesized!(inner in input);
        steps.push(ParsedStep {
            expression: quote!(#support::PipelineElement::Step(#support::Step::#step)),
            span,
        });
        parse_steps(&inner, steps)?;
        steps.push(ParsedStep {
            expression: quote!(#support::PipelineElement::Step(#support::Step::End)),
            span,
        });
    } else if path.is_ident("requires") {
        let forms = emit_forms(&parse_names(input)?);
        steps.push(ParsedStep {
            expression: quote!(#support::PipelineElement::Step(#support::Step::RequiresForms(#forms))),
            span,
        });
    } else if input.peek(token::Brace) {
        syn::braced!(inner in input);
        let fields = inner.parse_terminated(FieldValue::parse, Token![,])?;
        let assignments = fields
            .iter()
            .map(|FieldValue { member, expr, .. }| quote!(__options.#member = #expr;));
        let configure =
            quote!(|__any| { let __options = #path.get_options_mut(__any); #(#assignments)* });
        steps.push(ParsedStep {
            expression: quote!(#support::PipelineElement::Step(#support::Step::Pass(#path.get_info(), #configure))),
            span,
        });
    } else if input.peek(token::Paren) {
        return Err(syn::Error::new(
            span,
            "only `fixpoint`, `repeat` and `requires` take parentheses; options go in braces",
        ));
    } else {
        steps.push(ParsedStep {
            expression: quote_spanned!(span=> #path.to_element()),
            span,
        });
    }
    Ok(())
}
