//! Program order: a reverse postorder in which every construct is a contiguous range of blocks.

use crate::ir::{Block, Body, Merge, Table};

const UNNUMBERED: u32 = u32::MAX;
/// Limits the initial allocation of the depth-first stack, which rarely contains every block.
const MAX_PREALLOCATED_BLOCK_COUNT: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct BlockInfo {
    index: u32,
    construct: Option<Block>,
    innermost_loop: Option<Block>,
    depth: u16,
    is_in_continue_construct: bool,
    is_reachable: bool,
}

/// Dense block numbers in program order, and the nesting of constructs.
///
/// A header comes first in its construct, a loop's continue construct last, and the merge block right after.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockIndex {
    order: Vec<Block>,
    block_infos: Table<Block, BlockInfo>,
    max_depth: u16,
}

impl BlockIndex {
    pub(super) fn new(body: &Body) -> Self {
        let unnumbered = BlockInfo {
            index: UNNUMBERED,
            construct: None,
            innermost_loop: None,
            depth: 0,
            is_in_continue_construct: false,
            is_reachable: false,
        };
        let block_capacity = body.get_block_capacity();
        let mut index = Self {
            order: Vec::with_capacity(block_capacity),
            block_infos: Table::with_value(block_capacity, unnumbered),
            max_depth: 0,
        };
        index.compute_order(body);
        index.compute_block_infos(body);
        index
    }

    /// Visiting a header's merge block first, then its continue target, puts them after its body.
    fn compute_order(&mut self, body: &Body) {
        let mut stack =
            Vec::with_capacity(body.get_block_capacity().min(MAX_PREALLOCATED_BLOCK_COUNT) * 2);
        stack.push((body.get_entry_block(), false));
        while let Some((block, is_finished)) = stack.pop() {
            if is_finished {
                self.order.push(block);
                continue;
            }
            if std::mem::replace(&mut self.block_infos[block].index, 0) != UNNUMBERED {
                continue;
            }
            stack.push((block, true));
            let mut push_unvisited = |successor: Block| {
                if self.block_infos[successor].index == UNNUMBERED {
                    stack.push((successor, false))
                }
            };
            body.get_successors(block)
                .iter()
                .for_each(|&successor| push_unvisited(successor));
            match body.get_merge(block) {
                Merge::None => {}
                Merge::Selection { merge, .. } => push_unvisited(merge),
                Merge::Loop {
                    merge,
                    continue_target,
                    ..
                } => [continue_target, merge]
                    .into_iter()
                    .for_each(push_unvisited),
            }
        }
        self.order.reverse();
    }

    fn compute_block_infos(&mut self, body: &Body) {
        let mut construct = None;
        let mut innermost_loop = None;
        let mut is_in_continue_construct = false;
        self.block_infos[body.get_entry_block()].is_reachable = true;
        for (index, &block) in self.order.iter().enumerate() {
            if let Some(header) = body
                .get_header_of_merge(block)
                .filter(|&header| self.block_infos[header].index < index as u32)
            {
                let outer = self.block_infos[header];
                construct = outer.construct;
                is_in_continue_construct = outer.is_in_continue_construct;
                innermost_loop = construct.and_then(|outer| self.block_infos[outer].innermost_loop);
            }
            is_in_continue_construct |= body
                .get_header_of_continue(block)
                .is_some_and(|header| header != block);
            if body.is_loop_header(block) {
                innermost_loop = Some(block);
            }
            let is_reachable = index == 0
                || body
                    .iter_incoming(block)
                    .any(|from| self.block_infos[from].is_reachable);
            let depth =
                construct.map_or(0, |header| self.block_infos[header].depth.saturating_add(1));
            self.max_depth = self.max_depth.max(depth);
            self.block_infos[block] = BlockInfo {
                index: index as u32,
                construct,
                innermost_loop,
                depth,
                is_in_continue_construct,
                is_reachable,
            };
            if body.get_merge(block).get_merge_block().is_some() {
                construct = Some(block);
            }
        }
    }

    /// The blocks in program order. Each comes after those that dominate it.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Whether `block` is numbered: it is neither newer than this analysis nor disconnected from
    /// the entry.
    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.block_infos
            .get(block)
            .is_some_and(|info| info.index != UNNUMBERED)
    }

    /// The block's position in [`order`](Self::order).
    #[inline]
    pub fn get_index(&self, block: Block) -> usize {
        self.block_infos[block].index as usize
    }

    /// Whether `block` is reachable from the entry. A merge block or continue target may not be.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.block_infos
            .get(block)
            .is_some_and(|info| info.is_reachable)
    }

    /// The header of the innermost construct that contains `block`. For a header, the construct
    /// that encloses its own.
    #[inline]
    pub fn get_enclosing_construct(&self, block: Block) -> Option<Block> {
        self.block_infos[block].construct
    }

    /// The header of the innermost loop that contains `block`. A loop contains its header.
    #[inline]
    pub fn get_innermost_loop(&self, block: Block) -> Option<Block> {
        self.block_infos[block].innermost_loop
    }

    /// The number of constructs that enclose `block`.
    #[inline]
    pub fn get_depth(&self, block: Block) -> u32 {
        self.block_infos[block].depth.into()
    }

    /// The maximum [`get_depth`](Self::get_depth) of any block.
    pub fn get_max_depth(&self) -> u32 {
        self.max_depth.into()
    }

    /// Whether `block` is in the continue construct of any loop of more than one block.
    #[inline]
    pub fn is_in_continue_construct(&self, block: Block) -> bool {
        self.block_infos[block].is_in_continue_construct
    }

    /// The blocks from `first` up to `end`, exclusive: a construct, for its header and merge block.
    #[inline]
    pub fn get_blocks_between(&self, first: Block, end: Block) -> &[Block] {
        self.order
            .get(self.get_index(first)..self.get_index(end))
            .unwrap_or_default()
    }

    /// Whether `block` is in [`get_blocks_between`](Self::get_blocks_between) `first` and `end`.
    #[inline]
    pub fn is_between(&self, block: Block, first: Block, end: Block) -> bool {
        self.contains(block)
            && (self.get_index(first)..self.get_index(end)).contains(&self.get_index(block))
    }
}
