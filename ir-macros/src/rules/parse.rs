//! The syntax of `rules!`.

use proc_macro2::Span;
use shadewright_ops::rule::Literal;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Ident, Lit, Path, Result, Token, Visibility, token};

/// One call of the macro.
pub struct Input {
    pub docs: Vec<Attribute>,
    pub visibility: Visibility,
    pub is_pass: bool,
    pub name: Ident,
    pub included: Vec<Path>,
    /// Each line has a separate result, so that a syntax error does not suppress other errors.
    pub lines: Vec<Result<Line>>,
}

pub struct Line {
    pub name: Ident,
    pub is_inexact: bool,
    pub may_grow: bool,
    pub pattern: TermSyntax,
    pub result: TermSyntax,
    pub guards: Vec<TermSyntax>,
    /// The names after `for`, and the opcodes that replace them in each rule that the line expands
    /// to.
    pub placeholders: Vec<Ident>,
    pub instances: Vec<Vec<Ident>>,
}

pub enum TermSyntax {
    Name(Ident),
    Literal(Literal, Span),
    /// `name @ tree`.
    Named(Ident, Box<TermSyntax>),
    Call(Ident, Vec<TermSyntax>),
}

impl TermSyntax {
    pub fn get_span(&self) -> Span {
        match self {
            TermSyntax::Name(name) | TermSyntax::Named(name, _) | TermSyntax::Call(name, _) => {
                name.span()
            }
            TermSyntax::Literal(_, span) => *span,
        }
    }
}

impl Parse for Input {
    fn parse(input: ParseStream) -> Result<Input> {
        const MISSING_HEADER_MESSAGE: &str =
            "rules start with `pass name;`, or with `set NAME;` if a pass is to include them";
        let docs = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        let kind = input
            .parse::<Ident>()
            .map_err(|error| Error::new(error.span(), MISSING_HEADER_MESSAGE))?;
        if kind != "pass" && kind != "set" {
            return Err(Error::new(kind.span(), MISSING_HEADER_MESSAGE));
        }
        let name: Ident = input.parse()?;
        let _: Token![;] = input.parse()?;
        let mut included = Vec::new();
        let mut lines = Vec::new();
        while input.parse::<Option<Token![use]>>()?.is_some() {
            included.push(Path::parse_mod_style(input)?);
            input.parse::<Token![;]>()?;
        }
        while !input.is_empty() {
            let line = input.parse::<Line>();
            while line.is_err() && !input.is_empty() && !input.peek(Token![;]) {
                input.parse::<proc_macro2::TokenTree>()?;
            }
            input.parse::<Option<Token![;]>>()?;
            lines.push(line);
        }
        Ok(Input {
            docs,
            visibility,
            is_pass: kind == "pass",
            name,
            included,
            lines,
        })
    }
}

impl Parse for Line {
    fn parse(input: ParseStream) -> Result<Line> {
        let mut is_inexact = false;
        let mut may_grow = false;
        for attribute in input.call(Attribute::parse_outer)? {
            match attribute.path() {
                path if path.is_ident("inexact") => is_inexact = true,
                path if path.is_ident("grows") => may_grow = true,
                path if path.is_ident("doc") => {}
                path => {
                    return Err(Error::new_spanned(
                        path,
                        "a rule can be `#[inexact]` or `#[grows]`",
                    ));
                }
            }
        }
        if !input.peek2(Token![:]) {
            return Err(
                input.error("a rule starts with its name, as in `add_zero: IAdd(x, 0) => x;`")
            );
        }
        let name: Ident = input.parse()?;
        let _: Token![:] = input.parse()?;
        let pattern: TermSyntax = input.parse()?;
        let _: Token![=>] = input.parse()?;
        let result: TermSyntax = input.parse()?;
        let mut guards = Vec::new();
        let mut has_guard = input.parse::<Option<Token![if]>>()?.is_some();
        while has_guard {
            guards.push(input.parse()?);
            has_guard = input.parse::<Option<Token![&&]>>()?.is_some();
        }
        let (placeholders, instances) = parse_instances(input)?;
        if !input.is_empty() && !input.peek(Token![;]) {
            return Err(input.error("expected `;`"));
        }
        Ok(Line {
            name,
            is_inexact,
            may_grow,
            pattern,
            result,
            guards,
            placeholders,
            instances,
        })
    }
}

/// `for F in [A, B]` or `for (F, G) in [(A, B), (C, D)]`.
fn parse_instances(input: ParseStream) -> Result<(Vec<Ident>, Vec<Vec<Ident>>)> {
    fn parse_placeholder_names(input: ParseStream) -> Result<Vec<Ident>> {
        if input.peek(token::Paren) {
            crate::pass::parse_names(input)
        } else {
            Ok(vec![input.parse()?])
        }
    }
    let Some(keyword) = input.parse::<Option<Token![for]>>()? else {
        return Ok((Vec::new(), vec![Vec::new()]));
    };
    let placeholders = parse_placeholder_names(input)?;
    let _: Token![in] = input.parse()?;
    let list;
    syn::bracketed!(list in input);
    let instances: Vec<_> = list
        .parse_terminated(parse_placeholder_names, Token![,])?
        .into_iter()
        .collect();
    if instances.is_empty()
        || instances
            .iter()
            .any(|instance| instance.len() != placeholders.len())
    {
        return Err(Error::new(
            keyword.span,
            "each entry of this list needs one opcode for each name after `for`",
        ));
    }
    Ok((placeholders, instances))
}

impl Parse for TermSyntax {
    fn parse(input: ParseStream) -> Result<TermSyntax> {
        if input.peek(Lit) {
            let literal: Lit = input.parse()?;
            let value = match &literal {
                Lit::Bool(boolean) => Literal::Bool(boolean.value),
                Lit::Int(number) => Literal::Integer(number.base10_parse()?),
                Lit::Float(number) => Literal::Float(number.base10_parse()?),
                _ => {
                    return Err(Error::new(
                        literal.span(),
                        "a constant is a number, `true` or `false`",
                    ));
                }
            };
            return Ok(TermSyntax::Literal(value, literal.span()));
        }
        if let Some(wildcard) = input.parse::<Option<Token![_]>>()? {
            return Ok(TermSyntax::Name(Ident::new("_", wildcard.span)));
        }
        let name: Ident = input.parse()?;
        if input.parse::<Option<Token![@]>>()?.is_some() {
            return Ok(TermSyntax::Named(name, input.parse()?));
        }
        if input.peek(token::Paren) {
            let list;
            syn::parenthesized!(list in input);
            return Ok(TermSyntax::Call(
                name,
                list.parse_terminated(TermSyntax::parse, Token![,])?
                    .into_iter()
                    .collect(),
            ));
        }
        Ok(match name.to_string().as_str() {
            "MIN" => TermSyntax::Literal(Literal::Min, name.span()),
            "MAX" => TermSyntax::Literal(Literal::Max, name.span()),
            _ => TermSyntax::Name(name),
        })
    }
}
