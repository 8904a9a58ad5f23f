//! Operand lists. Commas are optional, and the grammar determines the meaning of a bare word.

use super::cursor::parse_integer;
use super::{Parser, Result};
use crate::ir::{AnnotationList, DeclFlags, Operand, Type};
use crate::text::lex::{Kind, Token};
use crate::text::syntax::{Syntax, get_ext_set};
use shadewright_ops::{Category, Encoding, Op, OperandError, OperandKind, StorageClass};

impl<'a> Parser<'a> {
    fn is_at_operand(&self) -> bool {
        let token = self.peek_token();
        !matches!(token.kind, Kind::Punctuation | Kind::LineEnd | Kind::End)
            && token.text != "merge"
    }

    /// Parses operands up to the end of the line, its merge clause or its attributes.
    pub(super) fn parse_operands(&mut self, syntax: Syntax) -> Result<Vec<Operand>> {
        let mut operands = Vec::new();
        while self.is_at_operand() {
            self.push_operand(syntax, &mut operands)?;
            self.accept_token(",");
        }
        Ok(operands)
    }

    /// Parses operands and checks them against the grammar. An error is reported at `error_token`.
    pub(super) fn parse_checked_operands(
        &mut self,
        syntax: Syntax,
        error_token: Token<'_>,
    ) -> Result<Vec<Operand>> {
        let operands = self.parse_operands(syntax)?;
        self.check_operands(syntax, &operands, error_token)
            .map(|()| operands)
    }

    /// Parses the operands of an attribute, up to a comma.
    pub(super) fn parse_attribute_operands(&mut self, syntax: Syntax) -> Result<Vec<Operand>> {
        let error_token = self.peek_token();
        let mut operands = Vec::new();
        // An attribute references declarations, even inside a function.
        let scope = self.function.take();
        while self.is_at_operand() {
            self.push_operand(syntax, &mut operands)?;
        }
        self.function = scope;
        self.check_operands(syntax, &operands, error_token)
            .map(|()| operands)
    }

    pub(super) fn check_operands(
        &self,
        syntax: Syntax,
        operands: &[Operand],
        error_token: Token<'_>,
    ) -> Result {
        match syntax.visit_operand_kinds(&self.module, operands, |_, _| {}) {
            Ok(()) => Ok(()),
            Err(OperandError::Mismatch(position, OperandKind::IdRef)) => self.report_error(
                error_token,
                format!("operand {position} cannot be a literal; constants look like `1i`, `1u` or `1.0`"),
            ),
            Err(error) => self.report_error(error_token, error.to_string()),
        }
    }

    fn push_operand(&mut self, syntax: Syntax, operands: &mut Vec<Operand>) -> Result {
        let token = self.peek_token();
        let operand = match token.kind {
            Kind::Local | Kind::Label => self.parse_local_operand(operands.len())?,
            Kind::Quoted => {
                let bytes = self.decode_name(token)?.unwrap_or_default();
                self.next_token();
                self.module.globals.add_text(&bytes).into()
            }
            Kind::Global if self.is_first_pass && !self.globals.contains_key(token.text) => {
                self.unresolved.get_or_insert(token);
                self.next_token();
                Type::VOID.into()
            }
            Kind::Global if !self.globals.contains_key(token.text) => {
                return self.report_error(token, format!("`{}` is not declared", token.text));
            }
            Kind::Global => {
                let operand = self.parse_resolved_expression()?;
                if syntax.op == Op::DerefVar {
                    operand
                } else {
                    self.localize_operand(operand)
                }
            }
            _ if self.accept_token("gone") => self.create_removed_placeholder(),
            _ if self.is_at_expression() => self.parse_resolved_expression()?,
            _ => {
                let word = self.parse_literal(syntax, operands)?;
                self.module.globals.encode_literal(word)
            }
        };
        operands.push(operand);
        Ok(())
    }

    /// A placeholder for a removed variable or function that debug information still references.
    fn create_removed_placeholder(&mut self) -> Operand {
        let globals = &mut self.module.globals;
        let pointer = globals.intern_pointer_type(StorageClass::Function, Type::BOOL);
        let var = globals.push_variable(
            Op::Variable,
            pointer,
            &[Operand::from_small_literal(StorageClass::Function.0)],
            AnnotationList::NONE,
        );
        globals.get_data_mut(var).flags = DeclFlags::REMOVED;
        var.into()
    }

    /// Parses a number, or a name of the operand kind that the grammar expects after `preceding`.
    fn parse_literal(&mut self, syntax: Syntax, preceding: &mut Vec<Operand>) -> Result<u32> {
        let token = self.peek_token();
        if parse_integer(token.text).is_some() && self.peek_second_text() != "|" {
            return self.parse_literal_word();
        }
        let mut expected_kind = OperandKind::IdRef;
        preceding.push(Operand::from_small_literal(0));
        _ = syntax.visit_operand_kinds(&self.module, preceding, |position, kind| {
            if position + 1 == preceding.len() {
                expected_kind = kind;
            }
        });
        preceding.pop();
        let number = match expected_kind {
            _ if matches!(
                expected_kind.get_category(),
                Category::Enum | Category::Mask
            ) =>
            {
                return self.parse_enumerant(expected_kind);
            }
            OperandKind::LiteralExtInstInteger => get_ext_set(&self.module, preceding[0])
                .and_then(|set| Some(set.find_instruction_by_name(token.text)?.number)),
            OperandKind::LiteralSpecConstantOpInteger => {
                match Op::from_name(token.text).map(Op::get_encoding) {
                    Some(Encoding::Core(opcode)) => Some(opcode.into()),
                    _ => None,
                }
            }
            _ => None,
        };
        self.next_token();
        self.require_some(number, token, "an operand")
    }

    /// An enumerant by name or number; for a mask, several with `|` between them.
    pub(super) fn parse_enumerant(&mut self, kind: OperandKind) -> Result<u32> {
        let mut value = 0;
        loop {
            value |= if parse_integer(self.peek_token().text).is_some() {
                self.parse_literal_word()?
            } else {
                let token = self.next_token();
                self.require_some(
                    kind.find_enumerant_by_name(token.text),
                    token,
                    &format!("a {kind:?}"),
                )?
                .value
            };
            if kind.get_category() != Category::Mask || !self.accept_token("|") {
                return Ok(value);
            }
        }
    }
}
