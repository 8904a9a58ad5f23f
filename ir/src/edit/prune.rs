//! Deleting unreachable blocks, while keeping every construct well formed.

use super::EditState;
use crate::analysis::BlockIndex;
use crate::effects::Effects;
use crate::ir::{Block, Inspect, Instr, Merge, Operand, Table};
use shadewright_ops::Op;
use smallvec::SmallVec;

impl EditState {
    #[inline]
    pub(crate) fn prune_blocks_if_needed(&mut self) {
        if self.needs_pruning {
            self.prune_unreachable_blocks();
        }
        if self.body.has_dead_edges {
            self.body.remove_dead_edges();
        }
    }

    fn prune_unreachable_blocks(&mut self) {
        let index = self.body.block_index().clone();
        let unreachable_blocks: Vec<Block> = self
            .body
            .iter_all_blocks()
            .filter(|&block| !index.is_reachable(block))
            .collect();
        if !unreachable_blocks.is_empty() {
            let effects = self.effects;
            let revision = self.revision;
            let is_required = self.reduce_to_placeholders(&index);
            self.detach_phis(&index, &unreachable_blocks, &is_required);
            unreachable_blocks
                .iter()
                .rev()
                .for_each(|&block| self.clear_block(block, is_required[block]));
            if self.revision != revision {
                self.record_effects(Effects::CONTROL_FLOW);
                self.effects = effects | Effects::CONTROL_FLOW;
            }
        }
        self.needs_pruning = false;
    }

    /// Finds the unreachable blocks that a construct still requires, and replaces the jump of each
    /// with the simplest valid one.
    fn reduce_to_placeholders(&mut self, index: &BlockIndex) -> Table<Block, bool> {
        let mut is_required = Table::with_value(self.body.get_block_capacity(), false);
        for &block in index.order() {
            if !index.is_reachable(block) {
                if !is_required[block] {
                    continue;
                }
                let loop_header = self
                    .body
                    .get_header_of_continue(block)
                    .filter(|&header| header != block);
                match loop_header
                    .filter(|&header| index.is_reachable(header) || is_required[header])
                {
                    Some(header) => self.make_placeholder(block, Op::Branch, &[header]),
                    // Every structural path through a continue construct must lead to its back edge.
                    None if index.is_in_continue_construct(block) => self
                        .body
                        .iter_outgoing(block)
                        .for_each(|next| is_required[next] = true),
                    None => self.make_placeholder(block, Op::Unreachable, &[]),
                }
            }
            let merge = self.body.get_merge(block);
            merge
                .get_merge_block()
                .into_iter()
                .chain(merge.get_continue_target())
                .for_each(|target| is_required[target] = true);
        }
        is_required
    }

    fn make_placeholder(&mut self, block: Block, op: Op, targets: &[Block]) {
        if self.body.get_merge(block) != Merge::None {
            self.body.write_merge(block, Merge::None);
            self.record_effects(Effects::CONTROL_FLOW);
        }
        self.set_jump(block, op, &[], targets);
    }

    /// Removes the phi sources from `unreachable_blocks`, or makes them undefs if the block
    /// `is_required`. Each phi is rewritten once, for any number of such sources.
    fn detach_phis(
        &mut self,
        index: &BlockIndex,
        unreachable_blocks: &[Block],
        is_required: &Table<Block, bool>,
    ) {
        let mut targets: Vec<Block> = unreachable_blocks
            .iter()
            .flat_map(|&block| self.body.iter_outgoing(block))
            .collect();
        targets.retain(|&target| index.is_reachable(target));
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            let phis: SmallVec<Instr, 8> = self.body.iter_phis(target).collect();
            for phi in phis {
                let undef = self
                    .module
                    .globals
                    .intern_undef(self.body.get_result_type(phi));
                let kept_sources = self
                    .body
                    .iter_phi_sources(phi)
                    .filter(|&(from, _)| index.is_reachable(from) || is_required[from]);
                let operands: SmallVec<Operand, 8> = kept_sources
                    .flat_map(|(from, value)| {
                        [
                            if index.is_reachable(from) {
                                value.into()
                            } else {
                                undef.into()
                            },
                            from.into(),
                        ]
                    })
                    .collect();
                if *operands != *self.body.get_operands(phi) {
                    self.body.write_operands(phi, &operands);
                    self.mark_modified(phi);
                }
            }
        }
    }

    fn clear_block(&mut self, block: Block, is_required: bool) {
        let jump = self.body.get_jump(block);
        while let Some(instr) = self.body.get_prev_instr(jump) {
            self.delete_instr(instr);
        }
        if !is_required {
            self.delete_instr(jump);
            self.body.write_edges(block, &[]);
            self.body.write_merge(block, Merge::None);
            self.body.get_block_data_mut(block).is_removed = true;
        } else if let Some(source) = self
            .body
            .get_operands(jump)
            .first()
            .and_then(|source| source.as_instr())
        {
            let ty = self.as_view().get_type(source);
            let undef = self.module.globals.intern_undef(ty);
            self.body.write_operand(jump, 0, undef.into());
            self.mark_modified(jump);
        }
    }
}
