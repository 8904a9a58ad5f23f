//! The role of each operand of an instruction, as determined by its index.

use super::Head;
use shadewright_ops::{Category, Op, OperandKind, Quantifier};

/// The role of the operand at one index, which determines the type of a name bound to it.
#[derive(Clone, Copy, PartialEq)]
pub enum OperandRole {
    Value,
    Literal,
    Var,
    Func,
    Block,
    /// The name of a custom intrinsic.
    Intrinsic,
    /// It depends on other operands.
    Operand,
}

impl OperandRole {
    /// The function of the run-time `pattern` module that matches an operand in this role.
    pub fn get_matcher_name(self) -> &'static str {
        match self {
            OperandRole::Value => "match_value",
            OperandRole::Literal => "match_literal",
            OperandRole::Var => "match_var",
            OperandRole::Func => "match_func",
            OperandRole::Block => "match_block",
            OperandRole::Intrinsic => "is_intrinsic",
            OperandRole::Operand => "match_operand",
        }
    }

    /// The name of the role in error messages.
    pub fn get_name(self) -> &'static str {
        match self {
            OperandRole::Value => "value",
            OperandRole::Literal => "literal",
            OperandRole::Var => "var",
            OperandRole::Func => "func",
            OperandRole::Block => "block",
            OperandRole::Intrinsic => "name",
            OperandRole::Operand => "operand",
        }
    }
}

/// The operands of one opcode or kind.
pub struct Layout {
    fixed: Vec<OperandRole>,
    /// The number of leading operands of `fixed` that are mandatory.
    pub required_count: usize,
    /// The roles that repeat cyclically after `fixed`.
    repeated: Vec<OperandRole>,
}

impl Layout {
    pub fn from_head(head: Head) -> Layout {
        use OperandRole::*;
        let (fixed, repeated): (&[OperandRole], &[OperandRole]) = match head {
            Head::Kind(_) => (&[], &[Value]),
            Head::Custom => (&[Intrinsic], &[Value]),
            Head::Op(Op::DerefVar) => (&[Var], &[]),
            Head::Op(Op::FunctionCall) => (&[Func], &[Value]),
            Head::Op(Op::ExtInst) => (&[Operand, Literal], &[Operand]),
            Head::Op(Op::Phi) => (&[], &[Value, Block]),
            // The targets of jumps are edges, not operands.
            Head::Op(Op::Branch) => (&[], &[]),
            Head::Op(Op::BranchConditional) => (&[Value], &[Literal]),
            Head::Op(Op::Switch) => (&[Value], &[Value]),
            Head::Op(op) => return Layout::from_grammar(op),
        };
        Layout {
            fixed: fixed.to_vec(),
            required_count: fixed.len(),
            repeated: repeated.to_vec(),
        }
    }

    fn from_grammar(op: Op) -> Layout {
        let mut layout = Layout {
            fixed: Vec::new(),
            required_count: 0,
            repeated: Vec::new(),
        };
        for spec in op.get_operand_specs() {
            let role = match spec.kind.get_category() {
                Category::Id => OperandRole::Value,
                Category::Pair(..) => OperandRole::Operand,
                _ if spec.kind == OperandKind::LiteralString => OperandRole::Operand,
                _ => OperandRole::Literal,
            };
            if spec.quantifier == Quantifier::Many {
                layout.repeated = vec![role];
                break;
            }
            layout.fixed.push(role);
            layout.required_count += usize::from(spec.quantifier == Quantifier::One);
            if spec
                .kind
                .get_enumerants()
                .iter()
                .any(|enumerant| !enumerant.parameters.is_empty())
            {
                layout.repeated = vec![OperandRole::Operand];
                break;
            }
        }
        layout
    }

    /// The role of the operand at `index`, or `None` if the instruction never has that many
    /// operands.
    pub fn get_role(&self, index: usize) -> Option<OperandRole> {
        match index.checked_sub(self.fixed.len()) {
            None => Some(self.fixed[index]),
            Some(repeated_index) => {
                Some(self.repeated[repeated_index.checked_rem(self.repeated.len())?])
            }
        }
    }

    /// The operand count, formatted for an error message.
    pub fn describe_count(&self) -> String {
        let get_noun = |count| if count == 1 { "operand" } else { "operands" };
        match (self.required_count, self.fixed.len()) {
            (min_count, _) if !self.repeated.is_empty() => {
                format!("at least {min_count} {}", get_noun(min_count))
            }
            (min_count, max_count) if min_count == max_count => {
                format!("{min_count} {}", get_noun(min_count))
            }
            (min_count, max_count) => format!("{min_count} to {max_count} operands"),
        }
    }
}
