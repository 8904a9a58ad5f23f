//! Recognizes and checks instruction patterns.

use super::layout::Layout;
use super::{Head, OperandRole, Pattern};
use crate::names::is_capitalized;
use quote::quote;
use shadewright_ops::{Class, Kind, Op, find_nearest_name};
use syn::{Error, Ident, Lit, Pat, PatIdent, Result, parse_quote};

const KINDS: [Kind; 5] = [
    Kind::Alu,
    Kind::Deref,
    Kind::Intrinsic,
    Kind::Tex,
    Kind::Jump,
];

/// The patterns for constants, each with the run-time function that extracts its field.
const CONSTANTS: [(&str, &str); 7] = [
    ("Uint", "match_uint"),
    ("Sint", "match_sint"),
    ("Float", "match_float"),
    ("Bool", "match_bool"),
    ("Const", "match_const"),
    ("LoadConst", "match_load_const"),
    ("Undef", "match_undef"),
];

fn find_head(name: &Ident) -> Option<Head> {
    let name = name.to_string();
    if name == "Custom" {
        return Some(Head::Custom);
    }
    let kind = KINDS
        .into_iter()
        .chain([Kind::Call])
        .find(|kind| format!("{kind:?}") == name);
    let op = Op::from_name(&name).filter(|op| op.get_class() == Class::Other);
    op.map(Head::Op).or(kind.map(Head::Kind))
}

fn find_constant_matcher(name: &Ident) -> Option<&'static str> {
    CONSTANTS
        .iter()
        .find(|&&(pattern_name, _)| name == pattern_name)
        .map(|&(_, matcher)| matcher)
}

/// The opcode or kind with this name.
pub fn parse_head(name: &Ident) -> Result<Head> {
    find_head(name).ok_or_else(|| make_unknown_opcode_error(name))
}

/// The error for a name that should have been an opcode.
fn make_unknown_opcode_error(name: &Ident) -> Error {
    let text = name.to_string();
    let suggestion = if text.starts_with("Op") && Op::from_name(&text[2..]).is_some() {
        format!("; did you mean `{}`?", &text[2..])
    } else {
        find_nearest_name(&text, Op::ALL.iter().map(|op| op.get_name()))
            .map(|op| format!("; did you mean `{op}`?"))
            .unwrap_or_default()
    };
    Error::new(
        name.span(),
        format!("there is no opcode `{name}`{suggestion}"),
    )
}

/// The name and fields of `Name` or `Name(fields..)`.
fn split_constructor(pat: &Pat) -> Option<(&Ident, Option<Vec<&Pat>>)> {
    match pat {
        Pat::TupleStruct(call) => Some((call.path.get_ident()?, Some(call.elems.iter().collect()))),
        Pat::Ident(PatIdent {
            ident,
            subpat: None,
            ..
        }) if is_capitalized(ident) => Some((ident, None)),
        _ => None,
    }
}

/// Whether the root of `pat` matches an instruction or a constant.
pub fn is_instr_pattern(pat: &Pat) -> bool {
    match pat {
        Pat::Paren(inner) => is_instr_pattern(&inner.pat),
        Pat::Or(alternatives) => alternatives.cases.iter().any(is_instr_pattern),
        Pat::Ident(PatIdent {
            subpat: Some((_, inner)),
            ..
        }) => is_instr_pattern(inner),
        _ => split_constructor(pat).is_some_and(|(name, fields)| {
            matches!(fields.as_deref(), Some([number]) if is_literal_marker(name, number))
                || find_constant_matcher(name).is_some()
                || find_head(name).is_some()
        }),
    }
}

/// Whether `pat` consists of numbers, which match a constant value as well as a Rust number.
pub fn is_number_pattern(pat: &Pat) -> bool {
    match pat {
        Pat::Or(alternatives) => alternatives.cases.iter().all(is_number_pattern),
        Pat::Lit(literal) => matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_)),
        _ => false,
    }
}

/// Parses a pattern for a value.
pub fn parse_pattern(pat: &Pat) -> Result<Pattern> {
    if let Some((name, fields)) = split_constructor(pat) {
        if let Some([number]) = fields.as_deref()
            && is_literal_marker(name, number)
        {
            return parse_pattern(number);
        }
        return match find_constant_matcher(name) {
            Some(matcher) => parse_constant(name, matcher, fields.as_deref()),
            None => parse_instr(name, fields.as_deref()),
        };
    }
    Ok(match pat {
        Pat::Wild(_) => Pattern::Wildcard,
        Pat::Paren(inner) => parse_pattern(&inner.pat)?,
        Pat::Or(alternatives) => Pattern::Alternatives(
            alternatives
                .cases
                .iter()
                .map(parse_pattern)
                .collect::<Result<_>>()?,
        ),
        Pat::Ident(name) => make_binding(
            name,
            name.subpat
                .as_ref()
                .map_or(Ok(Pattern::Wildcard), |(_, inner)| parse_pattern(inner))?,
        ),
        Pat::Lit(literal) => match &literal.lit {
            Lit::Int(number) => {
                let number = number.base10_parse::<i128>()?;
                Pattern::Number("is_integer", quote!(#number))
            }
            Lit::Float(number) => {
                let number = number.base10_parse::<f64>()?;
                Pattern::Number("is_float", quote!(#number))
            }
            Lit::Bool(_) => Pattern::Extract("match_bool", Box::new(pat.clone())),
            _ => {
                return Err(Error::new_spanned(
                    pat,
                    "a constant is a number, `true` or `false`",
                ));
            }
        },
        _ => {
            let message = "expected a name, `_`, a number, an instruction, or `Uint(..)`, `Sint(..)` or `Float(..)`";
            return Err(Error::new_spanned(pat, message));
        }
    })
}

fn make_binding(name: &PatIdent, inner: Pattern) -> Pattern {
    Pattern::Bind(
        PatIdent {
            subpat: None,
            ..name.clone()
        },
        Box::new(inner),
    )
}

fn parse_constant(name: &Ident, matcher: &'static str, fields: Option<&[&Pat]>) -> Result<Pattern> {
    let field = match fields {
        None | Some([Pat::Rest(_)]) => parse_quote!(_),
        Some(&[field]) => field.clone(),
        Some(_) => return Err(Error::new(name.span(), format!("`{name}` has one field"))),
    };
    Ok(Pattern::Extract(matcher, Box::new(field)))
}

fn parse_rest(pat: &Pat) -> Option<Pattern> {
    match pat {
        Pat::Rest(_) => Some(Pattern::Wildcard),
        Pat::Ident(name) => Some(make_binding(name, parse_rest(&name.subpat.as_ref()?.1)?)),
        _ => None,
    }
}

fn parse_instr(name: &Ident, fields: Option<&[&Pat]>) -> Result<Pattern> {
    let head = parse_head(name)?;
    let rest = match fields {
        Some(fields) => fields.last().and_then(|last| parse_rest(last)),
        None => Some(Pattern::Wildcard),
    };
    let fields = fields.map_or(&[][..], |fields| {
        &fields[..fields.len() - usize::from(rest.is_some())]
    });
    if let Some(misplaced_rest) = fields.iter().find(|field| parse_rest(field).is_some()) {
        return Err(Error::new_spanned(
            misplaced_rest,
            "`..` must come last among an instruction's operands",
        ));
    }
    let layout = Layout::from_head(head);
    let roles: Vec<OperandRole> = (0..fields.len())
        .map_while(|index| layout.get_role(index))
        .collect();
    if roles.len() < fields.len() || rest.is_none() && fields.len() < layout.required_count {
        let message = format!(
            "`{name}` has {}, but this pattern has {}",
            layout.describe_count(),
            fields.len()
        );
        return Err(Error::new(name.span(), message));
    }
    let operands = fields
        .iter()
        .zip(roles)
        .map(|(field, role)| parse_operand(name, field, role));
    Ok(Pattern::Instr {
        head,
        operands: operands.collect::<Result<_>>()?,
        rest: rest.map(Box::new),
    })
}

fn parse_operand(parent: &Ident, pat: &Pat, role: OperandRole) -> Result<Pattern> {
    match role {
        OperandRole::Value => parse_pattern(pat),
        OperandRole::Intrinsic => Ok(Pattern::Number(role.get_matcher_name(), quote!(&#pat))),
        OperandRole::Operand if is_instr_pattern(pat) => parse_pattern(pat),
        _ if is_instr_pattern(pat) => Err(Error::new_spanned(
            pat,
            format!(
                "this operand of `{parent}` is a {}, not a value",
                role.get_name()
            ),
        )),
        _ => Ok(Pattern::Extract(
            role.get_matcher_name(),
            Box::new(pat.clone()),
        )),
    }
}

/// Whether `name(field)` is the wrapper that marks a bare literal as a pattern for a value.
fn is_literal_marker(name: &Ident, field: &Pat) -> bool {
    name == "__Literal" && is_number_pattern(field)
}
