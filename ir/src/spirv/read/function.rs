//! Functions: their blocks, instructions and edges.

use super::instruction::{Instruction, InstructionFields, Instructions};
use super::locations::LocationState;
use super::{ReadProblem, Reader, Result};
use crate::ir::{
    Annotation, AnnotationList, Block, Body, Const, Handle, Instr, InstrData, Merge, Operand,
    Table, Type,
};
use shadewright_ops::{Class, Kind, LoopControl, Op, SelectionControl, StorageClass};
use smallvec::SmallVec;

/// The function being read.
#[derive(Default)]
pub(super) struct FunctionState<'a> {
    pub is_open: bool,
    pub body: Body,
    /// The current block, until its jump is read.
    block: Option<Block>,
    label_count: usize,
    /// The id of each block, used to report undefined labels.
    label_ids: Vec<u32>,
    /// Phis, whose operands are decoded at the end of the function.
    phis: Vec<(Instr, &'a [u32])>,
    /// The number of debug records that are attached to an instruction.
    attached_record_count: usize,
    pub casts: Table<Instr, Option<Instr>>,
}

impl<'a> Reader<'a> {
    /// Declares every function from `first` on, so that a call can precede its callee's definition.
    fn declare_functions(&mut self, first: Instruction<'a>) -> Result<()> {
        let mut instructions = Instructions::new(self.words);
        instructions.offset = first.offset;
        let mut instr_count = 0;
        let mut block_count = 0;
        let mut start = first.offset;
        // Decoding errors are reported by the main pass.
        while let Ok(Some(instruction)) = instructions.next() {
            instr_count += 1;
            match (instruction.op, instruction.words) {
                (Op::Label, _) => block_count += 1,
                (Op::Function, &[return_type, id, control, signature]) => {
                    let operands = [
                        self.module.globals.encode_literal(control),
                        self.ids.get_type(signature)?.into(),
                    ];
                    let func = self
                        .module
                        .push_function(self.ids.get_type(return_type)?, &operands);
                    self.ids.define_id(id, func)?;
                    instr_count = 0;
                    block_count = 0;
                    start = instruction.offset;
                }
                (Op::FunctionEnd, _) => {
                    if let Some(body) = self.module.bodies.last_mut() {
                        body.reserve(
                            instr_count + instr_count / 2 + 16,
                            instruction.offset - start,
                            block_count,
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn begin_function(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let &[_, id, _, _] = instruction.words else {
            return Err(ReadProblem::OperandCount);
        };
        if self.module.bodies.is_empty() {
            self.declare_functions(instruction)?;
        }
        let func = self.ids.expect_kind(id, "a function", Operand::as_func)?;
        self.module.globals.get_data_mut(func).annotations =
            self.add_line_annotation(self.ids.get_annotations(id));
        let position = self.module.get_body_index(func);
        let state = &mut self.function;
        std::mem::swap(&mut state.body, &mut self.module.bodies[position]);
        state.block = Some(state.body.create_block());
        state.is_open = true;
        state.label_count = 0;
        state.attached_record_count = 0;
        state.casts = Table::default();
        state.label_ids.clear();
        state.label_ids.reserve(64);
        state.label_ids.push(id);
        Ok(())
    }

    fn end_function(&mut self) -> Result<()> {
        if self.function.label_count == 0 {
            self.function.body.is_import = true;
            self.append_instr(InstrData::new(Op::Unreachable, Type::VOID))?;
        } else if self.function.block.is_some()
            || self.function.attached_record_count < self.function.body.debug.records.len()
        {
            return Err(ReadProblem::Malformed("the last block has no jump"));
        }
        let body = &self.function.body;
        if let Some((_, &id)) = body
            .iter_all_blocks()
            .zip(&self.function.label_ids)
            .find(|(block, _)| body.get_block_data(*block).last.is_none())
        {
            return Err(ReadProblem::Undefined(id));
        }
        while let Some((phi, words)) = self.function.phis.pop() {
            for (position, pair) in words.as_chunks::<2>().0.iter().enumerate() {
                let value = self.localize_operand(self.ids.get_defined(pair[0])?)?;
                let predecessor = self
                    .ids
                    .expect_kind(pair[1], "a block", Operand::as_block)?;
                let value = value.as_value().ok_or(ReadProblem::WrongKind {
                    id: pair[0],
                    expected: "a value",
                })?;
                self.function
                    .body
                    .write_operand(phi, 2 * position, value.into());
                self.function
                    .body
                    .write_operand(phi, 2 * position + 1, predecessor.into());
            }
        }
        self.ids.end_function();
        let position = self.module.get_body_index(self.function.body.get_func());
        std::mem::swap(&mut self.function.body, &mut self.module.bodies[position]);
        self.function.is_open = false;
        self.locations = LocationState::default();
        Ok(())
    }

    #[inline]
    pub(super) fn read_function_instruction(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.operands.clear();
        let op = instruction.op;
        let fields = self.split_fields(instruction)?;
        let mut ir_op = op;
        match op {
            Op::Label => return self.read_label(fields.id.unwrap_or(0)),
            Op::FunctionEnd => return self.end_function(),
            Op::Line | Op::NoLine => return self.read_line(instruction),
            Op::Nop => return Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let Some(op) = self.read_extended_instruction(instruction, &fields)? else {
                    return Ok(());
                };
                ir_op = op;
            }
            _ if (op == Op::FunctionParameter) != (self.function.label_count == 0) => {
                return Err(ReadProblem::Malformed(
                    "all parameters, and no other instructions, must precede a function's first label",
                ));
            }
            Op::Load | Op::Store | Op::CopyMemory => {
                self.decode_access(op, fields.operand_words)?
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => {
                return self.read_access_chain(op, &fields);
            }
            Op::Variable | Op::UntypedVariableKHR => return self.read_local_variable(op, &fields),
            Op::Undef => return self.read_declaration(instruction),
            Op::Phi => self.read_phi(&fields)?,
            Op::SelectionMerge | Op::LoopMerge => return self.read_merge(op, fields.operand_words),
            _ if op.get_kind() == Kind::Jump => return self.read_jump(op, fields.operand_words),
            _ if op.get_kind() != Kind::Alu
                && (op.get_class() != Class::Other || is_module_level(op)) =>
            {
                return Err(ReadProblem::Malformed(
                    "the instruction must be outside functions",
                ));
            }
            _ => {
                self.decode_defined(op, fields.operand_words)?;
                self.localize_operands()?;
                if op == Op::FunctionCall {
                    self.cast_arguments()?;
                }
            }
        }
        let mut data = InstrData::new(ir_op, fields.ty);
        if let Some(id) = fields.id {
            (data.flags, data.annotations) = self.get_flags_and_annotations(id);
        }
        let instr = self.append_instr(data)?;
        if let Some(id) = fields.id {
            self.ids.define_local(id, instr)
        } else {
            Ok(())
        }
    }

    /// Appends an instruction with `self.operands` to the current block.
    #[inline(always)]
    pub(super) fn append_instr(&mut self, mut data: InstrData) -> Result<Instr> {
        data.loc = self.get_current_loc();
        let state = &mut self.function;
        let Some(block) = state.block else {
            return Err(ReadProblem::Malformed("the instruction is outside a block"));
        };
        let instr = state.body.append_instr(block, data, &self.operands);
        if state.attached_record_count < state.body.debug.records.len() {
            state.body.debug.records[state.attached_record_count..]
                .iter_mut()
                .for_each(|record| record.before = instr);
            state.attached_record_count = state.body.debug.records.len();
        }
        Ok(instr)
    }

    /// Decodes an extended instruction and returns its opcode, unless it is debug information.
    fn read_extended_instruction(
        &mut self,
        instruction: Instruction<'a>,
        fields: &InstructionFields<'a>,
    ) -> Result<Option<Op>> {
        let import = self.get_import(fields.operand_words)?;
        let op = if import.is_debug {
            return self
                .read_debug_instruction(instruction, fields)
                .map(|()| None);
        } else if import.is_glsl {
            let number = fields.operand_words[1];
            let op = Op::from_glsl(number).ok_or_else(|| ReadProblem::UnknownExtInst {
                set: "GLSL.std.450".into(),
                number,
            })?;
            self.decode_defined(op, &fields.operand_words[2..])?;
            if matches!(
                op,
                Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset
            ) {
                self.restore_interpolant_pointer();
            }
            op
        } else {
            self.decode_extended(fields.operand_words)?;
            self.require_resolved()?;
            Op::ExtInst
        };
        self.localize_operands()?;
        Ok(Some(op))
    }

    fn read_local_variable(&mut self, op: Op, fields: &InstructionFields<'_>) -> Result<()> {
        if self.decode_variable(op, fields)? != StorageClass::Function
            || self.function.label_count != 1
        {
            return Err(ReadProblem::Malformed(
                "a local variable must have the storage class Function and be in the entry block",
            ));
        }
        let id = fields.id.unwrap_or(0);
        let var = self.module.globals.push_variable(
            op,
            fields.ty,
            &self.operands,
            self.ids.get_annotations(id),
        );
        let data = InstrData {
            modes: self.module.get_mode(var),
            loc: self.get_current_loc(),
            ..InstrData::new(Op::DerefVar, fields.ty)
        };
        let body = &mut self.function.body;
        let entry = body.get_entry_block();
        // Some producers interleave other instructions with the variables.
        let is_prologue_instr =
            |&instr: &Instr| matches!(body.get_op(instr), Op::DerefVar | Op::FunctionParameter);
        let next = body
            .instrs(entry)
            .rev()
            .take_while(|instr| !is_prologue_instr(instr))
            .last();
        let variable_deref = body.create_instr(data, &[var.into()]);
        body.attach_instr(variable_deref, entry, next);
        body.register_variable_deref(var, variable_deref);
        self.ids.define_local(id, variable_deref)
    }

    fn read_phi(&mut self, fields: &InstructionFields<'a>) -> Result<()> {
        if !fields.operand_words.len().is_multiple_of(2) {
            return Err(ReadProblem::OperandCount);
        }
        self.operands
            .resize(fields.operand_words.len(), Operand::from_small_literal(0));
        let next = Instr::from_index(self.function.body.get_instr_capacity());
        self.function.phis.push((next, fields.operand_words));
        Ok(())
    }

    /// The block with the label `id`, which may be a forward reference.
    fn get_or_create_block(&mut self, id: u32) -> Result<Block> {
        if self.ids.get(id).is_some() {
            return self.ids.expect_kind(id, "a block", Operand::as_block);
        }
        let block = self.function.body.create_block();
        self.function.label_ids.push(id);
        self.ids.define_local(id, block)?;
        Ok(block)
    }

    fn read_label(&mut self, id: u32) -> Result<()> {
        self.function.label_count += 1;
        let block = match self.function.block {
            Some(entry) if self.function.label_count == 1 => {
                self.ids.define_local(id, entry).map(|()| entry)?
            }
            Some(_) => {
                return Err(ReadProblem::Malformed(
                    "the block before this label has no jump",
                ));
            }
            None => {
                let block = self.get_or_create_block(id)?;
                if self.function.body.get_block_data(block).last.is_some() {
                    return Err(ReadProblem::Redefined(id));
                }
                block
            }
        };
        self.function.body.get_block_data_mut(block).annotations = self.ids.get_annotations(id);
        self.function.block = Some(block);
        Ok(())
    }

    fn read_merge(&mut self, op: Op, words: &[u32]) -> Result<()> {
        let merge = match (op, words) {
            (Op::SelectionMerge, &[merge, control]) => Merge::Selection {
                merge: self.get_or_create_block(merge)?,
                control: SelectionControl(control),
            },
            (Op::LoopMerge, &[merge, continue_target, control, ref hints @ ..]) => {
                let merge = self.get_or_create_block(merge)?;
                let continue_target = self.get_or_create_block(continue_target)?;
                self.decode_defined(op, words)?;
                let annotation = Annotation {
                    op,
                    member: None,
                    operands: &self.operands[3..],
                };
                let parameters = if hints.is_empty() {
                    AnnotationList::NONE
                } else {
                    self.module
                        .globals
                        .add_annotation(AnnotationList::NONE, annotation)
                };
                Merge::Loop {
                    merge,
                    continue_target,
                    control: LoopControl(control),
                    parameters,
                }
            }
            _ => return Err(ReadProblem::OperandCount),
        };
        let body = &mut self.function.body;
        let header = self
            .function
            .block
            .filter(|&block| body.get_merge(block) == Merge::None);
        let header = header.ok_or(ReadProblem::Malformed(
            "a merge instruction must immediately precede a jump",
        ))?;
        let is_shared = merge
            .get_merge_block()
            .and_then(|block| body.get_header_of_merge(block))
            .is_some()
            || merge
                .get_continue_target()
                .and_then(|block| body.get_header_of_continue(block))
                .is_some();
        if is_shared {
            return Err(ReadProblem::Malformed(
                "two constructs share a merge block or a continue target",
            ));
        }
        body.write_merge(header, merge);
        Ok(())
    }

    fn read_jump(&mut self, op: Op, words: &[u32]) -> Result<()> {
        let mut targets: SmallVec<Block, 4> = SmallVec::new();
        match (op, words) {
            (Op::Branch, &[target]) => targets.push(self.get_or_create_block(target)?),
            (Op::BranchConditional, &[condition, true_label, false_label, ref weights @ ..]) => {
                self.decode_ids(&[condition])?;
                self.operands.extend(
                    weights
                        .iter()
                        .map(|&weight| self.module.globals.encode_literal(weight)),
                );
                targets.extend([
                    self.get_or_create_block(true_label)?,
                    self.get_or_create_block(false_label)?,
                ]);
            }
            (Op::Switch, &[selector, default, ref cases @ ..]) => {
                targets.push(self.get_or_create_block(default)?);
                self.read_switch_cases(selector, cases, &mut targets)?;
            }
            (Op::Branch | Op::BranchConditional | Op::Switch, _) => {
                return Err(ReadProblem::OperandCount);
            }
            _ => self.decode_defined(op, words)?,
        }
        self.localize_operands()?;
        let jump = self.append_instr(InstrData::new(op, Type::VOID))?;
        let body = &mut self.function.body;
        body.write_edges(body.block_of(jump), &targets);
        self.function.block = None;
        self.locations = LocationState::default();
        Ok(())
    }

    fn read_switch_cases(
        &mut self,
        selector: u32,
        cases: &[u32],
        targets: &mut SmallVec<Block, 4>,
    ) -> Result<()> {
        let ty = self.get_value_type(self.ids.expect_kind(
            selector,
            "a value",
            Operand::as_value,
        )?);
        let (Op::TypeInt, Some(width)) = (self.module.get_op(ty), self.module.get_scalar_width(ty))
        else {
            return Err(ReadProblem::WrongKind {
                id: selector,
                expected: "an integer",
            });
        };
        self.decode_ids(&[selector])?;
        for case in cases.chunks(width.div_ceil(32) as usize + 1) {
            let (literal, label) = case.split_at(case.len() - 1);
            let bits = self
                .decode_number(ty, literal)
                .ok_or(ReadProblem::OperandCount)?;
            let constant: Const = self.module.globals.intern_splat(ty, bits);
            self.operands.push(constant.into());
            targets.push(self.get_or_create_block(label[0])?);
        }
        Ok(())
    }
}

fn is_module_level(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Function
            | TypeForwardPointer
            | String
            | ExtInstImport
            | Capability
            | Extension
            | MemoryModel
            | EntryPoint
    ) || matches!(
        op,
        ExecutionMode
            | ExecutionModeId
            | Source
            | SourceContinued
            | SourceExtension
            | ModuleProcessed
    ) || matches!(
        op,
        Name | MemberName
            | Decorate
            | MemberDecorate
            | DecorateId
            | DecorateString
            | MemberDecorateString
    ) || matches!(
        op,
        MemberDecorateIdEXT | DecorationGroup | GroupDecorate | GroupMemberDecorate
    )
}
