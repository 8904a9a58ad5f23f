//! Functions. Deref chains are converted to access chains, and merges and edges to operands.

use super::debug::DebugState;
use super::invalid_constants::has_negative_index;
use super::section::Section;
use super::{WriteError, Writer};
use crate::ir::{Block, Flags, Func, Inspect, Instr, Merge, Modes, Operand, Table, Value, View};
use crate::validate::{MAX_CONTROL_DEPTH, has_forbidden_equal_targets, is_block_local};
use shadewright_ops::{Decoration, Encoding, Op, Props};
use smallvec::SmallVec;

#[derive(Clone, Copy, Default)]
struct EmittedInstr {
    /// The result id; zero until it is allocated.
    id: u32,
    /// The block in which the instruction was last emitted.
    block: Option<Block>,
    /// Whether it is written in each block that consumes it, and not at its own position.
    is_rematerialized: bool,
}

/// The function being written.
#[derive(Default)]
pub(super) struct FunctionState {
    instrs: Table<Instr, EmittedInstr>,
    labels: Table<Block, u32>,
    block: Option<Block>,
    has_rematerialized_values: bool,
    pub debug: DebugState,
}

impl Writer<'_> {
    pub(super) fn emit_function(&mut self, func: Func) -> Result<(), WriteError> {
        let module = self.module;
        let ir = self.module.get_view(func);
        let order = ir.block_index().order();
        if ir.block_index().get_max_depth() > MAX_CONTROL_DEPTH.into() {
            return Err(WriteError::NestingTooDeep);
        }
        self.function = FunctionState {
            instrs: Table::with_value(ir.get_instr_capacity(), EmittedInstr::default()),
            labels: Table::with_value(ir.get_block_capacity(), 0),
            block: Some(ir.get_entry_block()),
            has_rematerialized_values: false,
            debug: DebugState::new(ir),
        };
        order
            .iter()
            .for_each(|&block| self.function.labels[block] = self.allocate_id());
        let mut out = std::mem::take(&mut self.code);
        let id = self.get_id(func);
        let line = self.emit_annotations(id, module.get_annotations(func));
        // The line of the last global would otherwise also apply to the first function.
        self.set_declaration_line(None);
        if line.is_some() {
            self.emit_line(&mut out, line);
        }
        let start = out.begin_instruction(Op::Function);
        out.words.extend([self.get_id(module.get_type(func)), id]);
        self.emit_global_operands(&mut out, module.get_operands(func));
        out.end_instruction(start);
        if line.is_some() {
            self.emit_line(&mut out, None);
        }
        for param in ir.iter_params() {
            self.emit_line_marker(&mut out, ir.get_loc(param));
            self.emit_generic_instr(&mut out, ir, param)?;
        }
        for &block in if ir.is_import() { &[] } else { order } {
            self.emit_block(&mut out, ir, block)?;
        }
        out.push_instruction(Op::FunctionEnd, &[]);
        self.code = out;
        Ok(())
    }

    fn emit_block(
        &mut self,
        out: &mut Section,
        ir: View<'_>,
        block: Block,
    ) -> Result<(), WriteError> {
        let label = self.function.labels[block];
        out.push_instruction(Op::Label, &[label]);
        self.emit_annotations(label, ir.get_block_annotations(block));
        self.function.block = Some(block);
        for instr in ir.instrs(block) {
            self.function.debug.enqueue_records_before(instr);
            match ir.get_op(instr) {
                Op::FunctionParameter => {}
                Op::DerefVar | Op::DerefStruct | Op::DerefArray | Op::DerefPtrAsArray
                    if has_stale_storage_class(ir, instr) =>
                {
                    return Err(WriteError::StaleModes);
                }
                Op::DerefVar => self.emit_variable(out, ir, instr),
                Op::Phi => {
                    self.emit_line_marker(out, ir.get_loc(instr));
                    self.emit_generic_instr(out, ir, instr)?;
                }
                Op::DerefStruct | Op::DerefArray | Op::DerefPtrAsArray => {
                    self.emit_access_chain(out, ir, instr)
                }
                Op::DerefCast if is_no_op_cast(ir, instr) => {}
                _ if needs_rematerialization(ir, instr) => {
                    self.function.instrs[instr].is_rematerialized = true;
                    self.function.has_rematerialized_values = true;
                }
                op => {
                    self.emit_debug_info(out, ir, ir.get_loc(instr));
                    if self.function.has_rematerialized_values {
                        self.rematerialize_operands(out, ir, instr)?;
                    }
                    match op {
                        Op::Branch | Op::BranchConditional | Op::Switch => {
                            self.emit_branch(out, ir, block, instr)
                        }
                        Op::SetMeshOutputsEXT | Op::TraceRayKHR | Op::RayQueryInitializeKHR => {
                            self.emit_with_constant_copies(out, ir, instr)
                        }
                        _ => self.emit_generic_instr(out, ir, instr)?,
                    }
                }
            }
        }
        self.function.debug.end_block();
        Ok(())
    }

    /// Writes the rematerialized operands of `user` that the current block does not have yet.
    fn rematerialize_operands(
        &mut self,
        out: &mut Section,
        ir: View<'_>,
        user: Instr,
    ) -> Result<(), WriteError> {
        let is_missing = |writer: &Self, instr: Instr| {
            let emitted = writer.function.instrs[instr];
            emitted.is_rematerialized && emitted.block != writer.function.block
        };
        let mut stack: SmallVec<Instr, 4> = SmallVec::from([user]);
        while let Some(&top) = stack.last() {
            if let Some(missing) = ir
                .iter_args(top)
                .filter_map(Value::as_instr)
                .find(|&instr| is_missing(self, instr))
            {
                stack.push(missing);
            } else if stack.pop() != Some(user) {
                self.function.instrs[top].id = 0;
                self.emit_generic_instr(out, ir, top)?;
            }
        }
        Ok(())
    }

    /// Whether a debug record in the current block can reference `instr`.
    pub(super) fn is_available(&self, ir: View<'_>, instr: Instr) -> bool {
        let blocks = self.function.instrs[instr].block.zip(self.function.block);
        if ir.get_op(instr).get_props().contains(Props::SAME_BLOCK) {
            return false;
        }
        blocks.is_some_and(|(def, current)| {
            def == current || !is_block_local(ir, instr) && ir.dominance().dominates(def, current)
        })
    }

    #[inline(always)]
    pub(super) fn get_value_id(&mut self, ir: View<'_>, value: Value) -> u32 {
        match value.as_instr().map(|instr| self.function.instrs[instr].id) {
            Some(0) | None => self.resolve_value_id(ir, value),
            Some(id) => id,
        }
    }

    fn resolve_value_id(&mut self, ir: View<'_>, mut value: Value) -> u32 {
        while let Some(cast) = ir
            .get_def_with_op(value, Op::DerefCast)
            .filter(|&cast| is_no_op_cast(ir, cast))
        {
            value = ir.get_arg(cast, 0);
        }
        let Some(instr) = value.as_instr() else {
            return value
                .as_constant()
                .map_or(0, |constant| self.get_id(constant));
        };
        if self.function.instrs[instr].id == 0 {
            self.function.instrs[instr].id = self.allocate_id();
        }
        self.function.instrs[instr].id
    }

    #[inline(always)]
    pub(super) fn emit_operand(&mut self, out: &mut Section, ir: View<'_>, operand: Operand) {
        if let Some(value) = operand.as_value() {
            out.push(self.get_value_id(ir, value));
        } else if let Some(word) = operand.as_literal() {
            out.push(word);
        } else if let Some(block) = operand.as_block() {
            out.push(self.function.labels[block]);
        } else {
            self.emit_global_operands(out, &[operand]);
        }
    }

    /// Emits the result type and id of `instr`, and its names and decorations.
    #[inline(always)]
    fn emit_result(&mut self, out: &mut Section, ir: View<'_>, instr: Instr) {
        let type_id = self.get_id(ir.get_result_type(instr));
        if self.function.instrs[instr].id == 0 {
            self.function.instrs[instr].id = self.allocate_id();
        }
        let emitted = &mut self.function.instrs[instr];
        emitted.block = self.function.block;
        let id = emitted.id;
        let flags = ir.flags(instr);
        out.words.extend([type_id, id]);
        self.emit_annotations(id, ir.get_annotations(instr));
        if !flags.is_empty() {
            for (_, decoration) in Flags::DECORATIONS
                .iter()
                .filter(|&&(flag, _)| flags.contains(flag))
            {
                self.decorations
                    .push_instruction(Op::Decorate, &[id, decoration.0]);
            }
        }
    }

    #[inline]
    fn emit_generic_instr(
        &mut self,
        out: &mut Section,
        ir: View<'_>,
        instr: Instr,
    ) -> Result<(), WriteError> {
        let op = ir.get_op(instr);
        let (core, glsl_opcode) = match op.get_encoding() {
            Encoding::Core(_) => (op, None),
            Encoding::Glsl(number) => (Op::ExtInst, Some(number)),
            Encoding::IrOnly => (get_core_opcode(ir, instr)?, None),
        };
        let start = out.begin_instruction(core);
        if core.has_type() {
            self.emit_result(out, ir, instr);
        }
        if let Some(number) = glsl_opcode {
            out.words.extend([self.get_glsl_set_id(), number]);
        }
        for &operand in ir.get_operands(instr) {
            self.emit_operand(out, ir, operand);
        }
        out.end_instruction(start);
        Ok(())
    }

    fn emit_variable(&mut self, out: &mut Section, ir: View<'_>, variable_deref: Instr) {
        let module = self.module;
        let Some(var) = ir.get_operands(variable_deref)[0].as_var() else {
            return;
        };
        let id = if module.get_mode(var) == Modes::FUNCTION {
            self.emit_line_marker(out, ir.get_loc(variable_deref));
            let start = out.begin_instruction(module.get_op(var));
            let id = self.allocate_id();
            out.words.extend([self.get_id(module.get_type(var)), id]);
            self.emit_global_operands(out, module.get_operands(var));
            out.end_instruction(start);
            self.emit_annotations(id, module.get_annotations(var));
            self.needs_repair |= self.explicit_layouts.is_forbidden_in(module, var);
            id
        } else {
            self.get_id(var)
        };
        self.function.instrs[variable_deref] = EmittedInstr {
            id,
            block: self.function.block,
            is_rematerialized: false,
        };
    }

    /// Emits `deref` as an access chain from its nearest emitted ancestor, unless all its users are
    /// member or element derefs.
    fn emit_access_chain(&mut self, out: &mut Section, ir: View<'_>, deref: Instr) {
        if ir.is_used(deref)
            && ir
                .iter_users(deref)
                .all(|user| matches!(ir.get_op(user), Op::DerefStruct | Op::DerefArray))
        {
            return;
        }
        let mut chain: SmallVec<Instr, 8> = SmallVec::from([deref]);
        let mut first = deref;
        while ir.get_op(first) != Op::DerefPtrAsArray
            && let Some(parent) = ir.get_arg(first, 0).as_instr()
            && matches!(
                ir.get_op(parent),
                Op::DerefStruct | Op::DerefArray | Op::DerefPtrAsArray
            )
            && self.function.instrs[parent].block.is_none()
        {
            chain.push(parent);
            first = parent;
        }
        let in_bounds = chain
            .iter()
            .all(|&link| ir.flags(link).contains(Flags::IN_BOUNDS));
        self.emit_debug_info(out, ir, ir.get_loc(deref));
        let mut copies: SmallVec<u32, 2> = SmallVec::new();
        for &link in chain.iter().filter(|&&link| has_negative_index(ir, link)) {
            copies.push(self.emit_constant_copy(out, ir, ir.get_arg(link, 1)));
        }
        let start =
            out.begin_instruction(match (ir.get_op(first) == Op::DerefPtrAsArray, in_bounds) {
                (false, false) => Op::AccessChain,
                (false, true) => Op::InBoundsAccessChain,
                (true, false) => Op::PtrAccessChain,
                (true, true) => Op::InBoundsPtrAccessChain,
            });
        self.emit_result(out, ir, deref);
        // The access chain inherits `NonUniform` from the derefs that are folded into it.
        let is_non_uniform = |&link: &Instr| ir.flags(link).contains(Flags::NON_UNIFORM);
        if !is_non_uniform(&deref) && chain.iter().any(is_non_uniform) {
            self.decorations.push_instruction(
                Op::Decorate,
                &[self.function.instrs[deref].id, Decoration::NonUniform.0],
            );
        }
        out.push(self.get_value_id(ir, ir.get_arg(first, 0)));
        for &link in chain.iter().rev() {
            match ir.get_operands(link)[1].as_literal() {
                Some(member) => out.push(self.get_member_index_id(member)),
                None if !copies.is_empty() && has_negative_index(ir, link) => {
                    out.words.extend(copies.pop())
                }
                None => out.push(self.get_value_id(ir, ir.get_arg(link, 1))),
            }
        }
        out.end_instruction(start);
    }

    fn emit_branch(&mut self, out: &mut Section, ir: View<'_>, block: Block, jump: Instr) {
        let module = self.module;
        let labels = &self.function.labels;
        let targets: SmallVec<u32, 4> = ir
            .get_successors(block)
            .iter()
            .map(|&target| labels[target])
            .collect();
        self.needs_repair |= has_forbidden_equal_targets(ir, jump, &targets);
        match ir.get_merge(block) {
            Merge::None => {}
            Merge::Selection { merge, control } => {
                out.push_instruction(Op::SelectionMerge, &[labels[merge], control.0])
            }
            Merge::Loop {
                merge,
                continue_target,
                control,
                parameters,
            } => {
                let start = out.begin_instruction(Op::LoopMerge);
                out.words
                    .extend([labels[merge], labels[continue_target], control.0]);
                module
                    .iter_annotations(parameters)
                    .for_each(|annotation| self.emit_global_operands(out, annotation.operands));
                out.end_instruction(start);
            }
        }
        let start = out.begin_instruction(ir.get_op(jump));
        let mut operands = ir.get_operands(jump).iter();
        operands
            .next()
            .into_iter()
            .for_each(|&source| self.emit_operand(out, ir, source));
        if ir.get_op(jump) == Op::Switch {
            out.push(targets[0]);
            for (case, &target) in operands
                .filter_map(|case| case.as_constant())
                .zip(&targets[1..])
            {
                out.push_number(
                    module,
                    module.get_type(case),
                    module.get_bits(case).unwrap_or(0),
                );
                out.push(target);
            }
        } else {
            out.words.extend_from_slice(&targets);
            operands.for_each(|&weight| out.push_literal(module, weight));
        }
        out.end_instruction(start);
    }
}

/// Whether `instr` must be in the block of each consumer, and one of those is written in another block.
///
/// A phi needs a single definition of its source. Only bindless and unlegalized modules have phis of handles.
#[inline(always)]
fn needs_rematerialization(ir: View<'_>, instr: Instr) -> bool {
    is_block_local(ir, instr) && has_consumer_in_another_block(ir, instr)
}

fn has_consumer_in_another_block(ir: View<'_>, instr: Instr) -> bool {
    let is_in_another_block = |user: Instr| {
        ir.block_of(user) != ir.block_of(instr)
            || ir.get_op(user) == Op::SampledImage
                && ir.get_op(instr) != Op::SampledImage
                && has_consumer_in_another_block(ir, user)
    };
    ir.iter_users(instr).any(is_in_another_block)
        && ir.iter_users(instr).all(|user| ir.get_op(user) != Op::Phi)
}

/// Whether a deref's storage class differs from that of its variable or parent.
#[inline]
fn has_stale_storage_class(ir: View<'_>, deref: Instr) -> bool {
    let source = ir.get_operands(deref)[0];
    let result_type = ir.get_result_type(deref);
    let has_different_class =
        |ty| ir.globals.get_storage_class(ty) != ir.globals.get_storage_class(result_type);
    match (source.as_var(), source.as_instr()) {
        (Some(var), _) => {
            ir.globals.get_type(var) != result_type && has_different_class(ir.globals.get_type(var))
        }
        (_, Some(parent)) => {
            ir.get_data(parent).modes != ir.get_data(deref).modes
                && has_different_class(ir.get_result_type(parent))
        }
        _ => false,
    }
}

/// Whether `cast` only starts a deref chain, which any pointer can do in SPIR-V.
#[inline]
fn is_no_op_cast(ir: View<'_>, cast: Instr) -> bool {
    ir.get_type(cast) == ir.get_type(ir.get_arg(cast, 0))
        && !ir.flags(cast).contains(Flags::NON_UNIFORM)
}

fn get_core_opcode(ir: View<'_>, instr: Instr) -> Result<Op, WriteError> {
    let op = ir.get_op(instr);
    let pass = match op {
        Op::DerefCast if ir.get_type(instr) == ir.get_type(ir.get_arg(instr, 0)) => {
            return Ok(Op::CopyObject);
        }
        Op::DerefCast
            if ir.get_pointee_type(instr) == ir.get_pointee_type(ir.get_arg(instr, 0))
                && ir.get_modes(instr) != Modes::GLOBAL =>
        {
            return Ok(Op::AccessChain);
        }
        Op::DerefCast => return Ok(Op::Bitcast),
        Op::DerefWildcard => "lower_var_copies",
        Op::ParallelCopy => "regs_to_ssa",
        _ if let Some(intrinsic) = ir.find_intrinsic(instr) => {
            return Err(WriteError::CustomIntrinsic(intrinsic.name));
        }
        _ => "raise_io",
    };
    Err(WriteError::NotLowered { op, pass })
}
