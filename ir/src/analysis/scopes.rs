//! Scoped state for a preorder traversal of the dominator tree.

use super::Dominance;
use crate::ir::Block;

/// The checkpoints of a pass's state at the ends of the current block's dominators.
///
/// Visit [`Dominance::get_preorder`], calling [`enter_block`](Self::enter_block) before each block
/// and [`leave_block`](Self::leave_block) after it.
#[derive(Clone, Debug)]
pub struct DominatorScopes<Checkpoint> {
    stack: Vec<(Block, Checkpoint)>,
}

impl<Checkpoint> Default for DominatorScopes<Checkpoint> {
    fn default() -> Self {
        Self { stack: Vec::new() }
    }
}

impl<Checkpoint: Copy> DominatorScopes<Checkpoint> {
    /// The checkpoint to restore: that of the immediate dominator. The entry block has none.
    #[inline]
    pub fn enter_block(&mut self, dominance: &Dominance, block: Block) -> Option<Checkpoint> {
        let parent = dominance.get_parent(block)?;
        while self
            .stack
            .pop_if(|&mut (dominator, _)| dominator != parent)
            .is_some()
        {}
        self.stack.last().map(|&(_, checkpoint)| checkpoint)
    }

    /// Stores a checkpoint, if `block` dominates another block.
    #[inline]
    pub fn leave_block(
        &mut self,
        dominance: &Dominance,
        block: Block,
        create_checkpoint: impl FnOnce() -> Checkpoint,
    ) {
        if dominance.get_subtree(block).len() > 1 {
            self.stack.push((block, create_checkpoint()));
        }
    }
}
