//! A function's instructions and their order within blocks.

use super::cache::Cache;
use super::cfg::Graph;
use super::debug::DebugInfo;
use super::handles::Span;
use super::journal::Journal;
use super::uses::{Link, Slot};
use super::{
    AnnotationList, Block, Flags, Func, Handle, Instr, Loc, Modes, Operand, Table, Type, Value, Var,
};
use shadewright_ops::{Op, OpSet};

#[derive(Clone, Debug)]
pub(crate) struct InstrData {
    pub(crate) op: Op,
    pub(crate) flags: Flags,
    pub(crate) next: Option<Instr>,
    pub(crate) prev: Option<Instr>,
    /// `None` once removed. `next` then still points to the instruction that followed.
    pub(crate) block: Option<Block>,
    pub(crate) ty: Type,
    pub(crate) operands: Span,
    pub(crate) first_use: Option<Slot>,
    pub(crate) modes: Modes,
    pub(crate) loc: Option<Loc>,
    pub(crate) annotations: AnnotationList,
}

impl InstrData {
    #[inline]
    pub(crate) fn new(op: Op, ty: Type) -> Self {
        Self {
            op,
            flags: Flags::empty(),
            next: None,
            prev: None,
            block: None,
            ty,
            operands: Span::default(),
            first_use: None,
            modes: Modes::empty(),
            loc: None,
            annotations: AnnotationList::NONE,
        }
    }
}

/// The code of one function.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub(crate) func: Option<Func>,
    pub(crate) is_import: bool,
    pub(crate) instrs: Vec<InstrData>,
    pub(crate) operands: Vec<Operand>,
    /// Parallel to `operands`.
    pub(crate) links: Vec<Link>,
    pub(crate) cfg: Graph,
    pub(crate) has_dead_edges: bool,
    /// The `DerefVar` of each variable, sorted by variable. A removed one keeps its entry until its
    /// variable is referenced again.
    pub(crate) variable_derefs: Vec<(Var, Instr)>,
    pub(crate) debug: DebugInfo,
    /// The destination register of each instruction that defines no SSA value; empty in SSA form.
    pub(crate) written_registers: Table<Instr, Option<Instr>>,
    /// The register that was declared last.
    pub(crate) last_register: Option<Instr>,
    /// A superset of the opcodes that occur.
    pub(crate) present_ops: OpSet,
    /// The first instruction after a block's prologue, cached by the last insertion at the start of
    /// a block.
    pub(crate) prologue_end: Option<Instr>,
    pub(crate) live_count: usize,
    /// The number of removed instructions that compaction has dropped from the arena.
    pub(crate) dropped_count: usize,
    pub(crate) instr_serials: super::compact::Serials,
    pub(crate) block_serials: super::compact::Serials,
    pub(crate) journal: Journal,
    pub(crate) cache: Cache,
}

/// The instructions of one block, in order from either end.
#[derive(Clone)]
pub struct Instrs<'a> {
    body: &'a Body,
    ends: Option<(Instr, Instr)>,
}

impl Iterator for Instrs<'_> {
    type Item = Instr;

    #[inline]
    fn next(&mut self) -> Option<Instr> {
        let (first, last) = self.ends?;
        self.ends = if first == last {
            None
        } else {
            self.body.get_next_instr(first).map(|next| (next, last))
        };
        Some(first)
    }
}

impl DoubleEndedIterator for Instrs<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Instr> {
        let (first, last) = self.ends?;
        self.ends = if first == last {
            None
        } else {
            self.body.get_prev_instr(last).map(|prev| (first, prev))
        };
        Some(last)
    }
}

impl Body {
    /// The function that this is the body of.
    ///
    /// # Panics
    /// In a module pass that has not entered a function.
    #[inline]
    pub fn get_func(&self) -> Func {
        self.func.expect("no function has been entered")
    }

    /// Whether the function is defined in another module, so that this body contains only its
    /// parameters.
    pub fn is_import(&self) -> bool {
        self.is_import
    }

    /// The size of a [`Table`] keyed by instructions.
    #[inline]
    pub fn get_instr_capacity(&self) -> usize {
        self.instrs.len()
    }

    /// The number of instructions, excluding removed ones.
    pub fn instr_count(&self) -> usize {
        self.live_count
    }

    /// The number of instructions ever created, including removed ones: a measure of compile time,
    /// for passes that limit code growth.
    pub fn count_created_instrs(&self) -> usize {
        self.get_instr_capacity() + self.dropped_count
    }

    /// Conservative: false only if no instruction has the opcode `op`.
    #[inline]
    pub fn may_contain_op(&self, op: Op) -> bool {
        self.present_ops.contains(op)
    }

    /// Conservative: false only if no instruction references a function.
    pub fn may_reference_functions(&self) -> bool {
        self.operands
            .iter()
            .fold(false, |any, operand| any | operand.as_func().is_some())
    }

    #[inline]
    pub(crate) fn get_data(&self, instr: Instr) -> &InstrData {
        &self.instrs[instr.index()]
    }

    #[inline]
    pub(crate) fn get_data_mut(&mut self, instr: Instr) -> &mut InstrData {
        &mut self.instrs[instr.index()]
    }

    /// The opcode.
    #[inline]
    pub fn get_op(&self, instr: Instr) -> Op {
        self.get_data(instr).op
    }

    /// The instruction that defines `value`, if its opcode is `op`.
    #[inline]
    pub fn get_def_with_op(&self, value: Value, op: Op) -> Option<Instr> {
        value.as_instr().filter(|&instr| self.get_op(instr) == op)
    }

    /// The result type; void if there is no result.
    #[inline]
    pub fn get_result_type(&self, instr: Instr) -> Type {
        self.get_data(instr).ty
    }

    /// The flags.
    #[inline]
    pub fn flags(&self, instr: Instr) -> Flags {
        self.get_data(instr).flags
    }

    /// The name, and the decorations that are not flags.
    #[inline]
    pub fn get_annotations(&self, instr: Instr) -> AnnotationList {
        self.get_data(instr).annotations
    }

    /// The source location.
    #[inline]
    pub fn get_loc(&self, instr: Instr) -> Option<Loc> {
        self.get_data(instr).loc
    }

    /// All operands, literals included.
    #[inline]
    pub fn get_operands(&self, instr: Instr) -> &[Operand] {
        &self.operands[self.get_data(instr).operands.to_range()]
    }

    /// The operands that are values.
    #[inline]
    pub fn iter_args(&self, instr: Instr) -> impl DoubleEndedIterator<Item = Value> + Clone + '_ {
        self.get_operands(instr)
            .iter()
            .filter_map(|operand| operand.as_value())
    }

    /// The operand at `position`.
    ///
    /// # Panics
    /// If it is not a value.
    #[inline]
    #[track_caller]
    pub fn get_arg(&self, instr: Instr, position: usize) -> Value {
        self.get_operands(instr)[position]
            .as_value()
            .expect("the operand is not a value")
    }

    /// The operand at `position`.
    ///
    /// # Panics
    /// If it is not a literal that fits 28 signed bits.
    #[inline]
    #[track_caller]
    pub fn get_literal(&self, instr: Instr, position: usize) -> u32 {
        self.get_operands(instr)[position]
            .as_literal()
            .expect("the operand is not a literal")
    }

    /// Whether the instruction was deleted.
    #[inline]
    pub fn is_removed(&self, instr: Instr) -> bool {
        self.get_data(instr).block.is_none()
    }

    /// The block that contains the instruction.
    ///
    /// # Panics
    /// If it was removed.
    #[inline]
    #[track_caller]
    pub fn block_of(&self, instr: Instr) -> Block {
        self.get_data(instr)
            .block
            .expect("the instruction was removed")
    }

    /// The next instruction in the block. For a removed one, the one that was next.
    #[inline]
    pub fn get_next_instr(&self, instr: Instr) -> Option<Instr> {
        self.get_data(instr).next
    }

    /// The previous instruction in the block.
    #[inline]
    pub fn get_prev_instr(&self, instr: Instr) -> Option<Instr> {
        self.get_data(instr).prev
    }

    /// The instructions of a block.
    #[inline]
    pub fn instrs(&self, block: Block) -> Instrs<'_> {
        let data = self.get_block_data(block);
        Instrs {
            body: self,
            ends: data.first.zip(data.last),
        }
    }

    /// Every instruction, in creation order. This is not program order, but it is the fastest
    /// traversal.
    #[inline]
    pub fn iter_all_instrs(&self) -> impl DoubleEndedIterator<Item = Instr> + '_ {
        self.instrs
            .iter()
            .enumerate()
            .filter(|(_, data)| data.block.is_some())
            .map(|(index, _)| Instr::from_index(index))
    }

    /// Whether the instruction belongs to the prologue that precedes all other instructions of its
    /// block: a phi, a parameter or a `DerefVar`.
    #[inline]
    pub fn is_prologue_instr(&self, instr: Instr) -> bool {
        matches!(
            self.get_op(instr),
            Op::Phi | Op::FunctionParameter | Op::DerefVar
        )
    }

    /// The function's parameters.
    pub fn iter_params(&self) -> impl Iterator<Item = Instr> + '_ {
        self.instrs(self.get_entry_block())
            .take_while(|&instr| self.get_op(instr) == Op::FunctionParameter)
    }

    /// Each variable that the function references, with its `DerefVar`.
    pub fn iter_variable_derefs(&self) -> impl Iterator<Item = (Var, Instr)> + Clone + '_ {
        self.variable_derefs
            .iter()
            .copied()
            .filter(|&(_, deref)| !self.is_removed(deref))
    }

    /// The `DerefVar` of `var`, if the function references it.
    pub fn get_variable_deref(&self, var: Var) -> Option<Instr> {
        let position = self
            .variable_derefs
            .binary_search_by_key(&var, |&(key, _)| key)
            .ok()?;
        let (_, deref) = self.variable_derefs[position];
        (!self.is_removed(deref)).then_some(deref)
    }

    /// Reserves capacity in a body that is still empty.
    pub(crate) fn reserve(&mut self, instr_count: usize, operand_count: usize, block_count: usize) {
        self.instrs.reserve(instr_count);
        self.operands.reserve(operand_count);
        self.links.reserve(operand_count);
        // Few functions reference more variables; the vector grows for those that do.
        const MAX_RESERVED_VARIABLE_COUNT: usize = 32;
        self.variable_derefs
            .reserve((instr_count / 4).min(MAX_RESERVED_VARIABLE_COUNT));
        self.cfg = Graph::with_capacity(block_count, (block_count.max(1) - 1) * 3 / 2);
    }

    /// Adds an instruction that is in no block yet.
    #[inline(always)]
    pub(crate) fn create_instr(&mut self, mut data: InstrData, operands: &[Operand]) -> Instr {
        let instr = Instr::from_index(self.instrs.len());
        self.present_ops.insert(data.op);
        data.first_use = None;
        data.operands = Span {
            start: self.operands.len() as u32,
            len: operands.len() as u32,
        };
        self.instrs.push(data);
        self.push_slots(instr, operands);
        instr
    }

    /// Adds an instruction at the end of a block.
    #[inline(always)]
    pub(crate) fn append_instr(
        &mut self,
        block: Block,
        data: InstrData,
        operands: &[Operand],
    ) -> Instr {
        let instr = Instr::from_index(self.instrs.len());
        let ends = self.get_block_data_mut(block);
        let prev = ends.last.replace(instr);
        match prev {
            Some(prev) => self.get_data_mut(prev).next = Some(instr),
            None => ends.first = Some(instr),
        }
        self.live_count += 1;
        self.create_instr(
            InstrData {
                block: Some(block),
                prev,
                next: None,
                ..data
            },
            operands,
        )
    }

    /// Inserts an instruction into `block`, before `next` or else at the end.
    #[inline]
    pub(crate) fn attach_instr(&mut self, instr: Instr, block: Block, next: Option<Instr>) {
        let prev = match next {
            Some(next) => self.get_data_mut(next).prev.replace(instr),
            None => self.get_block_data_mut(block).last.replace(instr),
        };
        match prev {
            Some(prev) => self.get_data_mut(prev).next = Some(instr),
            None => self.get_block_data_mut(block).first = Some(instr),
        }
        let data = self.get_data_mut(instr);
        data.block = Some(block);
        data.prev = prev;
        data.next = next;
        self.live_count += 1;
    }

    /// Unlinks an instruction from its block; it keeps its uses.
    #[inline]
    pub(crate) fn detach_instr(&mut self, instr: Instr) {
        let block = self.block_of(instr);
        let data = self.get_data_mut(instr);
        let prev = data.prev;
        let next = data.next;
        data.block = None;
        match prev {
            Some(prev) => self.get_data_mut(prev).next = next,
            None => self.get_block_data_mut(block).first = next,
        }
        match next {
            Some(next) => self.get_data_mut(next).prev = prev,
            None => self.get_block_data_mut(block).last = prev,
        }
        self.live_count -= 1;
    }

    /// Adds the `DerefVar` of a variable that has none, right after the parameters.
    pub(crate) fn create_variable_deref(&mut self, var: Var, pointer: Type, mode: Modes) -> Instr {
        let deref = self.create_instr(
            InstrData {
                modes: mode,
                ..InstrData::new(Op::DerefVar, pointer)
            },
            &[var.into()],
        );
        let entry = self.get_entry_block();
        let next = self
            .instrs(entry)
            .find(|&instr| self.get_op(instr) != Op::FunctionParameter);
        self.attach_instr(deref, entry, next);
        self.register_variable_deref(var, deref);
        deref
    }

    pub(crate) fn register_variable_deref(&mut self, var: Var, deref: Instr) {
        if self
            .variable_derefs
            .last()
            .is_none_or(|&(last, _)| last < var)
        {
            return self.variable_derefs.push((var, deref));
        }
        match self
            .variable_derefs
            .binary_search_by_key(&var, |&(key, _)| key)
        {
            Ok(position) => self.variable_derefs[position].1 = deref,
            Err(position) => self.variable_derefs.insert(position, (var, deref)),
        }
    }
}
