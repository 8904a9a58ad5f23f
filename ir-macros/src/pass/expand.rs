//! Emits a pass: its function, its contract, the `PassBody` that supplies its parameters, and its
//! metadata.

use super::options::{self, format_tokens};
use super::parse::{Parameters, parse_arguments, parse_signature};
use super::{Arguments, Parameter, Scope, opcodes};
use crate::body::{self, Access, ScanResult};
use crate::contract::{self, Claim};
use crate::errors::Errors;
use crate::names::{
    emit_bit_set, emit_forms, extract_summary, get_spanned_support_path, get_support_path,
    make_hygienic_ident, to_camel_case,
};
use crate::pattern::Head;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Ident, ItemFn, Result, Type, Visibility, parse_quote};

struct Pass {
    scope: Scope,
    arguments: Arguments,
    parameters: Parameters,
    function: ItemFn,
    contract: Ident,
    scan_result: ScanResult,
}

pub fn expand_pass(scope: Scope, arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut errors = Errors::default();
    let arguments = errors
        .record_error(parse_arguments(arguments))
        .unwrap_or_default();
    expand_function(scope, arguments, syn::parse2(item)?, errors)
}

/// The instruction pass whose function applies the rule set `rules`.
pub fn expand_for_rules(rules: &Ident, function: TokenStream) -> Result<TokenStream> {
    let arguments = Arguments {
        rules: Some(rules.clone()),
        is_function_local: true,
        ..Arguments::default()
    };
    expand_function(
        Scope::Instr,
        arguments,
        syn::parse2(function)?,
        Errors::default(),
    )
}

fn expand_function(
    scope: Scope,
    mut arguments: Arguments,
    mut function: ItemFn,
    mut errors: Errors,
) -> Result<TokenStream> {
    let (scope, parameters) = match errors.record_error(parse_signature(scope, &mut function.sig)) {
        Some(parameters) => (scope, parameters),
        None => {
            let name = &function.sig.ident;
            let support = get_support_path();
            function.sig = parse_quote!(fn #name(b: &mut #support::Editor));
            contract::replace_with_stub(&mut function.block, &mut function.attrs);
            (
                Scope::Module,
                parse_signature(Scope::Module, &mut function.sig)?,
            )
        }
    };
    if let (None, Some(instr)) = (&arguments.matches, &parameters.instr) {
        arguments.matches = opcodes::derive_matched_heads(&function.block, instr);
    }
    let contract = format_ident!(
        "{}Contract",
        to_camel_case(&function.sig.ident.unraw()),
        span = Span::call_site()
    );
    let access = Access::Editor(parameters.editor.clone());
    let mut scan_result = body::rewrite_body(
        &mut function.sig,
        &mut function.block,
        &access,
        &contract.clone().into(),
        &mut errors,
    );
    if !errors.is_empty() {
        contract::replace_with_stub(&mut function.block, &mut function.attrs);
        scan_result = ScanResult::default();
    }
    let mut tokens = errors.into_tokens();
    tokens.extend(
        Pass {
            scope,
            arguments,
            parameters,
            function,
            contract,
            scan_result,
        }
        .emit_pass(),
    );
    Ok(tokens)
}

fn emit_analysis_id(analysis: &Type) -> TokenStream {
    let support = get_spanned_support_path(analysis.span());
    quote_spanned!(analysis.span()=> <#analysis as #support::Analysis>::ID)
}

impl Pass {
    fn emit_pass(mut self) -> TokenStream {
        let support = get_support_path();
        let claims = self.collect_claims();
        contract::derive_contract(
            &mut self.function.block,
            &self.contract,
            None,
            &self.scan_result,
            &claims,
        );
        let (options_type, options) = self.emit_options();
        let metadata = self.emit_metadata();
        let value_type = self.emit_value_type();
        let (constructor, pass_body) = self.emit_pass_body(&options_type);

        let Pass {
            mut function,
            contract,
            ..
        } = self;
        let visibility = std::mem::replace(&mut function.vis, Visibility::Inherited);
        let docs: Vec<_> = function
            .attrs
            .extract_if(.., |attribute| attribute.path().is_ident("doc"))
            .collect();
        let name = &function.sig.ident;
        quote! {
            #options

            #(#docs)*
            #[allow(non_upper_case_globals)]
            #visibility static #name: #support::Pass<#options_type, #value_type> = {
                struct #contract;
                #[allow(clippy::too_many_arguments, clippy::single_match)]
                #function
                #pass_body
                #support::Pass::#constructor::<#contract>(#metadata)
            };

            #support::register!(#name);
        }
    }

    /// `T`, if the function returns `Result<T, _>`.
    fn emit_value_type(&self) -> TokenStream {
        if let syn::ReturnType::Type(_, ty) = &self.function.sig.output
            && let Some(result) = body::find_type_segment(ty, "Result")
            && let syn::PathArguments::AngleBracketed(generics) = &result.arguments
            && let Some(value) = generics.args.first()
        {
            return quote!(#value);
        }
        quote!(())
    }

    fn collect_claims(&self) -> Vec<Claim> {
        let declared_claims = self.arguments.preserves.iter().map(|analysis| Claim {
            forbidden_effects: {
                let analyses = emit_bit_set("Analyses", std::slice::from_ref(analysis));
                quote!(#analyses.get_invalidating_effects())
            },
            error_suffix: format!("invalidates `{analysis}`, which this pass claims to preserve"),
        });
        let parameter_claims = self.parameters.others.iter().filter_map(|parameter| {
            let Parameter::Analysis(name, analysis) = parameter else {
                return None;
            };
            let ty = format_tokens(analysis);
            let suggestion = format!(
                "if the analysis from before the pass is enough, take `{name}: Snapshot<{ty}>`"
            );
            let support = get_spanned_support_path(analysis.span());
Some(Claim { forbidden_effects: quote_spanned!(analysis.span()=> #support::get_invalidating_effects::<#analysis>()),
                error_suffix: format!("invalidates `{name}: &{ty}`; {suggestion}"),
            })
        });
        declared_claims.chain(parameter_claims).collect()
    }

    /// The type of the options, and its definition.
    fn emit_options(&self) -> (TokenStream, TokenStream) {
        let options: Vec<_> = (self.parameters.others.iter())
            .filter_map(|parameter| {
                if let Parameter::Option(option) = parameter {
                    Some(&**option)
                } else {
                    None
                }
            })
            .collect();
        if options.is_empty() {
            return (quote!(()), quote!());
        }
        let pass = &self.function.sig.ident;
        let name = format_ident!("{}Options", to_camel_case(&pass.unraw()));
        (
            quote!(#name),
            options::define_options_struct(&self.function.vis, &name, pass, &options),
        )
    }

    fn emit_metadata(&self) -> TokenStream {
        let support = get_support_path();
        let name = self.function.sig.ident.unraw().to_string();
        let summary = extract_summary(&self.function.attrs);
        let Arguments {
            requires,
            without,
            ensures,
            matches,
            changes_behavior,
            is_function_local,
            is_idempotent,
            is_inexact,
            is_validated,
            rules,
            ..
        } = &self.arguments;
        let [requires, without, ensures] =
            [requires, without, ensures].map(|forms| emit_forms(forms));
        let matches = match rules {
            Some(rules) => quote!(#rules.get_root_ops()),
            None => matches
                .as_deref()
                .map_or(quote!(#support::OpSet::ALL), Head::emit_op_set),
        };
        let uses = self
            .parameters
            .others
            .iter()
            .filter_map(|parameter| match parameter {
                Parameter::Analysis(_, analysis) | Parameter::Snapshot(analysis) => {
                    Some(emit_analysis_id(analysis))
                }
                _ => None,
            });
        let max_match_depth = match u8::try_from(self.scan_result.depth) {
            Ok(depth) if self.scope == Scope::Instr && !self.scan_result.has_unbounded_depth => {
                let calls_read_only_method =
                    contract::emit_calls_read_only_method(&self.scan_result);
                quote!(if #calls_read_only_method { ::core::option::Option::None } else { ::core::option::Option::Some(#depth) })
            }
            _ => quote!(::core::option::Option::None),
        };
        quote! {
            #support::PassMetadata {
                name: #name,
                summary: #summary,
                module: ::core::module_path!(),
                matches: #matches,
                uses: #support::Analyses::empty()#(.union(#uses))*,
                requires: #support::Forms::SSA
                    .difference(#support::Form::collect_built_in(#without))
                    .union(#support::Form::collect_built_in(#requires)),
                ensures: #support::Form::collect_built_in(#ensures),
                required_forms: #requires,
                ensured_forms: #ensures,
                is_inexact: #is_inexact,
                changes_behavior: #changes_behavior,
                is_function_local: #is_function_local,
                requests_validation: #is_validated,
                max_match_depth: #max_match_depth,
                is_idempotent: #is_idempotent,
            }
        }
    }

    /// The statements that initialize the parameters, and the argument expressions that pass them.
    fn emit_parameter_setup(
        &self,
        editor: &Ident,
        options: &Ident,
    ) -> (TokenStream, Vec<TokenStream>) {
        let mut setup = TokenStream::new();
        let mut call_arguments = Vec::new();
        for (index, parameter) in self.parameters.others.iter().enumerate() {
            let local = make_hygienic_ident(&format!("__parameter{index}"));
            let (initializer, argument) = match parameter {
                Parameter::Analysis(_, ty) | Parameter::Snapshot(ty) => {
                    let support = get_spanned_support_path(ty.span());
                    let is_snapshot = matches!(parameter, Parameter::Snapshot(_));
                    let from_ir = quote_spanned!(ty.span()=> #support::Snapshot::<#ty>::from_ir);
                    let initializer = quote!(let #local = #from_ir(&*#editor););
                    (
                        initializer,
                        if is_snapshot {
                            quote!(#local.clone())
                        } else {
                            quote!(&#local)
                        },
                    )
                }
                Parameter::State(ty) => {
                    let default =
                        quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default());
                    (quote!(let mut #local = #default;), quote!(&mut #local))
                }
                Parameter::Option(option) => {
                    let name = &option.name;
                    let cloned = quote!(::core::clone::Clone::clone(&#options.#name));
                    (
                        quote!(),
                        if option.is_boxed {
                            quote!(&*#options.#name)
                        } else if option.is_borrowed {
                            quote!(&#options.#name)
                        } else {
                            cloned
                        },
                    )
                }
            };
            setup.extend(initializer);
            call_arguments.push(argument);
        }
        (setup, call_arguments)
    }

    /// The constructor of the pass, and the implementation through which the manager calls it.
    fn emit_pass_body(&self, options_type: &TokenStream) -> (TokenStream, TokenStream) {
        let support = get_support_path();
        let [editor, instr, options] =
            ["__editor", "__instr", "__options"].map(make_hygienic_ident);
        let (setup, call_arguments) = self.emit_parameter_setup(&editor, &options);
        let name = &self.function.sig.ident;
        let contract = &self.contract;
        let output = self.function.sig.output.span();
        let spanned_support = get_spanned_support_path(output);
        let instr_argument = self.parameters.instr.iter().map(|_| &instr);
        let ty = match &self.function.sig.output {
            syn::ReturnType::Default => quote!(()),
            syn::ReturnType::Type(_, ty) => quote!(#ty),
        };
        let into_result = quote_spanned!(output=> <#ty as #spanned_support::Outcome>::into_result);
        let pass_name = name.unraw().to_string();
        let mut call = quote! {
            #into_result(#name(#editor, #(#instr_argument,)* #(#call_arguments),*))
                .map(|__value| #support::record_result(#editor, #pass_name, __value))
        };
        if self.arguments.is_inexact && self.scope == Scope::Instr {
            call = quote!(if #support::pattern::accept_match(#editor, #instr, #instr) { #call } else { Ok(()) });
        }
        let op_set_type = quote!(&'static #support::OpSet);
        let (constructor, subject, body) = match self.scope {
            Scope::Instr if setup.is_empty() => {
                (quote!(new_instr_pass), quote!(#support::Instr), call)
            }
            Scope::Instr => {
                let walk_instrs =
                    quote!(#setup #support::walk_instrs(#editor, #instr, |#editor, #instr| #call));
                (quote!(new_walk_pass), op_set_type, walk_instrs)
            }
            Scope::Function => (quote!(new_function_pass), op_set_type, quote!(#setup #call)),
            Scope::Module => (quote!(new_module_pass), op_set_type, quote!(#setup #call)),
        };
        let implementation = quote! {
            impl #support::PassBody for #contract {
                type Options = #options_type;
                type Subject = #subject;

                #[inline]
                fn run(
                    #editor: &mut #support::Editor<'_, Self>,
                    #instr: #subject,
                    #options: &#options_type,
                ) -> ::core::result::Result<(), #support::Diagnostic> {
                    #body
                }
            }
        };
        (constructor, implementation)
    }
}
