//! Parses and checks a pass's attribute and signature.

use super::{Arguments, Parameter, PassOption, Scope};
use crate::body::{find_type_segment, is_editor};
use crate::pattern::parse_head;
use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{
    Error, FnArg, GenericArgument, Ident, Meta, Pat, PatType, PathArguments, Result, Signature,
    Token, Type,
};

/// Parses `(a, b, c)`.
pub fn parse_names<T: Parse>(input: ParseStream) -> Result<Vec<T>> {
    let list;
    syn::parenthesized!(list in input);
    Ok(list
        .parse_terminated(T::parse, Token![,])?
        .into_iter()
        .collect())
}

/// Parses the arguments of `#[attribute]`, which are empty or `key(effects..)`.
pub fn parse_effect_list(
    arguments: TokenStream,
    attribute: &str,
    key: &str,
) -> Result<Option<Vec<Ident>>> {
    let mut effects = None;
    let parser = syn::meta::parser(|argument| {
        if !argument.path.is_ident(key) {
            return Err(argument.error(format!(
                "the only argument of `#[{attribute}]` is `{key}(..)`"
            )));
        }
        effects = Some(parse_names(argument.input)?);
        Ok(())
    });
    parser.parse2(arguments)?;
    Ok(effects)
}

pub fn parse_arguments(tokens: TokenStream) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    let parser = syn::meta::parser(|argument| {
        let parse_idents = || parse_names::<Ident>(argument.input);
        let parse_paths = || parse_names::<syn::Path>(argument.input);
        match argument.path.require_ident()?.to_string().as_str() {
            "preserves" => arguments.preserves.extend(parse_idents()?),
            "requires" => arguments.requires.extend(parse_paths()?),
            "without" => arguments.without.extend(parse_paths()?),
            "ensures" => arguments.ensures.extend(parse_paths()?),
            "matches" => {
                arguments.matches = Some(
                    parse_idents()?
                        .iter()
                        .map(parse_head)
                        .collect::<Result<_>>()?,
                )
            }
            "function_local" => arguments.is_function_local = true,
            "idempotent" => arguments.is_idempotent = true,
            "changes_behavior" => arguments.changes_behavior = true,
            "inexact" => arguments.is_inexact = true,
            "validated" => arguments.is_validated = true,
            "effects" => {
                return Err(
                    argument.error("a pass's effects are derived from its body, never listed")
                );
            }
            _ => {
                let expected = "expected `preserves`, `requires`, `without`, `ensures`, `matches`, `idempotent`, `function_local`, `inexact`, `changes_behavior` or `validated`";
                return Err(argument.error(expected));
            }
        }
        Ok(())
    });
    parser.parse2(tokens)?;
    Ok(arguments)
}

fn get_parameter_name(parameter: &PatType) -> Result<Ident> {
    match &*parameter.pat {
        Pat::Ident(name) => Ok(name.ident.clone()),
        pat => Err(Error::new_spanned(pat, "give this parameter a name")),
    }
}

/// The parameters of a pass.
pub struct Parameters {
    pub editor: Ident,
    pub instr: Option<Ident>,
    pub others: Vec<Parameter>,
}

/// Parses the parameters, and removes the attributes of options from them.
pub fn parse_signature(scope: Scope, signature: &mut Signature) -> Result<Parameters> {
    if !signature.generics.params.is_empty() {
        return Err(Error::new_spanned(
            &signature.generics,
            "a pass cannot be generic; a `#[helper]` can",
        ));
    }
    if let Some(keyword) = signature.asyncness {
        return Err(Error::new_spanned(keyword, "a pass cannot be `async`"));
    }
    let parameter_list_span = signature.paren_token.span.join();
    let mut inputs = signature.inputs.iter_mut();
    let mut expect_parameter = |accepts: fn(&Type) -> bool, message: &str| match inputs.next() {
        Some(FnArg::Typed(parameter)) if accepts(&parameter.ty) => get_parameter_name(parameter),
        Some(other) => Err(Error::new_spanned(other, message)),
        None => Err(Error::new(parameter_list_span, message)),
    };
    let editor = expect_parameter(
        is_editor,
        "the first parameter of a pass is `b: &mut Editor`",
    )?;
    let is_instr = |ty: &Type| find_type_segment(ty, "Instr").is_some();
    let instr = (scope == Scope::Instr)
        .then(|| {
            expect_parameter(
                is_instr,
                "the second parameter of an `#[instr_pass]` is `instr: Instr`",
            )
        })
        .transpose()?;
    let others = inputs.map(|input| match input {
        FnArg::Typed(parameter) => parse_parameter(scope, parameter),
        FnArg::Receiver(receiver) => Err(Error::new_spanned(receiver, "a pass is a free function")),
    });
    Ok(Parameters {
        editor,
        instr,
        others: others.collect::<Result<_>>()?,
    })
}

fn parse_parameter(scope: Scope, parameter: &mut PatType) -> Result<Parameter> {
    if parameter
        .attrs
        .iter()
        .any(|attribute| attribute.path().is_ident("option"))
    {
        return Ok(Parameter::Option(Box::new(parse_option(parameter)?)));
    }
    parameter
        .attrs
        .retain(|attribute| !attribute.path().is_ident("doc"));
    let parsed = match &*parameter.ty {
        Type::Reference(reference) if reference.mutability.is_some() => {
            return Ok(Parameter::State((*reference.elem).clone()));
        }
        Type::Reference(reference) => {
            Parameter::Analysis(get_parameter_name(parameter)?, (*reference.elem).clone())
        }
        ty if let Some(snapshot) = find_type_segment(ty, "Snapshot")
            && let PathArguments::AngleBracketed(generics) = &snapshot.arguments
            && let Some(GenericArgument::Type(analysis)) = generics.args.first() =>
        {
            Parameter::Snapshot(analysis.clone())
        }
        _ => {
            let message = "expected `&Analysis`, `Snapshot<Analysis>`, `&mut State`, or a parameter with `#[option]`";
            return Err(Error::new_spanned(parameter, message));
        }
    };
    if scope == Scope::Module {
        let message =
            "analyses are per function; get this one from the editor after `b.enter(func)`";
        return Err(Error::new_spanned(parameter, message));
    }
    Ok(parsed)
}

fn parse_option(parameter: &mut PatType) -> Result<PassOption> {
    let mut docs = Vec::new();
    let mut default = None;
    for attribute in std::mem::take(&mut parameter.attrs) {
        match &attribute.meta {
            meta if meta.path().is_ident("doc") => docs.push(attribute),
            meta if !meta.path().is_ident("option") => parameter.attrs.push(attribute),
            Meta::Path(_) => {}
            _ => attribute.parse_nested_meta(|argument| {
                if !argument.path.is_ident("default") {
                    return Err(argument.error("expected `#[option]` or `#[option(default = ..)]`"));
                }
                default = Some(argument.value()?.parse()?);
                Ok(())
            })?,
        }
    }
    let (ty, is_borrowed) = match &*parameter.ty {
        Type::Reference(reference) => (get_owned_type(&reference.elem), true),
        ty => (ty.clone(), false),
    };
    Ok(PassOption {
        docs,
        name: get_parameter_name(parameter)?,
        ty,
        is_borrowed,
        is_boxed: matches!(&*parameter.ty, Type::Reference(reference) if matches!(*reference.elem, Type::TraitObject(_))),
        default,
    })
}

/// The type that stores an option which the pass takes as `&borrowed`.
fn get_owned_type(borrowed: &Type) -> Type {
    match borrowed {
        Type::Slice(syn::TypeSlice { elem, .. }) => syn::parse_quote!(Vec<#elem>),
        Type::TraitObject(object) => {
            let bounds = object.bounds.iter();
            syn::parse_quote!(Box<dyn #(#bounds +)* Send + Sync>)
        }
        _ => borrowed.clone(),
    }
}
