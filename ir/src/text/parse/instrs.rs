//! Instructions, including jumps and their merge clauses.

use super::attributes::{Attributes, Target};
use super::scope::{OperandOwner, Scope};
use super::{Parser, Result, infer};
use crate::ir::{Annotation, AnnotationList, Block, Instr, InstrData, Merge, Operand, Type, View};
use crate::text::lex::{Kind, Token};
use crate::text::syntax::{Syntax, get_default_modes};
use crate::validate::ErrorLocation;
use shadewright_ops::{Kind as OpKind, LoopControl, Op, SelectionControl};

impl<'a> Parser<'a> {
    pub(super) fn parse_instr(&mut self) -> Result {
        let first = self.peek_token();
        let name = (first.kind == Kind::Local).then(|| self.next_token());
        let explicit_type = if name.is_some() && self.accept_token(":") {
            Some(self.parse_type()?)
        } else {
            None
        };
        name.map_or(Ok(()), |_| self.expect_token("="))?;
        let word = self.next_token();
        let op = self.require_some(Op::from_name(word.text), word, "an opcode")?;
        if name.is_some() && !op.has_type() {
            return self.report_error(first, format!("{op} has no result"));
        }
        let instr = if op.get_kind() == OpKind::Jump {
            self.parse_jump(op, first)?
        } else {
            self.parse_non_jump_instr(op, name, explicit_type, word)?
        };
        self.record_forward_references(OperandOwner::Instr(instr));
        name.map_or(Ok(()), |name| self.define_value(name, instr))?;
        if self.peek_token().text == "}" {
            Ok(())
        } else {
            self.expect_line_end()
        }
    }

    fn parse_non_jump_instr(
        &mut self,
        op: Op,
        name: Option<Token<'a>>,
        explicit_type: Option<Type>,
        word: Token<'a>,
    ) -> Result<Instr> {
        let operands = self.parse_checked_operands(Syntax::from_op(op), word)?;
        let attributes = self.parse_attributes(Target::Instr, name, AnnotationList::NONE)?;
        let scope = self.function.get_or_insert_default();
        let infer_type =
            || infer::infer_result_type(&mut self.module.globals, &scope.body, op, &operands);
        let ty = match (
            if op.has_type() {
                explicit_type.or_else(infer_type)
            } else {
                None
            },
            name,
            scope.forward_references.first(),
        ) {
            (Some(ty), ..) => ty,
            (None, None, _) => Type::VOID,
            (None, _, Some(&(_, reference))) => {
                return self.report_error(
                    reference,
                    format!("`{}` is not defined before this line", reference.text),
                );
            }
            (None, Some(name), None) => {
                return self.report_error(
                    name,
                    format!(
                        "the result type cannot be inferred from the operands; write `{}: TYPE = {op}`",
                        name.text
                    ),
                );
            }
        };
        self.append_instr(op, ty, &operands, &attributes, name.unwrap_or(word))
    }

    pub(super) fn append_instr(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Operand],
        attributes: &Attributes,
        first: Token<'a>,
    ) -> Result<Instr> {
        let Some(block) = self.get_scope().block else {
            return self.report_expected(first, "a label such as `^next:`");
        };
        let instr = match operands {
            [var] if let (Op::DerefVar, Some(var)) = (op, var.as_var()) => {
                self.get_or_create_variable_deref(var)
            }
            _ => {
                let Scope {
                    body,
                    attached_record_count,
                    ..
                } = self.get_scope();
                let instr = body.create_instr(InstrData::new(op, ty), operands);
                body.attach_instr(instr, block, None);
                body.debug.records[*attached_record_count..]
                    .iter_mut()
                    .for_each(|record| record.before = instr);
                *attached_record_count = body.debug.records.len();
                instr
            }
        };
        let loc = self.get_current_loc();
        let body = &mut self.function.get_or_insert_default().body;
        let modes = attributes
            .modes
            .unwrap_or_else(|| get_default_modes(View::new(&self.module, body), op, ty, operands));
        self.source_offsets
            .push((ErrorLocation::Instr(body.get_func(), instr), first.offset));
        let data = body.get_data_mut(instr);
        data.ty = ty;
        data.flags = attributes.flags;
        data.annotations = attributes.annotations;
        data.modes = modes;
        data.loc = loc;
        Ok(instr)
    }

    /// The labels among a jump's operands are its edges, in order.
    fn parse_jump(&mut self, op: Op, first: Token<'a>) -> Result<Instr> {
        let mut operands = self.parse_operands(Syntax::from_op(op))?;
        let targets: Vec<Block> = operands
            .iter()
            .filter_map(|operand| operand.as_block())
            .collect();
        let non_label_indices: Vec<usize> = (0..operands.len())
            .filter(|&position| operands[position].as_block().is_none())
            .collect();
        self.get_scope()
            .forward_references
            .iter_mut()
            .for_each(|(index, _)| {
                *index = non_label_indices.partition_point(|&position| position < *index)
            });
        operands.retain(|operand| operand.as_block().is_none());
        let merge = if self.accept_token("merge") {
            self.parse_merge(first)?
        } else {
            Merge::None
        };
        let attributes = self.parse_attributes(Target::Instr, None, AnnotationList::NONE)?;
        let jump = self.append_instr(op, Type::VOID, &operands, &attributes, first)?;

        let Scope { body, block, .. } = self.get_scope();
        if merge
            .get_merge_block()
            .and_then(|block| body.get_header_of_merge(block))
            .or(merge
                .get_continue_target()
                .and_then(|block| body.get_header_of_continue(block)))
            .is_some()
        {
            return self.report_error(
                first,
                "two constructs share a merge block or a continue target".into(),
            );
        }
        let func = body.get_func();
        let header = body.block_of(jump);
        body.write_edges(header, &targets);
        body.write_merge(header, merge);
        *block = None;
        // An error in a block is nearly always caused by its jump, so it is reported there.
        self.source_offsets
            .push((ErrorLocation::Block(func, header), first.offset));
        Ok(jump)
    }

    fn parse_merge(&mut self, first: Token<'a>) -> Result<Merge> {
        let parse_target = |parser: &mut Self| {
            parser
                .expect_kind(Kind::Label, "a label")
                .map(|label| parser.get_or_create_block(label))
        };
        let merge = parse_target(self)?;
        let continue_target = if self.accept_token("continue") {
            Some(parse_target(self)?)
        } else {
            None
        };
        let syntax = match continue_target {
            Some(_) => Syntax {
                op: Op::LoopMerge,
                skipped_count: 2,
            },
            None => Syntax {
                op: Op::SelectionMerge,
                skipped_count: 1,
            },
        };
        let hints = if self.peek_token().kind == Kind::Word {
            self.parse_checked_operands(syntax, first)?
        } else {
            vec![Operand::from_small_literal(0)]
        };
        let control = self.module.get_literal_word(hints[0]).unwrap_or(0);
        let Some(continue_target) = continue_target else {
            return Ok(Merge::Selection {
                merge,
                control: SelectionControl(control),
            });
        };
        let annotation = Annotation {
            op: Op::LoopMerge,
            member: None,
            operands: &hints[1..],
        };
        let parameters = if hints.len() > 1 {
            self.module
                .globals
                .add_annotation(AnnotationList::NONE, annotation)
        } else {
            AnnotationList::NONE
        };
        Ok(Merge::Loop {
            merge,
            continue_target,
            control: LoopControl(control),
            parameters,
        })
    }
}
