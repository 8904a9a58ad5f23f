//! Emits a rule set, its pass and its tests.

use super::check;
use super::lower::LoweredRule;
use super::parse::{Input, Line};
use super::tree::{self, Node};
use crate::errors::Errors;
use crate::names::get_support_path;
use proc_macro2::{Literal as Token, TokenStream};
use quote::{format_ident, quote};
use shadewright_ops::rule::{Key, Literal, Rule, Term};
use syn::{Error, Ident, Result};

pub fn expand_rules(tokens: TokenStream) -> Result<TokenStream> {
    let Input {
        docs,
        visibility,
        is_pass,
        name,
        included,
        lines,
    } = syn::parse2(tokens)?;
    let mut errors = Errors::default();
    let lines: Vec<Line> = lines
        .into_iter()
        .filter_map(|line| errors.record_error(line))
        .collect();
    let lower = |line| lower_line(line, &lines);
    let lowered: Vec<LoweredRule> = lines
        .iter()
        .filter_map(|line| errors.record_error(lower(line)))
        .flatten()
        .collect();
    let terms: Vec<_> = lowered.iter().map(LoweredRule::get_terms).collect();
    let rules: Vec<Rule> = lowered
        .iter()
        .zip(&terms)
        .map(|(lowered, terms)| lowered.to_rule(terms))
        .collect();
    for (index, (rule, LoweredRule { line, .. })) in rules.iter().zip(&lowered).enumerate() {
        if let Some(earlier) = rules[..index]
            .iter()
            .find(|earlier| check::shadows_rule(earlier, rule))
        {
            let message = format!(
                "this rule is unreachable: `{}` comes first and fires wherever it would",
                earlier.name
            );
            errors.push(Error::new(line.name.span(), message));
        }
    }

    let support = get_support_path();
    let set = if is_pass {
        format_ident!("{}_RULES", name.to_string().to_uppercase())
    } else {
        name.clone()
    };
    let tests = errors.is_empty().then(|| emit_tests(&set, &lines));
    let tree = tree::build_tree(&rules);
    let rules = rules.iter().map(emit_rule);
    let tree = emit_pooled_tree(&tree);
    let (set_docs, pass) = if is_pass {
        let function = quote! {
            #(#docs)*
            #visibility fn #name(b: &mut #support::Editor, instr: #support::Instr) {
                b.apply_rules(&#set, instr);
            }
        };
        let doc = format!("The rules of the pass `{name}`.");
        (
            quote!(#[doc = #doc]),
            crate::pass::expand_for_rules(&set, function)?,
        )
    } else {
        (quote!(#(#docs)*), quote!())
    };
    let errors = errors.into_tokens();
    Ok(quote! {
        #errors
        #set_docs
        #visibility static #set: #support::rules::RuleSet = #support::rules::RuleSet::new(
            { use #support::{Op, rules::*}; &[#(#rules),*] },
            { use #support::rules::*; #tree },
            &[#(&#included),*],
        );
        #pass
        #tests
    })
}

/// The rules that `line` expands to, each checked in isolation.
fn lower_line<'a>(line: &'a Line, all_lines: &[Line]) -> Result<Vec<LoweredRule<'a>>> {
    if all_lines
        .iter()
        .find(|other| other.name == line.name)
        .is_some_and(|first| !std::ptr::eq(first, line))
    {
        return Err(Error::new(
            line.name.span(),
            format!("there is already a rule called `{}`", line.name),
        ));
    }
    let instances = line.instances.iter().map(|opcodes| {
        let lowered = LoweredRule::new(line, opcodes)?;
        check::check_rule(
            &lowered.to_rule(&lowered.get_terms()),
            &lowered.spans,
            line.name.span(),
        )?;
        Ok(lowered)
    });
    instances.collect()
}

fn emit_tests(set: &Ident, lines: &[Line]) -> TokenStream {
    let module = format_ident!("{}_soundness", set.to_string().to_lowercase());
    let names = lines.iter().map(|line| &line.name);
    quote! {
        #[cfg(test)]
        mod #module {
            #(
                #[test]
                fn #names() {
                    super::#set.assert_rule_is_sound(::core::stringify!(#names));
                }
            )*
        }
    }
}

fn emit_rule(rule: &Rule) -> TokenStream {
    let Rule {
        name,
        terms,
        root,
        result,
        guards,
        is_inexact,
        may_grow,
    } = rule;
    let terms = terms.iter().map(emit_term);
    quote! {
        Rule {
            name: #name,
            terms: &[#(#terms),*],
            root: #root,
            result: #result,
            guards: &[#(#guards),*],
            is_inexact: #is_inexact,
            may_grow: #may_grow,
        }
    }
}

fn emit_term(term: &Term) -> TokenStream {
    match term {
        Term::Any(name) => quote!(Term::Any(#name)),
        Term::Constant(name) => quote!(Term::Constant(#name)),
        Term::Literal(Literal::Bool(value)) => quote!(Term::Literal(Literal::Bool(#value))),
        Term::Literal(Literal::Integer(value)) => quote!(Term::Literal(Literal::Integer(#value))),
        Term::Literal(Literal::Float(value)) => {
            let bits = Token::u64_suffixed(value.to_bits());
            quote!(Term::Literal(Literal::Float(f64::from_bits(#bits))))
        }
        Term::Literal(Literal::Min) => quote!(Term::Literal(Literal::Min)),
        Term::Literal(Literal::Max) => quote!(Term::Literal(Literal::Max)),
        Term::Bits(source) => quote!(Term::Bits(#source)),
        Term::Op(op, operands) => {
            let op = format_ident!("{}", op.get_name());
            quote!(Term::Op(Op::#op, &[#(#operands),*]))
        }
    }
}

fn emit_pooled_tree(tree: &[Node]) -> TokenStream {
    fn append_to_pool<T: Clone>(pool: &mut Vec<T>, items: &[T]) -> TokenStream {
        let start = pool.len() as u32;
        let end = (pool.len() + items.len()) as u32;
        pool.extend_from_slice(items);
        quote!((#start, #end))
    }
    let mut paths = Vec::new();
    let mut arms = Vec::new();
    let mut candidates = Vec::new();
    let emit_node = |node: &Node| match node {
        Node::Test(path, items, default_node) => {
            let path = append_to_pool(&mut paths, path);
            let key_filter = items
                .iter()
                .fold(0, |filter, (key, _)| filter | key.to_filter_bit());
            let items = append_to_pool(&mut arms, items);
            quote!(Decision::Test(#path, #items, #default_node, #key_filter))
        }
        Node::Candidates(items) => {
            let items = append_to_pool(&mut candidates, items);
            quote!(Decision::Candidates(#items))
        }
    };
    let nodes: Vec<TokenStream> = tree.iter().map(emit_node).collect();
    let arms = arms
        .iter()
        .map(|(Key(key), next)| quote!((Key(#key), #next)));
    let candidates = candidates
        .iter()
        .map(|(rule, swap_mask)| quote!((#rule, #swap_mask)));
    quote!(DecisionTree { nodes: &[#(#nodes),*], paths: &[#(#paths),*], arms: &[#(#arms),*], candidates: &[#(#candidates),*] })
}
