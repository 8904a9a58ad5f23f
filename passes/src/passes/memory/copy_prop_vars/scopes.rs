//! Propagating available values down the dominator tree.
//!
//! A block starts with the values available at the end of its immediate dominator, except those
//! that an intervening write may clobber: a write of the blocks between the two in program order
//! or, at a loop's header, of the loop.

use super::available_values::AvailableValues;
use crate::deref::{LocationCheckpoint, Touch};
use crate::prelude::*;
use crate::transform::blocks::is_merge_or_continue_target;
use std::ops::Range;

/// A construct with more writes than this clobbers all memory, which keeps deep nesting linear.
const MAX_REPLAYED_WRITE_COUNT: usize = 96;

pub struct Scopes {
    /// In program order.
    writes: Vec<Touch>,
    /// The index in `writes` of each block's first write, in program order.
    starts: Vec<u32>,
    checkpoints: DominatorScopes<(LocationCheckpoint, usize)>,
}

impl Scopes {
    pub fn new(ir: View<'_>) -> Self {
        let mut scopes = Self {
            writes: Vec::new(),
            starts: Vec::new(),
            checkpoints: DominatorScopes::default(),
        };
        let order = ir.block_index().order();
        if order.len() > 1 {
            scopes.starts.reserve(order.len() + 1);
            scopes.starts.push(0);
            for &block in order {
                scopes.writes.extend(
                    ir.instrs(block)
                        .filter_map(|instr| Touch::get_write_effect(ir, instr)),
                );
                scopes.starts.push(scopes.writes.len() as u32);
            }
        }
        scopes
    }

    pub fn enter_block(&mut self, ir: View<'_>, block: Block, available: &mut AvailableValues) {
        let index = ir.block_index();
        let Some(parent) = ir.dominance().get_parent(block) else {
            return;
        };
        if let Some(checkpoint) = self.checkpoints.enter_block(ir.dominance(), block) {
            available.restore_checkpoint(checkpoint);
        }
        // Other invocations may have written shared memory before they reconverge here, so no read of it
        // moves past this point. A loop may poll workgroup memory, which is implicitly coherent.
        if ir.is_loop_header(block) || is_merge_or_continue_target(&ir, block) {
            let modes = if ir.is_loop_header(block) {
                Modes::IMPLICITLY_COHERENT
            } else {
                Modes::empty()
            };
            available.locations.record_effect(
                ir,
                Touch {
                    releases: true,
                    ..Touch::from_modes(modes)
                },
            );
        }
        let end = match ir.get_merge(block) {
            Merge::Loop { merge, .. } => merge,
            _ if ir.get_single_predecessor(block) == Some(parent) => return,
            _ => block,
        };
        self.replay_writes(
            ir,
            index.get_index(parent) + 1..index.get_index(end),
            available,
        );
    }

    fn replay_writes(&self, ir: View<'_>, blocks: Range<usize>, available: &mut AvailableValues) {
        match self
            .writes
            .get(self.starts[blocks.start] as usize..self.starts[blocks.end] as usize)
        {
            Some(writes) if writes.len() <= MAX_REPLAYED_WRITE_COUNT => writes
                .iter()
                .for_each(|&write| available.locations.record_effect(ir, write)),
            _ => available
                .locations
                .record_effect(ir, Touch::from_modes(Modes::all())),
        }
    }

    pub fn leave_block(&mut self, ir: View<'_>, block: Block, available: &mut AvailableValues) {
        self.checkpoints
            .leave_block(ir.dominance(), block, || available.create_checkpoint());
    }
}
