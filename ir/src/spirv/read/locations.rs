//! Source locations, scopes and the debug records of source variables.

use super::instruction::{Instruction, InstructionFields};
use super::{ReadProblem, Reader, Result};
use crate::ir::{
    Annotation, AnnotationList, DebugOp, DebugRecord, DeclFlags, Handle, Instr, Loc, Location,
    Meta, Operand, Type,
};
use shadewright_ops::Op;
use smallvec::SmallVec;

/// The required operands of a `DebugScope`: the set, the number and the scope.
const SCOPE_OPERAND_COUNT: usize = 3;
/// The required operands of a `DebugLine`: the set, the number, the source, two lines and two columns.
const LINE_OPERAND_COUNT: usize = 7;

fn is_local(operand: Operand) -> bool {
    operand.as_instr().is_some() || operand.as_block().is_some()
}

/// The source location that applies to the next instruction.
#[derive(Default)]
pub(super) struct LocationState {
    current: Location,
    loc: Option<Loc>,
    is_changed: bool,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn get_current_loc(&mut self) -> Option<Loc> {
        if std::mem::take(&mut self.locations.is_changed) {
            self.locations.loc = self.module.globals.add_location(self.locations.current);
        }
        self.locations.loc
    }

    fn get_location_mut(&mut self) -> &mut Location {
        self.locations.is_changed = true;
        &mut self.locations.current
    }

    fn intern_marker(&mut self, op: Op, ty: Type) -> Result<Meta> {
        if self.operands.iter().copied().any(is_local) {
            return Err(ReadProblem::Malformed(
                "the operands of a source location must be declared at module level",
            ));
        }
        let marker = self.module.globals.intern_decl(op, ty, &self.operands, 0);
        self.module.globals.get_data_mut(marker).flags = DeclFlags::MARKER;
        Ok(Meta(marker.0))
    }

    /// The marker for a `DebugScope` or `DebugLine`, without the operands from the first value that a pass may delete.
    /// There is none if that is among the first `required_count`.
    fn intern_debug_marker(&mut self, ty: Type, required_count: usize) -> Result<Option<Meta>> {
        let is_removable = |&operand: &Operand| {
            is_local(operand) || operand.as_var().is_some() || operand.as_func().is_some()
        };
        match self.operands.iter().position(is_removable) {
            Some(index) if index < required_count => return Ok(None),
            Some(index) => self.operands.truncate(index),
            None => {}
        }
        self.intern_marker(Op::ExtInst, ty).map(Some)
    }

    pub(super) fn read_line(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.decode_defined(instruction.op, instruction.words)?;
        let line = if instruction.op == Op::Line {
            Some(self.intern_marker(Op::Line, Type::VOID)?)
        } else {
            None
        };
        self.get_location_mut().line = line;
        Ok(())
    }

    /// Adds the current line to the annotations of a global variable or a function.
    pub(super) fn add_line_annotation(&mut self, annotations: AnnotationList) -> AnnotationList {
        let Some(line) = self.locations.current.line else {
            return annotations;
        };
        let operands: SmallVec<_, 3> = self.module.get_operands(line).into();
        self.module.globals.add_annotation(
            annotations,
            Annotation {
                op: Op::Line,
                member: None,
                operands: &operands,
            },
        )
    }

    /// Reads an instruction of a debug information set inside a function.
    pub(super) fn read_debug_instruction(
        &mut self,
        instruction: Instruction<'a>,
        fields: &InstructionFields<'a>,
    ) -> Result<()> {
        let op = DebugOp(fields.operand_words[1]);
        let is_record = matches!(
            op,
            DebugOp::DECLARE | DebugOp::VALUE | DebugOp::FUNCTION_DEFINITION
        );
        self.decode_extended(fields.operand_words)?;
        self.require_resolved()?;
        match op {
            DebugOp::SCOPE | DebugOp::LINE if self.operands.len() < 3 => {
                return Err(ReadProblem::OperandCount);
            }
            DebugOp::SCOPE => {
                self.get_location_mut().scope =
                    self.intern_debug_marker(fields.ty, SCOPE_OPERAND_COUNT)?
            }
            DebugOp::LINE => {
                self.get_location_mut().span =
                    self.intern_debug_marker(fields.ty, LINE_OPERAND_COUNT)?
            }
            DebugOp::NO_SCOPE => self.get_location_mut().scope = None,
            DebugOp::NO_LINE => self.get_location_mut().span = None,
            _ if is_record => self.read_debug_record()?,
            // Any other debug instruction is hoisted to module level, where it cannot name local values.
            _ if self.operands.iter().copied().any(is_local) => {
                let operands = [
                    self.operands[0],
                    Operand::from_small_literal(DebugOp::INFO_NONE.0),
                ];
                let placeholder =
                    self.module
                        .globals
                        .intern_decl(Op::ExtInst, Type::VOID, &operands, 0);
                return self
                    .ids
                    .define_id(fields.id.unwrap_or(0), Meta(placeholder.0));
            }
            _ => {
                self.operands.clear();
                return self.read_declaration(instruction);
            }
        }
        self.ids.reserve_id(fields.id.unwrap_or(0))
    }

    fn read_debug_record(&mut self) -> Result<()> {
        if self.operands.len() <= DebugRecord::VALUE_INDEX {
            return Err(ReadProblem::OperandCount);
        }
        self.localize_operands()?;
        let loc = self.get_current_loc();
        // `before` is set when the next instruction is read.
        let record = DebugRecord {
            before: Instr::from_index(0),
            loc,
            operands: self.operands[..].into(),
        };
        self.function.body.debug.records.push(record);
        Ok(())
    }
}
