//! Instruction patterns: read from Rust's pattern syntax, checked against the opcode table, lowered to `let` chains.

mod layout;
mod lower;
mod parse;

pub use lower::{Chain, collect_bindings, emit_export};
pub use parse::{is_instr_pattern, is_number_pattern, parse_head, parse_pattern};

use crate::names::get_support_path;
use layout::OperandRole;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use shadewright_ops::{Kind, Op};
use syn::{Ident, Pat, PatIdent};

/// The opcode or kind that an instruction must have.
#[derive(Clone, Copy, PartialEq)]
pub enum Head {
    Op(Op),
    Kind(Kind),
    /// Any custom intrinsic.
    Custom,
}

/// A pattern for one value or operand.
pub enum Pattern {
    Wildcard,
    /// `name`, or `name @ pattern`.
    Bind(PatIdent, Box<Pattern>),
    /// `Op(operands..)`. `rest` is the pattern for the remaining operands.
    Instr {
        head: Head,
        operands: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
    },
    /// An ordinary Rust pattern for the result of the named function of the run-time `pattern`
    /// module.
    Extract(&'static str, Box<Pat>),
    /// A constant that the named function of the run-time `pattern` module compares with a number.
    Number(&'static str, TokenStream),
    Alternatives(Vec<Pattern>),
}

impl Head {
    /// The expression for the `Op` or `Kind`, if there is a single one.
    pub fn to_expression(self) -> TokenStream {
        let (ty, name) = match self {
            Head::Op(op) => (quote!(Op), op.get_name().to_string()),
            Head::Kind(kind) => (quote!(Kind), format!("{kind:?}")),
            Head::Custom => return TokenStream::new(),
        };
        let support = get_support_path();
        let name = Ident::new(&name, Span::call_site());
        quote!(#support::#ty::#name)
    }

    /// The constant expression for the set of opcodes that any of `heads` matches.
    pub fn emit_op_set(heads: &[Head]) -> TokenStream {
        let support = get_support_path();
        let mut ops: Vec<Op> = Vec::new();
        for head in heads {
            match *head {
                Head::Op(op) => ops.push(op),
                Head::Custom => ops.extend([Op::CustomPure, Op::CustomRead, Op::CustomImpure]),
                Head::Kind(kind) => ops.extend(Op::ALL.iter().filter(|op| op.get_kind() == kind)),
            }
        }
        let ops = ops.into_iter().map(|op| Head::Op(op).to_expression());
        quote!(#support::OpSet::from_ops(&[#(#ops),*]))
    }
}

impl Pattern {
    /// The opcodes and kinds that the pattern can match, or `None` if it is not restricted to any.
    pub fn get_heads(&self) -> Option<Vec<Head>> {
        match self {
            Pattern::Instr { head, .. } => Some(vec![*head]),
            Pattern::Bind(_, inner) => inner.get_heads(),
            Pattern::Alternatives(cases) => Some(
                cases
                    .iter()
                    .map(Pattern::get_heads)
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            ),
            _ => None,
        }
    }

    /// The names that the pattern binds to values.
    pub fn collect_value_names(&self) -> Vec<&Ident> {
        match self {
            Pattern::Bind(name, inner) => [vec![&name.ident], inner.collect_value_names()].concat(),
            Pattern::Instr {
                operands: patterns, ..
            }
            | Pattern::Alternatives(patterns) => patterns
                .iter()
                .flat_map(Pattern::collect_value_names)
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The nesting depth of the pattern, in instructions.
    pub fn get_depth(&self) -> usize {
        let get_max_depth =
            |patterns: &[Pattern]| patterns.iter().map(Pattern::get_depth).max().unwrap_or(0);
        match self {
            Pattern::Instr { operands, .. } => 1 + get_max_depth(operands),
            Pattern::Bind(_, inner) => inner.get_depth(),
            Pattern::Alternatives(cases) => get_max_depth(cases),
            _ => 0,
        }
    }
}
