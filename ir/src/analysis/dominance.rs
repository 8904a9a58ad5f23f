//! The dominator tree, numbered so that queries take constant time.

use super::compute_immediate_dominators;
use crate::ir::{Block, Body, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Node {
    parent: Option<Block>,
    /// An ancestor at a distance of `2^k - 1`, as in a skew-binary list, so that a search for an
    /// ancestor takes logarithmic time.
    skip: Option<Block>,
    /// The position in preorder; the subtree is the next `size` positions.
    start: u32,
    size: u32,
    depth: u32,
}

/// The dominator tree.
///
/// An unreachable merge block or continue target is a child of its header, and dominates no
/// reachable block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dominance {
    nodes: Table<Block, Node>,
    preorder: Vec<Block>,
}

impl Dominance {
    pub(super) fn new(body: &Body) -> Self {
        let index = body.block_index();
        let order = index.order();
        let mut nodes =
            Table::<Block, Node>::with_value(body.get_block_capacity(), Node::default());
        if order.len() > 1 {
            compute_immediate_dominators(
                &body.cfg(),
                body.get_entry_block().to_node(),
                |node, dominator| {
                    nodes[Block::from(node)].parent = Some(dominator.into());
                },
            );
        }
        for &block in order.iter().rev() {
            if nodes[block].parent.is_none() && block != body.get_entry_block() {
                let header = body
                    .get_header_of_merge(block)
                    .or(body.get_header_of_continue(block));
                nodes[block].parent = header
                    .or(index.get_enclosing_construct(block))
                    .or(Some(body.get_entry_block()));
            }
            nodes[block].size += 1;
            if let Some(parent) = nodes[block].parent {
                nodes[parent].size += nodes[block].size;
            }
        }
        // Program order has parents first, so each child takes the next free positions below its parent.
        let mut next_free = Table::<Block, u32>::with_value(body.get_block_capacity(), 0);
        let mut preorder = vec![body.get_entry_block(); order.len()];
        for &block in order {
            if let Some(parent) = nodes[block].parent {
                nodes[block].start = next_free[parent];
                nodes[block].depth = nodes[parent].depth + 1;
                nodes[block].skip = Some(select_skip_target(&nodes, parent));
                next_free[parent] += nodes[block].size;
            }
            next_free[block] = nodes[block].start + 1;
            if let Some(slot) = preorder.get_mut(nodes[block].start as usize) {
                *slot = block;
            }
        }
        Self { nodes, preorder }
    }

    /// The immediate dominator of `block`, or `None` for the entry block.
    #[inline]
    pub fn get_parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// The number of blocks that strictly dominate `block`.
    #[inline]
    pub fn get_depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let outer = &self.nodes[dominator];
        let inner = &self.nodes[block];
        inner.start.wrapping_sub(outer.start) < outer.size
    }

    /// Every block, each directly followed by those it dominates. Siblings are in program order.
    #[inline]
    pub fn get_preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The index of `block` in [`get_preorder`](Self::get_preorder).
    #[inline]
    pub fn get_preorder_index(&self, block: Block) -> usize {
        self.nodes[block].start as usize
    }

    /// The block and those that it dominates, in preorder.
    #[inline]
    pub fn get_subtree(&self, block: Block) -> &[Block] {
        &self.preorder[self.get_preorder_index(block)..][..self.nodes[block].size as usize]
    }

    /// The blocks that `block` immediately dominates, in program order.
    pub fn iter_children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let mut remaining = self.get_subtree(block).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            remaining
                .first()
                .copied()
                .inspect(|&child| remaining = &remaining[self.nodes[child].size as usize..])
        })
    }

    /// The deepest block that dominates both `first` and `second`.
    pub fn find_common_dominator(&self, mut first: Block, second: Block) -> Block {
        while let Some(parent) = self.get_parent(first)
            && !self.dominates(first, second)
        {
            first = match self.nodes[first].skip {
                Some(skip) if !self.dominates(skip, second) => skip,
                _ => parent,
            };
        }
        first
    }
}

/// The `skip` of a child of `parent`.
#[inline]
fn select_skip_target(nodes: &Table<Block, Node>, parent: Block) -> Block {
    if let Some(middle) = nodes[parent].skip
        && let Some(top) = nodes[middle].skip
        && nodes[parent].depth - nodes[middle].depth == nodes[middle].depth - nodes[top].depth
    {
        return top;
    }
    parent
}
