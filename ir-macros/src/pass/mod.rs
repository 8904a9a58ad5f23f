//! The three pass attributes.

mod expand;
mod opcodes;
mod options;
mod parse;

pub use expand::{expand_for_rules, expand_pass};
pub use parse::{parse_effect_list, parse_names};

use crate::pattern::Head;
use syn::{Attribute, Expr, Ident, Type};

/// The unit of IR that one call of the pass's function processes.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Instr,
    Function,
    Module,
}

/// The arguments of the attribute.
#[derive(Default)]
struct Arguments {
    preserves: Vec<Ident>,
    requires: Vec<syn::Path>,
    without: Vec<syn::Path>,
    ensures: Vec<syn::Path>,
    matches: Option<Vec<Head>>,
    changes_behavior: bool,
    is_function_local: bool,
    is_idempotent: bool,
    is_inexact: bool,
    is_validated: bool,
    /// The rule set of a pass defined by `rules!`, which determines the opcodes that it matches.
    rules: Option<Ident>,
}

/// A parameter after the editor and the instruction.
enum Parameter {
    /// `&Analysis`, with its name.
    Analysis(Ident, Type),
    /// `Snapshot<Analysis>`.
    Snapshot(Type),
    /// `&mut State`.
    State(Type),
    Option(Box<PassOption>),
}

struct PassOption {
    docs: Vec<Attribute>,
    name: Ident,
    /// The type of the stored value.
    ty: Type,
    is_borrowed: bool,
    /// Whether the parameter is a trait object, which is stored in a `Box`.
    is_boxed: bool,
    default: Option<Expr>,
}
