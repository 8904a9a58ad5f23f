//! The source locations and debug records in a function.

use super::scope::OperandOwner;
use super::{Parser, Result};
use crate::ir::{DebugRecord, DeclFlags, Handle, Instr, Loc, Meta, Type};
use crate::text::lex::Kind;
use crate::text::syntax::Syntax;
use shadewright_ops::Op;

impl Parser<'_> {
    pub(super) fn get_current_loc(&mut self) -> Option<Loc> {
        let location = self.get_scope().location;
        self.module.globals.add_location(location)
    }

    /// `line`, `span` and `scope` each set one field of the location; without operands they clear
    /// it.
    pub(super) fn parse_location(&mut self) -> Result {
        let word = self.next_token();
        let op = if word.text == "line" {
            Op::Line
        } else {
            Op::ExtInst
        };
        let mut marker = None;
        if self.peek_token().kind != Kind::LineEnd {
            let scope = self.function.take();
            let operands = self.parse_checked_operands(Syntax::from_op(op), word)?;
            self.function = scope;
            if operands.len() < 3 {
                return self.report_expected(self.peek_token(), "another operand");
            }
            let decl = self
                .module
                .globals
                .intern_decl(op, Type::VOID, &operands, 0);
            self.module.globals.get_data_mut(decl).flags = DeclFlags::MARKER;
            marker = Some(Meta(decl.0));
        }
        let location = &mut self.get_scope().location;
        match word.text {
            "line" => location.line = marker,
            "span" => location.span = marker,
            _ => location.scope = marker,
        }
        self.expect_line_end()
    }

    pub(super) fn parse_debug_record(&mut self) -> Result {
        let word = self.next_token();
        let operands = self.parse_checked_operands(Syntax::from_op(Op::ExtInst), word)?;
        if operands.len() <= DebugRecord::VALUE_INDEX
            || operands.iter().any(|operand| operand.as_block().is_some())
        {
            return self.report_error(
                word,
                "a debug record requires a set, an instruction, a source entity and a value".into(),
            );
        }
        // `before` is set when the next instruction is parsed.
        let record = DebugRecord {
            before: Instr::from_index(0),
            loc: self.get_current_loc(),
            operands: operands.into(),
        };
        let records = &mut self.get_scope().body.debug.records;
        records.push(record);
        let owner = OperandOwner::Record(records.len() - 1);
        self.record_forward_references(owner);
        self.expect_line_end()
    }
}
