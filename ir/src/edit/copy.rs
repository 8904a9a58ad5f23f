//! Copying code within a function or from another: the basis of unrolling and inlining.

use super::debug::CallSite;
use super::{EditState, Editor};
use crate::effects::{Contract, Effects};
use crate::ir::{
    Block, DebugOp, DebugRecord, Func, Instr, InstrData, Modes, Operand, Table, Unpacked, Value,
};
use shadewright_macros::edits;
use shadewright_ops::Op;
use smallvec::SmallVec;

/// Maps each original instruction and block to its copy. Anything else maps to itself.
///
/// One map can be reused for many copies: [`clear`](Self::clear) takes time proportional to the
/// entries that were set.
#[derive(Debug, Default)]
pub struct CopyMap {
    values: Table<Instr, Option<Value>>,
    blocks: Table<Block, Option<Block>>,
    mapped_values: Vec<Instr>,
    mapped_blocks: Vec<Block>,
    /// The source's debug records, sorted by the instruction that they precede.
    records: Option<(Func, Vec<DebugRecord>)>,
    /// Records whose values may not have been copied yet.
    pending: Vec<DebugRecord>,
    call_site: Option<CallSite>,
}

impl CopyMap {
    /// Removes all mappings, for the next copy.
    pub fn clear(&mut self) {
        self.mapped_values
            .drain(..)
            .for_each(|instr| self.values[instr] = None);
        self.mapped_blocks
            .drain(..)
            .for_each(|block| self.blocks[block] = None);
        self.call_site = None;
    }

    /// Maps `original` to `value`, so that `original` is not copied.
    #[inline]
    pub fn bind_value(&mut self, original: Instr, value: Value) {
        *self.values.entry(original) = Some(value);
        self.mapped_values.push(original);
    }

    /// The value that `original` maps to.
    #[inline]
    pub fn map_value(&self, original: Value) -> Value {
        original
            .as_instr()
            .and_then(|instr| self.values.get_or_default(instr))
            .unwrap_or(original)
    }

    /// The block that `original` maps to.
    #[inline]
    pub fn map_block(&self, original: Block) -> Block {
        self.blocks.get_or_default(original).unwrap_or(original)
    }

    #[inline]
    fn map_operand(&self, original: Operand) -> Operand {
        original
            .as_instr()
            .and_then(|instr| self.values.get_or_default(instr))
            .map_or(original, Operand::from)
    }
}

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Starts a copy of the callee of `call`: its parameters map to the arguments, its local
    /// variables become new ones without initializers, and its debug scopes are marked as inlined
    /// at the call.
    #[effects(declare, insert)]
    pub fn begin_inlining(&mut self, call: Instr, map: &mut CopyMap) {
        map.clear();
        map.call_site = Some(CallSite::new(self.get_loc(call)));
        let callee = self.get_operands(call)[0]
            .as_func()
            .expect("only a call can be inlined");
        let effects = self.state.effects;
        for (param, arg) in self
            .get_function_view(callee)
            .iter_params()
            .zip(self.iter_args(call))
        {
            map.bind_value(param, arg);
        }
        for position in 0..self.state.get_body(callee).variable_derefs.len() {
            let (mut var, deref) = self.state.get_body(callee).variable_derefs[position];
            if self.state.get_body(callee).is_removed(deref) {
                continue;
            }
            let globals = self.state.get_globals_mut();
            if globals.get_mode(var) == Modes::FUNCTION {
                let operand_count = globals.get_operands(var).len()
                    - usize::from(globals.get_initializer(var).is_some());
                let operands: SmallVec<Operand, 2> =
                    globals.get_operands(var)[..operand_count].into();
                var = globals.push_variable(
                    globals.get_op(var),
                    globals.get_type(var),
                    &operands,
                    globals.get_annotations(var),
                );
            }
            map.bind_value(deref, self.state.get_or_create_variable_deref(var).into());
        }
        self.state.effects &= effects | Effects::INSERT;
    }

    /// Copies `block` of `source`, except its jump, to the cursor. Its phis must be bound in `map`.
    #[effects(declare, insert)]
    pub fn copy_instrs(&mut self, source: Func, block: Block, map: &mut CopyMap) {
        let before = self.state.get_insertion_point(Op::Branch);
        let effects = self.state.effects;
        self.state
            .copy_block(source, block, self.block_of(before), Some(before), map);
        self.state.effects = effects;
        self.state.record_effects(Effects::INSERT);
        self.state.flush_debug_records(map);
    }

    /// Copies blocks of `source`, listed in program order, with their edges and merges.
    ///
    /// Nothing jumps to the copies yet. An edge to a block that is not copied leads to that block itself, whose phis
    /// take the copies of their sources.
    #[effects(declare, insert, control_flow)]
    pub fn copy_blocks(&mut self, source: Func, blocks: &[Block], map: &mut CopyMap) {
        let state = &mut *self.state;
        for &block in blocks {
            *map.blocks.entry(block) = Some(state.body.create_block());
            map.mapped_blocks.push(block);
        }
        let first_new = map.mapped_values.len();
        for &block in blocks {
            state.copy_block(source, block, map.map_block(block), None, map);
        }
        for &original in &map.mapped_values[first_new..] {
            state.copy_phi_sources(source, original, map);
        }
        blocks
            .iter()
            .for_each(|&block| state.copy_edges(source, block, map));
        state.needs_pruning = true;
        state.record_effects(Effects::INSERT | Effects::CONTROL_FLOW);
        state.flush_debug_records(map);
    }
}

impl EditState {
    /// Copies `block` of `source` into `target`. With `before`, the copies precede that instruction
    /// and the jump is omitted; otherwise they are appended, including the jump.
    fn copy_block(
        &mut self,
        source: Func,
        block: Block,
        target: Block,
        before: Option<Instr>,
        map: &mut CopyMap,
    ) {
        let has_records = !self.get_body(source).debug.records.is_empty();
        if has_records && map.records.as_ref().is_none_or(|(func, _)| *func != source) {
            let mut records = self.get_body(source).resolve_debug_records(|_| None);
            records.sort_by_key(|record| record.before);
            map.records = Some((source, records));
        }
        let mut operands = std::mem::take(&mut self.scratch);
        let mut current = self.get_body(source).get_block_data(block).first;
        let mut first_unattached = map.pending.len();
        while let Some(original) = current {
            let source_body = self.get_body(source);
            let mut data: InstrData = source_body.get_data(original).clone();
            current = data.next;
            if has_records && let Some((_, records)) = &map.records {
                let remaining_records =
                    records[records.partition_point(|record| record.before < original)..].iter();
                map.pending.extend(
                    remaining_records
                        .take_while(|record| record.before == original)
                        .cloned(),
                );
            }
            let copy = match before {
                Some(before) if current.is_none() => before,
                _ if map.values.get_or_default(original).is_some() => continue,
                _ => {
                    // A phi's sources may be forward references, so `copy_phi_sources` sets them
                    // after all blocks are copied.
                    let is_phi = data.op == Op::Phi;
                    operands.clear();
                    operands.extend(source_body.get_operands(original).iter().map(|&operand| {
                        if is_phi {
                            Operand::from_small_literal(0)
                        } else {
                            map.map_operand(operand)
                        }
                    }));
                    if let Some(site) = &mut map.call_site {
                        data.loc = site.map_location(&mut self.module.globals, data.loc);
                    }
                    let copy = self.body.create_instr(data, &operands);
                    self.body.attach_instr(copy, target, before);
                    self.body.journal.changed.push(copy);
                    map.bind_value(original, copy.into());
                    copy
                }
            };
            map.pending[first_unattached..]
                .iter_mut()
                .for_each(|record| record.before = copy);
            first_unattached = map.pending.len();
        }
        self.scratch = operands;
    }

    fn copy_phi_sources(&mut self, source: Func, original: Instr, map: &CopyMap) {
        let Some(copy) = map.map_value(original.into()).as_instr() else {
            return;
        };
        if self.get_body(source).get_op(original) != Op::Phi {
            return;
        }
        for position in 0..self.body.get_operands(copy).len() {
            let operand = self.get_body(source).get_operands(original)[position];
            let operand = match operand.unpack() {
                Unpacked::Block(block) => map.map_block(block).into(),
                _ => map.map_operand(operand),
            };
            self.body.write_operand(copy, position, operand);
        }
    }

    fn copy_edges(&mut self, source: Func, block: Block, map: &CopyMap) {
        let source_body = self.get_body(source);
        let copy = map.map_block(block);
        let merge = source_body
            .get_merge(block)
            .map_blocks(|construct_block| map.map_block(construct_block));
        let mut targets = source_body.get_successors(block);
        let mut exits: SmallVec<Block, 2> = targets
            .iter()
            .copied()
            .filter(|&to| map.blocks.get_or_default(to).is_none())
            .collect();
        targets
            .iter_mut()
            .for_each(|target| *target = map.map_block(*target));
        self.body.write_edges(copy, &targets);
        self.body.write_merge(copy, merge);
        exits.sort_unstable();
        exits.dedup();
        for exit in exits {
            self.for_each_phi(exit, |state, phi| {
                if let Some(value) = state.body.get_phi_source(phi, block) {
                    state.body.append_operand(phi, map.map_value(value).into());
                    state.body.append_operand(phi, copy.into());
                }
            });
        }
    }

    fn flush_debug_records(&mut self, map: &mut CopyMap) {
        let mut pending = std::mem::take(&mut map.pending);
        for mut record in pending
            .drain(..)
            .filter(|record| record.get_op() != Some(DebugOp::FUNCTION_DEFINITION))
        {
            if let Some(site) = &mut map.call_site {
                if record
                    .operands
                    .iter()
                    .filter_map(|operand| operand.as_instr())
                    .any(|instr| map.values.get_or_default(instr).is_none())
                {
                    continue;
                }
                record.loc = site.map_location(&mut self.module.globals, record.loc);
            }
            record
                .operands
                .iter_mut()
                .for_each(|operand| *operand = map.map_operand(*operand));
            self.body.debug.records.push(record);
        }
        map.pending = pending;
    }
}
