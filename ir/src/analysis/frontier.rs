//! Dominance frontiers, and their iterated closure: the blocks where definitions need phis.

use crate::ir::{Block, Body, Table};

/// The dominance frontier of every block. A frontier can have one block for each enclosing
/// construct, so this is built on demand and not cached.
#[derive(Clone, Debug)]
pub struct DominanceFrontiers {
    /// Each block with a block of its frontier, sorted.
    pairs: Vec<(Block, Block)>,
    starts: Table<Block, u32>,
    /// The last query that enqueued each block, and the last that reported it.
    enqueued_by: Table<Block, u32>,
    reported_by: Table<Block, u32>,
    query_count: u32,
    worklist: Vec<Block>,
}

impl DominanceFrontiers {
    /// Computes the frontiers by walking up from each predecessor of a join.
    pub fn new(body: &Body) -> Self {
        let dominance = body.dominance();
        let index = body.block_index();
        let mut pairs = Vec::new();
        let mut last_join = Table::with_value(body.get_block_capacity(), None);
        for &join in index
            .order()
            .iter()
            .filter(|&&join| index.is_reachable(join))
        {
            for from in body
                .iter_incoming(join)
                .filter(|&from| index.is_reachable(from))
            {
                let dominators =
                    std::iter::successors(Some(from), |&block| dominance.get_parent(block));
                let is_new = |&block: &Block| {
                    Some(block) != dominance.get_parent(join)
                        && last_join[block].replace(join) != Some(join)
                };
                pairs.extend(dominators.take_while(is_new).map(|block| (block, join)));
            }
        }
        pairs.sort_unstable();
        let mut starts = Table::with_value(body.get_block_capacity(), pairs.len() as u32);
        for (position, &(block, _)) in pairs.iter().enumerate().rev() {
            starts[block] = position as u32;
        }
        Self {
            pairs,
            starts,
            enqueued_by: Table::with_value(body.get_block_capacity(), 0),
            reported_by: Table::with_value(body.get_block_capacity(), 0),
            query_count: 0,
            worklist: Vec::new(),
        }
    }

    /// The blocks where the dominance of `block` ends: it dominates a predecessor of each, but does
    /// not strictly dominate the block itself.
    pub fn iter_frontier(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        iter_joins(&self.pairs[self.starts[block] as usize..], block)
    }

    /// Calls `visit` once with each block of the iterated frontier of `blocks`. The frontier of a
    /// block for which it returns false is not visited.
    pub fn visit_iterated_frontier(
        &mut self,
        blocks: impl IntoIterator<Item = Block>,
        mut visit: impl FnMut(Block) -> bool,
    ) {
        self.query_count += 1;
        let query = self.query_count;
        let mut enqueue = |block: Block, worklist: &mut Vec<Block>| {
            if std::mem::replace(&mut self.enqueued_by[block], query) != query {
                worklist.push(block);
            }
        };
        for block in blocks {
            enqueue(block, &mut self.worklist);
        }
        while let Some(block) = self.worklist.pop() {
            for join in iter_joins(&self.pairs[self.starts[block] as usize..], block) {
                if std::mem::replace(&mut self.reported_by[join], query) != query && visit(join) {
                    enqueue(join, &mut self.worklist);
                }
            }
        }
    }
}

fn iter_joins(pairs: &[(Block, Block)], block: Block) -> impl Iterator<Item = Block> + '_ {
    pairs
        .iter()
        .take_while(move |&&(other, _)| other == block)
        .map(|&(_, join)| join)
}
