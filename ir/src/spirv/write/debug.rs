//! Source locations, scopes and the debug records of source variables.

use super::Writer;
use super::section::Section;
use crate::ir::{DebugOp, DebugRecord, Inspect, Instr, Loc, Location, Meta, Operand, Type, View};
use crate::validate::is_storage_only;
use shadewright_ops::Op;

/// The debug information of the function being written.
#[derive(Default)]
pub(super) struct DebugState {
    /// Sorted by the instruction that each precedes.
    records: Vec<DebugRecord>,
    /// Records that are deferred until after the block's phis or variables.
    pending_records: Vec<DebugRecord>,
    /// The location that the emitted markers define, and its handle if that is known.
    location: Location,
    loc: Option<Option<Loc>>,
}

impl DebugState {
    pub fn new(ir: View<'_>) -> Self {
        let resolved_records = ir
            .resolve_debug_records(|removed| Some(removed.into()))
            .into_iter();
        // The function definition record must be in the entry block, even if the adjacent
        // instructions have moved.
        let (pending_records, mut records): (Vec<_>, Vec<_>) = resolved_records
            .partition(|record| record.get_op() == Some(DebugOp::FUNCTION_DEFINITION));
        records.sort_by_key(|record| record.before);
        Self {
            records,
            pending_records,
            ..Self::default()
        }
    }

    /// Markers apply until the end of their block.
    #[inline]
    pub fn end_block(&mut self) {
        self.location = Location::default();
        self.loc = Some(None);
    }

    /// Enqueues the records that precede `instr`, whether or not `instr` is emitted.
    #[inline]
    pub fn enqueue_records_before(&mut self, instr: Instr) {
        if !self.records.is_empty() {
            let candidates =
                self.records[self.records.partition_point(|record| record.before < instr)..].iter();
            self.pending_records.extend(
                candidates
                    .take_while(|record| record.before == instr)
                    .cloned(),
            );
        }
    }
}

impl Writer<'_> {
    /// Emits a `Line` with `operands`, or a `NoLine` if there are none.
    pub(super) fn emit_line(&mut self, out: &mut Section, operands: Option<&[Operand]>) {
        let start = out.begin_instruction(if operands.is_some() {
            Op::Line
        } else {
            Op::NoLine
        });
        self.emit_global_operands(out, operands.unwrap_or_default());
        out.end_instruction(start);
    }

    /// Emits the pending records, and then the markers for `loc`.
    #[inline(always)]
    pub(super) fn emit_debug_info(&mut self, out: &mut Section, ir: View<'_>, loc: Option<Loc>) {
        if !self.function.debug.pending_records.is_empty() {
            self.emit_pending_records(out, ir);
        }
        if self.function.debug.loc != Some(loc) {
            self.emit_location_markers(out, loc);
        }
    }

    #[inline(never)]
    fn emit_pending_records(&mut self, out: &mut Section, ir: View<'_>) {
        let mut pending_records = std::mem::take(&mut self.function.debug.pending_records);
        pending_records
            .drain(..)
            .for_each(|record| self.emit_debug_record(out, ir, &record));
        self.function.debug.pending_records = pending_records;
    }

    /// Emits the line marker, which is the only marker allowed among phis and variables.
    #[inline]
    pub(super) fn emit_line_marker(&mut self, out: &mut Section, loc: Option<Loc>) {
        let line = self.module.get_location(loc).line;
        if std::mem::replace(&mut self.function.debug.location.line, line) != line {
            self.function.debug.loc = None;
            self.emit_line(out, line.map(|line| self.module.get_operands(line)));
        }
    }

    fn emit_location_markers(&mut self, out: &mut Section, loc: Option<Loc>) {
        let old = self.function.debug.location;
        let new = self.module.get_location(loc);
        self.update_marker(out, old.scope, new.scope, DebugOp::NO_SCOPE);
        self.update_marker(out, old.span, new.span, DebugOp::NO_LINE);
        self.emit_line_marker(out, loc);
        self.function.debug.location = new;
        self.function.debug.loc = Some(loc);
    }

    fn update_marker(
        &mut self,
        out: &mut Section,
        old: Option<Meta>,
        new: Option<Meta>,
        reset_op: DebugOp,
    ) {
        let operands = match (old, new) {
            _ if old == new => return,
            (_, Some(marker)) => self.module.get_operands(marker),
            (Some(marker), None) => &[
                self.module.get_operands(marker)[0],
                Operand::from_small_literal(reset_op.0),
            ],
            (None, None) => return,
        };
        let start = out.begin_instruction(Op::ExtInst);
        out.words
            .extend([self.get_id(Type::VOID), self.allocate_id()]);
        self.emit_global_operands(out, operands);
        out.end_instruction(start);
    }

    fn emit_debug_record(&mut self, out: &mut Section, ir: View<'_>, record: &DebugRecord) {
        let is_value = record.get_op() == Some(DebugOp::VALUE);
        let is_usable = |(position, operand): (usize, &Operand)| match operand.as_instr() {
            Some(instr) if position == DebugRecord::VALUE_INDEX && is_value => {
                self.is_available(ir, instr) && ir.get_type(instr) != Type::VOID
                    || ir.globals.is_non_opaque_type(ir.get_type(instr))
                        && !is_storage_only(ir.globals, ir.get_type(instr))
            }
            Some(instr) if position == DebugRecord::VALUE_INDEX => {
                matches!(ir.get_op(instr), Op::DerefVar | Op::FunctionParameter)
            }
            Some(instr) => self.is_available(ir, instr),
            None => !operand.as_value().is_some_and(|value| {
                ir.is_undef(value) && is_storage_only(ir.globals, ir.get_type(value))
            }),
        };
        if has_unsupported_indexes(ir, record) {
            return;
        }
        if !record.operands.iter().enumerate().all(is_usable) {
            return;
        }
        self.emit_location_markers(out, record.loc);
        let start = out.begin_instruction(Op::ExtInst);
        out.words
            .extend([self.get_id(Type::VOID), self.allocate_id()]);
        for &operand in &record.operands {
            match operand.as_instr() {
                Some(instr) if !self.is_available(ir, instr) => {
                    out.push(self.get_undef_id(ir.get_type(instr)))
                }
                _ => self.emit_operand(out, ir, operand),
            }
        }
        out.end_instruction(start);
    }
}

/// Whether `record` declares one element of a source variable in a set whose `DebugDeclare` takes no indexes.
fn has_unsupported_indexes(ir: View<'_>, record: &DebugRecord) -> bool {
    const FIRST_INDEX: usize = DebugRecord::VALUE_INDEX + 2;
    record.get_op() == Some(DebugOp::DECLARE)
        && record.operands.len() > FIRST_INDEX
        && !record.operands[0]
            .as_meta()
            .is_some_and(|set| ir.globals.is_non_semantic_set(set))
}
