//! The control-flow graph and its structured merge information.

use super::{AnnotationList, Block, Body, Handle, Instr};
use petgraph::Direction;
use petgraph::stable_graph::{EdgeReference, NodeIndex, StableDiGraph};
use petgraph::visit::{EdgeFiltered, EdgeRef, FilterEdge, IntoEdgeReferences, NodeIndexable};
use shadewright_ops::{LoopControl, SelectionControl};
use smallvec::SmallVec;

/// A function's graph. An edge's weight is its slot in the jump: true before false, default before the cases.
///
/// Removed blocks stay as nodes without edges, so that their handles are not reused.
pub type Cfg<'a> = EdgeFiltered<&'a Graph, IsLive>;

pub(super) type Graph = StableDiGraph<BlockData, u32>;

/// The weight of a removed edge. petgraph removes an edge by a linear search of the edges into its
/// target, so an edge into a block with a high in-degree is only marked. All marked edges are
/// removed together after the pass.
const DEAD_EDGE: u32 = u32::MAX;
/// The maximum number of edges that this search visits, so that removing an edge takes constant
/// time.
const MAX_EDGE_SEARCH_COUNT: usize = 32;

/// An edge filter that excludes removed edges.
#[derive(Clone, Copy, Debug)]
pub struct IsLive;

impl FilterEdge<EdgeReference<'_, u32>> for IsLive {
    #[inline]
    fn include_edge(&self, edge: EdgeReference<'_, u32>) -> bool {
        *edge.weight() != DEAD_EDGE
    }
}

/// The construct that a block is the header of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Merge {
    /// The block is not a header.
    #[default]
    None,
    /// An `if` or a `switch`.
    Selection {
        /// The merge block, where the branches reconverge.
        merge: Block,
        /// Flattening hints.
        control: SelectionControl,
    },
    /// A loop.
    Loop {
        /// The target of `break`.
        merge: Block,
        /// The target of `continue`.
        continue_target: Block,
        /// Unrolling hints.
        control: LoopControl,
        /// One `LoopMerge` annotation with the parameters of `control`, if it has any.
        parameters: AnnotationList,
    },
}

impl Merge {
    /// A selection without selection controls.
    pub fn new_selection(merge: Block) -> Self {
        Self::Selection {
            merge,
            control: SelectionControl(0),
        }
    }

    /// A loop without loop controls.
    pub fn new_loop(merge: Block, continue_target: Block) -> Self {
        Self::Loop {
            merge,
            continue_target,
            control: LoopControl(0),
            parameters: AnnotationList::NONE,
        }
    }

    /// The block after the construct.
    #[inline]
    pub fn get_merge_block(self) -> Option<Block> {
        match self {
            Self::None => None,
            Self::Selection { merge, .. } | Self::Loop { merge, .. } => Some(merge),
        }
    }

    /// A loop's continue target.
    #[inline]
    pub fn get_continue_target(self) -> Option<Block> {
        if let Self::Loop {
            continue_target, ..
        } = self
        {
            Some(continue_target)
        } else {
            None
        }
    }

    /// The same construct with `map` applied to its merge block and continue target.
    pub fn map_blocks(mut self, mut map: impl FnMut(Block) -> Block) -> Self {
        match &mut self {
            Self::None => {}
            Self::Selection { merge, .. } => *merge = map(*merge),
            Self::Loop {
                merge,
                continue_target,
                ..
            } => (*merge, *continue_target) = (map(*merge), map(*continue_target)),
        }
        self
    }
}

/// A node of the [`Cfg`].
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub(crate) first: Option<Instr>,
    pub(crate) last: Option<Instr>,
    pub(crate) merge: Merge,
    pub(crate) merge_of: Option<Block>,
    pub(crate) continue_of: Option<Block>,
    pub(crate) annotations: AnnotationList,
    pub(crate) is_removed: bool,
}

impl Block {
    /// The block's node in [`Body::cfg`].
    #[inline]
    pub fn to_node(self) -> NodeIndex {
        NodeIndex::new(self.index())
    }
}

impl From<NodeIndex> for Block {
    #[inline]
    fn from(node: NodeIndex) -> Self {
        Self::from_index(node.index())
    }
}

impl Body {
    /// The graph. petgraph's algorithms take a reference to it.
    pub fn cfg(&self) -> Cfg<'_> {
        EdgeFiltered(&self.cfg, IsLive)
    }

    #[inline]
    pub(crate) fn iter_edges(
        &self,
        block: Block,
        direction: Direction,
    ) -> impl Iterator<Item = EdgeReference<'_, u32>> + Clone {
        self.cfg
            .edges_directed(block.to_node(), direction)
            .filter(|&edge| IsLive.include_edge(edge))
    }

    #[inline]
    pub(crate) fn get_block_data(&self, block: Block) -> &BlockData {
        &self.cfg[block.to_node()]
    }

    #[inline]
    pub(crate) fn get_block_data_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.cfg[block.to_node()]
    }

    /// The block where the function starts.
    #[inline]
    pub fn get_entry_block(&self) -> Block {
        Block::from_index(0)
    }

    /// The size of a [`Table`](super::Table) keyed by blocks.
    #[inline]
    pub fn get_block_capacity(&self) -> usize {
        self.cfg.node_bound()
    }

    /// Every block, in creation order. [`block_index`](Self::block_index) has program order.
    pub fn iter_all_blocks(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        (0..self.get_block_capacity())
            .map(Block::from_index)
            .filter(|&block| !self.is_block_removed(block))
    }

    /// Whether the block was deleted.
    #[inline]
    pub fn is_block_removed(&self, block: Block) -> bool {
        self.get_block_data(block).is_removed
    }

    /// The block's name.
    pub fn get_block_annotations(&self, block: Block) -> AnnotationList {
        self.get_block_data(block).annotations
    }

    /// The block's first instruction.
    #[inline]
    #[track_caller]
    pub fn get_first_instr(&self, block: Block) -> Instr {
        self.get_block_data(block)
            .first
            .expect("the block was removed")
    }

    /// The jump that ends the block.
    #[inline]
    #[track_caller]
    pub fn get_jump(&self, block: Block) -> Instr {
        self.get_block_data(block)
            .last
            .expect("the block was removed")
    }

    /// The construct that `block` is the header of.
    #[inline]
    pub fn get_merge(&self, block: Block) -> Merge {
        self.get_block_data(block).merge
    }

    /// The header whose merge block is `block`.
    #[inline]
    pub fn get_header_of_merge(&self, block: Block) -> Option<Block> {
        self.get_block_data(block).merge_of
    }

    /// The loop header whose continue target is `block`.
    #[inline]
    pub fn get_header_of_continue(&self, block: Block) -> Option<Block> {
        self.get_block_data(block).continue_of
    }

    /// Whether `block` is a loop header.
    #[inline]
    pub fn is_loop_header(&self, block: Block) -> bool {
        matches!(self.get_merge(block), Merge::Loop { .. })
    }

    /// The targets of the block's jump, by slot. A block can appear more than once.
    #[inline]
    pub fn get_successors(&self, block: Block) -> SmallVec<Block, 4> {
        let mut targets = [block; 4];
        let mut count = 0;
        for edge in self.iter_edges(block, Direction::Outgoing) {
            let Some(slot) = targets.get_mut(*edge.weight() as usize) else {
                return self.collect_switch_successors(block);
            };
            *slot = edge.target().into();
            count += 1;
        }
        let mut targets = SmallVec::from(targets);
        targets.truncate(count);
        targets
    }

    #[cold]
    fn collect_switch_successors(&self, block: Block) -> SmallVec<Block, 4> {
        let mut targets: SmallVec<_, _> =
            std::iter::repeat_n(block, self.iter_outgoing(block).count()).collect();
        self.iter_edges(block, Direction::Outgoing)
            .for_each(|edge| targets[*edge.weight() as usize] = edge.target().into());
        targets
    }

    /// The source of each edge into the block, in unspecified order and with duplicates.
    #[inline]
    pub fn iter_incoming(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        self.iter_edges(block, Direction::Incoming)
            .map(|edge| edge.source().into())
    }

    /// The target of each edge out of the block, in unspecified order and with duplicates.
    #[inline]
    pub fn iter_outgoing(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        self.iter_edges(block, Direction::Outgoing)
            .map(|edge| edge.target().into())
    }

    /// The distinct predecessors of `block`, in creation order.
    #[inline]
    pub fn get_predecessors(&self, block: Block) -> SmallVec<Block, 4> {
        collect_distinct(self.iter_incoming(block))
    }

    /// The predecessor of `block`, if it has exactly one.
    #[inline]
    pub fn get_single_predecessor(&self, block: Block) -> Option<Block> {
        get_single_block(self.iter_incoming(block))
    }

    /// The successor of `block`, if it has exactly one.
    #[inline]
    pub fn get_single_successor(&self, block: Block) -> Option<Block> {
        get_single_block(self.iter_outgoing(block))
    }

    pub(crate) fn get_distinct_successors(&self, block: Block) -> SmallVec<Block, 4> {
        collect_distinct(self.iter_outgoing(block))
    }

    /// Adds a block without instructions.
    #[inline]
    pub(crate) fn create_block(&mut self) -> Block {
        self.cfg.add_node(BlockData::default()).into()
    }

    /// Replaces the edges out of a block. Phis are left as they are.
    pub(crate) fn write_edges(&mut self, block: Block, targets: &[Block]) {
        let mut old_edges = self.cfg.neighbors(block.to_node()).detach();
        let mut has_high_in_degree = false;
        while let Some((edge, target)) = old_edges.next(&self.cfg) {
            has_high_in_degree |= self
                .cfg
                .edges_directed(target, Direction::Incoming)
                .take(MAX_EDGE_SEARCH_COUNT)
                .all(|candidate| candidate.id() != edge);
            if has_high_in_degree {
                self.cfg[edge] = DEAD_EDGE;
                self.has_dead_edges = true;
            } else {
                self.cfg.remove_edge(edge);
            }
        }
        for (slot, target) in targets.iter().enumerate() {
            self.cfg
                .add_edge(block.to_node(), target.to_node(), slot as u32);
        }
    }

    #[cold]
    pub(crate) fn remove_dead_edges(&mut self) {
        let live = self
            .cfg
            .edge_references()
            .filter(|&edge| IsLive.include_edge(edge));
        let live: Vec<_> = live
            .map(|edge| (edge.source(), edge.target(), *edge.weight()))
            .collect();
        self.cfg.clear_edges();
        self.cfg.extend_with_edges(live);
        self.has_dead_edges = false;
    }

    /// Sets the construct of `header`, and the back references from its merge block and continue
    /// target.
    pub(crate) fn write_merge(&mut self, header: Block, merge: Merge) {
        let old = std::mem::replace(&mut self.get_block_data_mut(header).merge, merge);
        if let Some(block) = old.get_merge_block() {
            self.get_block_data_mut(block)
                .merge_of
                .take_if(|existing_header| *existing_header == header);
        }
        if let Some(block) = old.get_continue_target() {
            self.get_block_data_mut(block)
                .continue_of
                .take_if(|existing_header| *existing_header == header);
        }
        if let Some(block) = merge.get_merge_block() {
            self.get_block_data_mut(block).merge_of = Some(header);
        }
        if let Some(block) = merge.get_continue_target() {
            self.get_block_data_mut(block).continue_of = Some(header);
        }
    }
}

#[inline]
fn collect_distinct(blocks: impl Iterator<Item = Block>) -> SmallVec<Block, 4> {
    let mut blocks: SmallVec<Block, 4> = blocks.collect();
    if blocks.len() > 1 {
        blocks.sort_unstable();
        blocks.dedup();
    }
    blocks
}

#[inline]
fn get_single_block(mut blocks: impl Iterator<Item = Block>) -> Option<Block> {
    blocks
        .next()
        .filter(|&first| blocks.all(|other| other == first))
}
