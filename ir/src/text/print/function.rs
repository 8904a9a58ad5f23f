//! Functions, blocks and instructions.

use super::Printer;
use super::operands::{append_attributes, join_with_space};
use super::plan::{NameGenerator, get_explicit_signature, is_implicit};
use crate::ir::{
    Block, DebugRecord, Flags, Func, Inspect, Instr, Loc, Location, Merge, Operand, Table, Type,
    Var, View,
};
use crate::text::syntax::{Syntax, get_default_modes};
use crate::text::{Graph, GraphBlock};
use shadewright_ops::{FunctionControl, Op};

/// The printable debug records, sorted by the instruction that each precedes. A removed value is
/// still referenced, for its type.
pub(super) fn collect_printable_records(ir: View<'_>) -> Vec<DebugRecord> {
    let mut records = ir.resolve_debug_records(|removed| Some(removed.into()));
    let is_valid_operand = |(position, operand): (usize, &Operand)| {
        position == DebugRecord::VALUE_INDEX
            || operand.as_instr().is_none_or(|def| !ir.is_removed(def))
    };
    records.retain(|record| record.operands.iter().enumerate().all(is_valid_operand));
    records.sort_by_key(|record| record.before);
    records
}

/// The blocks in program order, followed by any other blocks of an invalid function.
fn collect_blocks(ir: View<'_>) -> Vec<Block> {
    let index = ir.body.block_index();
    index
        .order()
        .iter()
        .copied()
        .chain(ir.iter_all_blocks().filter(|&block| !index.contains(block)))
        .collect()
}

fn get_deref_variable(ir: View<'_>, instr: Instr) -> Option<Var> {
    if ir.get_op(instr) != Op::DerefVar {
        return None;
    }
    ir.get_operands(instr).first()?.as_var()
}

/// The lines of one function, and the location that they have set so far.
#[derive(Default)]
struct FunctionText {
    lines: Vec<String>,
    location: Location,
}

impl Printer<'_> {
    /// Names the function's values and blocks in the order in which they are printed.
    pub(super) fn assign_local_names(&mut self, ir: View<'_>) {
        self.values = Table::default();
        self.labels = Table::default();
        let mut values = NameGenerator::new('%', self.numbering);
        let mut labels = NameGenerator::new('^', self.numbering);
        let mut is_recorded = Table::<Instr, bool>::default();
        let recorded = collect_printable_records(ir)
            .into_iter()
            .flat_map(|record| record.operands);
        recorded
            .filter_map(|operand| operand.as_instr())
            .for_each(|def| *is_recorded.entry(def) = true);
        for block in collect_blocks(ir) {
            *self.labels.entry(block) = Some(labels.generate_name(
                self.module,
                ir.get_block_annotations(block),
                ir.block_serials.get_serial(block),
            ));
            for instr in ir.instrs(block) {
                let is_named = ir.is_used(instr)
                    || is_recorded.get_or_default(instr)
                    || !ir.get_annotations(instr).is_empty();
                *self.values.entry(instr) = match get_deref_variable(ir, instr) {
                    _ if let Some(register) = ir.get_written_register(instr) => {
                        self.values.get_or_default(register)
                    }
                    Some(var) if self.plan.is_local.get_or_default(var) => {
                        Some(values.generate_name(
                            self.module,
                            self.module.get_annotations(var),
                            ir.instr_serials.get_serial(instr),
                        ))
                    }
                    Some(var) if is_implicit(ir, var, instr) => Some(self.format_reference(var)),
                    _ => (is_named || ir.get_type(instr) != Type::VOID).then(|| {
                        values.generate_name(
                            self.module,
                            ir.get_annotations(instr),
                            ir.instr_serials.get_serial(instr),
                        )
                    }),
                };
            }
        }
    }

    pub(super) fn format_function(&mut self, func: Func) -> Vec<String> {
        let ir = self.module.get_view(func);
        self.assign_local_names(ir);
        if ir.is_import() {
            return vec![self.format_function_header(ir)];
        }
        let mut out = FunctionText {
            lines: vec![self.format_function_header(ir) + " {"],
            ..FunctionText::default()
        };
        let blocks = collect_blocks(ir);
        let records = collect_printable_records(ir);
        let mut pending_records = Vec::new();
        for &block in &blocks {
            if blocks.len() > 1 || !ir.get_block_annotations(block).is_empty() {
                let label = append_attributes(
                    self.format_operand(block.into()),
                    &self.format_non_member_attributes(ir.get_block_annotations(block)),
                );
                out.lines.push(label + ":");
            }
            for instr in ir.instrs(block) {
                let candidates =
                    records[records.partition_point(|record| record.before < instr)..].iter();
                pending_records.extend(candidates.take_while(|record| record.before == instr));
                let line = match get_deref_variable(ir, instr) {
                    Some(var) if self.plan.is_local.get_or_default(var) => {
                        self.format_variable(var, &self.format_operand(instr.into()))
                    }
                    Some(var) if is_implicit(ir, var, instr) => continue,
                    Some(_) => self.format_instr(ir, instr),
                    None if ir.get_op(instr) == Op::FunctionParameter => continue,
                    None => {
                        pending_records.drain(..).for_each(|record| {
                            self.push_line(
                                &mut out,
                                record.loc,
                                self.format_debug_record(ir, record),
                            )
                        });
                        self.format_instr(ir, instr)
                    }
                };
                self.push_line(&mut out, ir.get_loc(instr), line);
            }
        }
        out.lines.push("}".into());
        out.lines
    }

    pub(super) fn build_graph(&mut self, func: Func) -> Graph {
        let ir = self.module.get_view(func);
        self.assign_local_names(ir);
        let blocks = collect_blocks(ir);
        let mut positions = Table::<Block, usize>::default();
        blocks
            .iter()
            .enumerate()
            .for_each(|(position, &block)| *positions.entry(block) = position);
        let build_block = |&block: &Block| GraphBlock {
            label: self.format_operand(block.into()),
            lines: ir
                .instrs(block)
                .filter(|&instr| ir.get_op(instr) != Op::DerefVar)
                .map(|instr| self.format_instr(ir, instr))
                .collect(),
            successors: ir
                .get_successors(block)
                .into_iter()
                .map(|target| positions.get_or_default(target))
                .collect(),
            merge: ir
                .get_merge(block)
                .get_merge_block()
                .map(|target| positions.get_or_default(target)),
            continue_target: ir
                .get_merge(block)
                .get_continue_target()
                .map(|target| positions.get_or_default(target)),
        };
        Graph {
            name: self.format_reference(func),
            blocks: blocks.iter().map(build_block).collect(),
        }
    }

    fn format_function_header(&self, ir: View<'_>) -> String {
        let globals = self.module;
        let func = ir.get_func();
        let format_parameter = |instr: Instr| {
            let text = format!(
                "{}: {}",
                self.format_operand(instr.into()),
                self.format_reference(ir.get_type(instr))
            );
            append_attributes(text, &self.format_instr_attributes(ir, instr))
        };
        let mut text = format!(
            "fn {}({})",
            self.format_reference(func),
            ir.iter_params()
                .map(format_parameter)
                .collect::<Vec<_>>()
                .join(", ")
        );
        if globals.get_type(func) != Type::VOID {
            text += &format!(" -> {}", self.format_reference(globals.get_type(func)));
        }
        let mut attributes = self.format_non_member_attributes(globals.get_annotations(func));
        let control = globals.get_function_control(func);
        attributes.extend((control != FunctionControl::None).then(|| format!("control {control}")));
        attributes.extend(
            get_explicit_signature(globals, func)
                .map(|ty| format!("type {}", self.format_reference(ty))),
        );
        append_attributes(text, &attributes)
    }

    /// Appends `line`, preceded by the statements that set its location.
    fn push_line(&self, out: &mut FunctionText, loc: Option<Loc>, line: String) {
        let old = out.location;
        let new = self.module.get_location(loc);
        for (word, old, new) in [
            ("scope", old.scope, new.scope),
            ("span", old.span, new.span),
            ("line", old.line, new.line),
        ] {
            match new {
                _ if old == new => {}
                Some(marker) => {
                    let syntax = Syntax::from_op(self.module.get_op(marker));
                    out.lines.push(format!(
                        "  {}",
                        self.format_statement(word, syntax, self.module.get_operands(marker))
                    ));
                }
                None => out.lines.push(format!("  {word}")),
            }
        }
        out.location = new;
        out.lines.push(format!("  {line}"));
    }

    fn format_debug_record(&self, ir: View<'_>, record: &DebugRecord) -> String {
        let mut operands = self.format_operands(Syntax::from_op(Op::ExtInst), &record.operands);
        if let Some(removed) = record
            .get_described_value()
            .and_then(|subject| subject.as_instr())
            .filter(|&def| ir.is_removed(def))
        {
            operands[DebugRecord::VALUE_INDEX] =
                format!("undef<{}>", self.format_reference(ir.get_type(removed)));
        }
        format!("debug {}", operands.join(", "))
    }

    pub(super) fn format_instr(&self, ir: View<'_>, instr: Instr) -> String {
        let op = ir.get_op(instr);
        let mut operands = self.format_operands(Syntax::from_op(op), ir.get_operands(instr));
        if let Some(var) = get_deref_variable(ir, instr) {
            operands[0] = self.format_reference(var);
        }
        let mut merge = String::new();
        if !ir.is_removed(instr) && ir.get_next_instr(instr).is_none() {
            let targets = ir
                .get_successors(ir.block_of(instr))
                .into_iter()
                .map(|target| self.format_operand(target.into()));
            operands = interleave_targets(op, operands, targets.collect());
            merge = self.format_merge(ir.get_merge(ir.block_of(instr)));
        }
        let join_pairs_from = |from: usize| {
            operands
                .get(from..)
                .unwrap_or_default()
                .chunks(2)
                .map(|pair| pair.join(" "))
        };
        let formatted: Vec<String> = match op {
            Op::Phi => join_pairs_from(0).collect(),
            Op::Switch => operands
                .iter()
                .take(2)
                .cloned()
                .chain(join_pairs_from(2))
                .collect(),
            _ => operands,
        };
        let mut text = join_with_space(
            &join_with_space(op.get_name(), &formatted.join(", ")),
            &merge,
        );
        if let Some(name) = self.values.get_or_default(instr) {
            text = format!(
                "{name}: {} = {text}",
                self.format_reference(ir.get_type(instr))
            );
        }
        append_attributes(text, &self.format_instr_attributes(ir, instr))
    }

    fn format_merge(&self, merge: Merge) -> String {
        let format_label = |block: Block| self.format_operand(block.into());
        match merge {
            Merge::None => String::new(),
            Merge::Selection { merge, control } if control.0 == 0 => {
                format!("merge {}", format_label(merge))
            }
            Merge::Selection { merge, control } => {
                format!("merge {} {control}", format_label(merge))
            }
            Merge::Loop {
                merge,
                continue_target,
                control,
                parameters,
            } => {
                let parameters = self
                    .module
                    .iter_annotations(parameters)
                    .flat_map(|annotation| annotation.operands);
                let hints = (control.0 != 0).then(|| control.to_string()).into_iter();
                let hints: Vec<String> = hints
                    .chain(parameters.map(|&parameter| self.format_operand(parameter)))
                    .collect();
                join_with_space(
                    &format!(
                        "merge {} continue {}",
                        format_label(merge),
                        format_label(continue_target)
                    ),
                    &hints.join(", "),
                )
            }
        }
    }

    fn format_instr_attributes(&self, ir: View<'_>, instr: Instr) -> Vec<String> {
        let data = ir.get_data(instr);
        let decorations = Flags::DECORATIONS
            .iter()
            .filter(|&&(flag, _)| data.flags.contains(flag));
        let mut attributes: Vec<String> = decorations
            .map(|(_, decoration)| decoration.to_string())
            .collect();
        attributes.extend(self.format_non_member_attributes(data.annotations));
        attributes.extend(
            data.flags
                .contains(Flags::IN_BOUNDS)
                .then(|| "in_bounds".into()),
        );
        if !data.modes.is_empty()
            && data.modes != get_default_modes(ir, data.op, data.ty, ir.get_operands(instr))
        {
            let names: Vec<String> = data
                .modes
                .iter_names()
                .map(|(name, _)| name.to_lowercase())
                .collect();
            attributes.push(format!("modes {}", names.join("|")));
        }
        attributes
    }
}

/// Interleaves a jump's targets with its operands, in SPIR-V's order.
fn interleave_targets(op: Op, operands: Vec<String>, targets: Vec<String>) -> Vec<String> {
    let mut operands = operands.into_iter();
    let mut targets = targets.into_iter();
    let mut interleaved: Vec<String> = operands.next().into_iter().collect();
    while let Some(target) = targets.next() {
        interleaved.push(target);
        interleaved.extend(if op == Op::Switch {
            operands.next()
        } else {
            targets.next()
        });
    }
    interleaved.extend(operands);
    interleaved
}
