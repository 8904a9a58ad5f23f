//! The names of a function's values and blocks, and forward references to them.

use super::{Parser, Result};
use crate::ir::{Block, Body, Instr, InstrData, Location, Operand, Type, Var};
use crate::text::lex::{Kind, Token};
use rustc_hash::FxHashMap;
use shadewright_ops::Op;

/// The placeholder operand for a forward reference to a value.
const FORWARD_REFERENCE: Type = Type::VOID;

/// The function being parsed.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub body: Body,
    /// The current block, until its jump is parsed.
    pub block: Option<Block>,
    pub values: FxHashMap<&'a str, Instr>,
    /// Each block, and the token of its first reference.
    pub labels: FxHashMap<&'a str, (Block, Token<'a>)>,
    /// The last instruction of the function's prologue of parameters and `DerefVar`s.
    pub last_prologue_instr: Option<Instr>,
    pub location: Location,
    /// The forward references of the current line, with the operand index of each.
    pub forward_references: Vec<(usize, Token<'a>)>,
    pub unresolved_operands: Vec<(OperandOwner, usize, Token<'a>)>,
    pub attached_record_count: usize,
}

#[derive(Clone, Copy)]
pub(super) enum OperandOwner {
    Instr(Instr),
    Record(usize),
}

impl<'a> Parser<'a> {
    pub(super) fn get_scope(&mut self) -> &mut Scope<'a> {
        self.function.get_or_insert_default()
    }

    pub(super) fn get_or_create_block(&mut self, label: Token<'a>) -> Block {
        let scope = self.get_scope();
        scope
            .labels
            .entry(label.text)
            .or_insert_with(|| (scope.body.create_block(), label))
            .0
    }

    /// Parses a value or a block as the operand at index `position`.
    pub(super) fn parse_local_operand(&mut self, position: usize) -> Result<Operand> {
        let name = self.next_token();
        let Some(scope) = &mut self.function else {
            return self.report_expected(name, "a declaration");
        };
        Ok(match scope.values.get(name.text) {
            _ if name.kind == Kind::Label => self.get_or_create_block(name).into(),
            Some(&def) => def.into(),
            None => {
                scope.forward_references.push((position, name));
                FORWARD_REFERENCE.into()
            }
        })
    }

    /// Inside a function, replaces a variable with its `DerefVar`.
    pub(super) fn localize_operand(&mut self, operand: Operand) -> Operand {
        match operand.as_var() {
            Some(var) if self.function.is_some() => self.get_or_create_variable_deref(var).into(),
            _ => operand,
        }
    }

    pub(super) fn get_or_create_variable_deref(&mut self, var: Var) -> Instr {
        let data = InstrData {
            modes: self.module.get_mode(var),
            ..InstrData::new(Op::DerefVar, self.module.get_type(var))
        };
        let Scope {
            body,
            last_prologue_instr,
            ..
        } = self.get_scope();
        body.get_variable_deref(var).unwrap_or_else(|| {
            let variable_deref = body.create_instr(data, &[var.into()]);
            let entry = body.get_entry_block();
            let next = last_prologue_instr
                .replace(variable_deref)
                .map_or(body.get_block_data(entry).first, |last| {
                    body.get_next_instr(last)
                });
            body.attach_instr(variable_deref, entry, next);
            body.register_variable_deref(var, variable_deref);
            variable_deref
        })
    }

    pub(super) fn define_value(&mut self, name: Token<'a>, instr: Instr) -> Result {
        let Scope { values, body, .. } = self.get_scope();
        if let Some(&register) = values.get(name.text)
            && let [Op::Register | Op::RegisterElement, op] =
                [register, instr].map(|def| body.get_op(def))
            && !matches!(op, Op::Register | Op::RegisterElement)
        {
            *body.written_registers.entry(instr) = Some(register);
            return Ok(());
        }
        match values.insert(name.text, instr) {
            None => Ok(()),
            Some(_) => self.report_error(name, format!("`{}` is defined twice", name.text)),
        }
    }

    pub(super) fn record_forward_references(&mut self, owner: OperandOwner) {
        let scope = self.get_scope();
        scope.unresolved_operands.extend(
            scope
                .forward_references
                .drain(..)
                .map(|(position, name)| (owner, position, name)),
        );
    }
}
