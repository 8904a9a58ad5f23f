//! The state of a run, and the execution of one instruction by one invocation.

use crate::arithmetic::{self, OperandValue};
use crate::perturbation::FloatPerturbation;
use crate::program::{Frame, Program};
use crate::races::RaceDetector;
use crate::slot::Slot;
use crate::{AbortReason, Inputs, Observation, Outcome, UndefinedBehavior};
use rustc_hash::FxHashMap;
use shadewright_ir::ir::{Block, Flags, Func, Handle, Instr, Operand, View};
use shadewright_ops::{Kind, Op};
use std::ops::Range;

pub(crate) type ExecutionResult<T = ()> = Result<T, AbortReason>;

/// The options of one run.
#[derive(Default)]
pub(crate) struct RunOptions<'a> {
    /// Whether the inputs that are read are listed in the outcome.
    pub is_recording: bool,
    pub perturbation: Option<FloatPerturbation>,
    /// Whether no float operation is perturbed, as if each were protected.
    pub is_exact: bool,
    /// Whether the tangle with the highest invocation runs first after a divergent branch.
    pub is_order_reversed: bool,
    pub race_detector: Option<&'a mut RaceDetector>,
}

#[derive(Default)]
pub(crate) struct Invocation {
    /// The local invocation index.
    pub index: u32,
    pub slots: Vec<Slot>,
    pub is_discarded: bool,
    /// The side effects since the last workgroup barrier.
    pub effects: Vec<Op>,
    /// The operands of `effects`, which refer to them by index.
    pub effect_operands: Vec<Observation>,
    /// The writes since the last workgroup barrier, by image handle.
    pub image_write_counts: FxHashMap<u64, u64>,
}

pub(crate) struct Machine<'p> {
    pub program: &'p Program<'p>,
    pub inputs: &'p Inputs,
    pub outcome: Outcome,
    /// For each block of each function, whether it is in `outcome.visited_blocks`.
    is_block_visited: Vec<bool>,
    pub is_recording: bool,
    pub is_order_reversed: bool,
    pub race_detector: Option<&'p mut RaceDetector>,
    perturbation: Option<FloatPerturbation>,
    is_exact: bool,

    pub workgroup_slots: Vec<Slot>,
    /// The writes before the last workgroup barrier, by image handle.
    pub image_write_counts: FxHashMap<u64, u64>,
    /// Increases whenever state outside the invocations changes.
    pub memory_version: u64,
    pub subgroup_size: u32,
    /// By local invocation index. The entry of `current_invocation` is a placeholder.
    pub invocations: Vec<Invocation>,

    pub current_invocation: Invocation,
    pub ir: View<'p>,
    frame: &'p Frame,
    /// The opcode of the current instruction.
    pub op: Op,
}

#[inline]
fn read_operand<'a>(
    program: &'a Program<'_>,
    ir: View<'_>,
    frame: &Frame,
    slots: &'a [Slot],
    operand: Operand,
) -> Option<OperandValue<'a>> {
    if let Some(def) = operand.as_instr() {
        return Some(OperandValue {
            ty: ir.get_result_type(def),
            slots: &slots[frame.slot_ranges[def]?.to_range()],
        });
    }
    let constant = operand.as_constant()?;
    Some(OperandValue {
        ty: ir.globals.get_type(constant),
        slots: program.get_pooled_value(constant)?,
    })
}

impl<'p> Machine<'p> {
    pub fn new(
        program: &'p Program<'p>,
        func: Func,
        inputs: &'p Inputs,
        options: RunOptions<'p>,
    ) -> Self {
        Machine {
            program,
            inputs,
            outcome: Outcome::new(inputs.clone()),
            is_block_visited: vec![false; program.block_count],
            is_recording: options.is_recording,
            is_order_reversed: options.is_order_reversed,
            race_detector: options.race_detector,
            perturbation: options.perturbation,
            is_exact: options.is_exact,
            workgroup_slots: vec![Slot::UNDEFINED; program.workgroup_slot_count],
            image_write_counts: FxHashMap::default(),
            memory_version: 0,
            subgroup_size: 1,
            invocations: vec![Invocation::default()],
            current_invocation: Invocation::default(),
            ir: program.module.get_view(func),
            frame: program.get_frame(func),
            op: Op::Variable,
        }
    }

    #[inline]
    fn mark_block_visited(&mut self, block_index: usize) {
        if !std::mem::replace(&mut self.is_block_visited[block_index], true) {
            self.outcome.visited_blocks.push(block_index);
        }
    }

    /// Makes the invocation with the local invocation index `index` the current one.
    #[inline]
    pub fn select_invocation(&mut self, index: u32) {
        let previous_index = self.current_invocation.index;
        if previous_index != index {
            std::mem::swap(
                &mut self.current_invocation,
                &mut self.invocations[previous_index as usize],
            );
            std::mem::swap(
                &mut self.current_invocation,
                &mut self.invocations[index as usize],
            );
            self.current_invocation.index = index;
        }
    }

    pub fn select_function(&mut self, func: Func) {
        self.ir = self.program.module.get_view(func);
        self.frame = self.program.get_frame(func);
    }

    /// Selects `func`, and returns its first instruction.
    pub fn enter_function(&mut self, func: Func) -> Instr {
        self.select_function(func);
        self.mark_block_visited(self.frame.first_block);
        self.ir.get_first_instr(self.ir.get_entry_block())
    }

    pub fn make_unsupported_error(&self) -> AbortReason {
        AbortReason::Unsupported(self.op)
    }

    pub fn record_undefined_behavior(&mut self, behavior: UndefinedBehavior) {
        self.outcome.undefined_behavior = self.outcome.undefined_behavior.max(Some(behavior));
    }

    /// Appends a side effect to the trace of the current invocation.
    pub fn record_effect(&mut self, op: Op, operands: impl IntoIterator<Item = Observation>) {
        let invocation = &mut self.current_invocation;
        let effect = Some(invocation.effects.len() as u32);
        for operand in operands {
            invocation
                .effect_operands
                .push(Observation { effect, ..operand });
            self.outcome.steps += 1;
        }
        invocation.effects.push(op);
    }

    #[inline]
    pub fn read_value(&self, operand: Operand) -> Option<OperandValue<'_>> {
        read_operand(
            self.program,
            self.ir,
            self.frame,
            &self.current_invocation.slots,
            operand,
        )
    }

    #[inline]
    pub fn get_operand(&self, instr: Instr, position: usize) -> ExecutionResult<OperandValue<'_>> {
        let operand = self.ir.get_operands(instr).get(position);
        operand
            .and_then(|&operand| self.read_value(operand))
            .ok_or_else(|| self.make_unsupported_error())
    }

    /// Sets the result of `instr` to a prefix of `slots`, and returns the length of that prefix.
    #[inline]
    pub fn define_result(&mut self, instr: Instr, slots: &[Slot]) -> ExecutionResult<usize> {
        let range = self.get_result_range(instr)?;
        let value = slots
            .get(..range.len())
            .ok_or_else(|| self.make_unsupported_error())?;
        self.outcome.steps += value.len() as u64 / 16;
        match value {
            [slot] => self.current_invocation.slots[range.start] = *slot,
            _ => self.current_invocation.slots[range].copy_from_slice(value),
        }
        if let Some(register) = self.ir.get_written_register(instr) {
            self.assign_register(register, value)?;
        }
        Ok(value.len())
    }

    /// Sets the results of `instrs` to consecutive ranges of `slots`.
    pub fn define_results(
        &mut self,
        instrs: impl Iterator<Item = Instr>,
        slots: &[Slot],
    ) -> ExecutionResult {
        let mut offset = 0;
        for instr in instrs {
            offset += self.define_result(instr, &slots[offset..])?;
        }
        Ok(())
    }

    /// The slots of an invocation that store the result of `instr`.
    #[inline]
    pub fn get_result_range(&self, instr: Instr) -> ExecutionResult<Range<usize>> {
        Ok(self.frame.slot_ranges[instr]
            .ok_or_else(|| self.make_unsupported_error())?
            .to_range())
    }

    /// Selects the invocation `index`, counts one step, and updates the register elements that `instr` reads.
    #[inline]
    pub fn begin_instr(&mut self, index: u32, instr: Instr) -> ExecutionResult {
        self.select_invocation(index);
        self.outcome.steps += 1;
        if self.outcome.steps > self.inputs.step_limit {
            return Err(AbortReason::StepLimit);
        }
        if self.ir.may_contain_op(Op::RegisterElement) {
            // The operands of a parallel copy alternate between destination and source.
            let stride = if self.op == Op::ParallelCopy { 2 } else { 1 };
            for source in self
                .ir
                .body
                .iter_args(instr)
                .skip(stride - 1)
                .step_by(stride)
            {
                self.load_register_element(source)?;
            }
        }
        Ok(())
    }

    /// Executes `instr`, which is not a jump, a call or a barrier. `out` is a scratch buffer.
    #[inline]
    pub fn execute_instr(&mut self, instr: Instr, out: &mut Vec<Slot>) -> ExecutionResult {
        out.clear();
        match self.op {
            Op::FunctionParameter => return Ok(()),
            Op::DerefVar => {
                let var = self.ir.get_operands(instr)[0]
                    .as_var()
                    .ok_or(self.make_unsupported_error())?;
                out.push(self.enter_variable(var)?);
            }
            Op::DerefStruct | Op::DerefArray | Op::DerefWildcard | Op::DerefPtrAsArray => {
                out.push(self.offset_deref(instr, self.get_operand(instr, 0)?.slots[0])?);
            }
            Op::Load => {
                let (pointer, _) = self.get_pointer_operand(instr, 0)?;
                self.load(pointer, self.ir.get_result_type(instr), out)?;
            }
            Op::Store => {
                let (pointer, ty) = self.get_pointer_operand(instr, 0)?;
                out.extend_from_slice(self.get_operand(instr, 1)?.slots);
                self.store(pointer, ty, out)?;
            }
            Op::CopyMemory => self.copy_memory(instr, out)?,
            Op::Register | Op::RegisterElement => {
                out.resize(self.get_result_range(instr)?.len(), Slot::UNDEFINED)
            }
            Op::ParallelCopy => self.execute_parallel_copy(instr)?,
            Op::LoadInput | Op::LoadOutput | Op::StoreOutput => {
                self.execute_lowered_io(instr, out)?
            }
            _ => self.execute_operation(instr, out)?,
        }
        self.define_result(instr, out).map(drop)
    }

    #[inline]
    fn execute_operation(&mut self, instr: Instr, out: &mut Vec<Slot>) -> ExecutionResult {
        let ir = self.ir;
        if let Some(perturbation) = &mut self.perturbation {
            perturbation.is_protected = self.is_exact || ir.flags(instr).contains(Flags::EXACT);
        }
        let read = |operand| {
            read_operand(
                self.program,
                ir,
                self.frame,
                &self.current_invocation.slots,
                operand,
            )
        };
        let ty = ir.get_result_type(instr);
        let perturbation = self.perturbation.as_mut();
        if arithmetic::compute_result(
            self.program,
            self.op,
            ty,
            ir.get_operands(instr),
            read,
            perturbation,
            out,
        )
        .is_some()
        {
            return Ok(());
        }
        // Passes rely on the semantics of ALU operations, so a synthesized result would be wrong.
        if self.op.get_kind() == Kind::Alu || self.frame.slot_ranges[instr].is_none() {
            return Err(self.make_unsupported_error());
        }
        self.execute_intrinsic(instr, out)
    }

    /// Executes the phis of `target` for the edge from `source`. All sources are read before any
    /// result is written.
    pub fn execute_phis(
        &mut self,
        source: Block,
        target: Block,
        values: &mut Vec<Slot>,
    ) -> ExecutionResult {
        let body = self.ir.body;
        self.mark_block_visited(self.frame.first_block + target.index());
        values.clear();
        for phi in body.iter_phis(target) {
            let value = body
                .get_phi_source(phi, source)
                .ok_or(AbortReason::Unsupported(Op::Phi))?;
            self.load_register_element(value)?;
            values.extend_from_slice(
                self.read_value(value.into())
                    .ok_or(AbortReason::Unsupported(Op::Phi))?
                    .slots,
            );
            self.outcome.steps += 1 + body.get_operands(phi).len() as u64 / 32;
        }
        self.define_results(body.iter_phis(target), values)
    }
}
