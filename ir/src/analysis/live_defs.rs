//! Liveness of SSA values, computed per query: live sets for every block can take quadratic space.

use crate::ir::{Block, Body, Instr, Table};
use shadewright_ops::Op;

/// A value that is used outside the block that defines it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct GlobalValue {
    def: Instr,
    defining_block: Block,
    /// The range of its uses in [`LiveDefs::use_sites`].
    use_sites: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum UseSite {
    /// An instruction of the block uses the value.
    InBlock(Block),
    /// A phi has the value as its source from this predecessor.
    AtEnd(Block),
}

/// Which values are live into and out of each block.
///
/// A phi's operand is live out of its predecessor, and not for that reason live into the phi's
/// block. Constants and undefs are never live. The cache stores only uses and edges; a query walks
/// backwards from the uses of one value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveDefs {
    /// Sorted by definition.
    global_values: Vec<GlobalValue>,
    use_sites: Vec<UseSite>,
    /// Every edge as its target and source, sorted.
    edges: Vec<(Block, Block)>,
    block_capacity: usize,
}

/// The blocks in which one value is live. [`LiveDefs::compute_range`] computes it for many queries.
#[derive(Clone, Debug, Default)]
pub struct LiveRange {
    live_in: Table<Block, bool>,
    live_out: Table<Block, bool>,
}

impl LiveRange {
    /// Whether the value is live at the start of the block.
    #[inline]
    pub fn is_live_in(&self, block: Block) -> bool {
        self.live_in.get_or_default(block)
    }

    /// Whether the value is live at the end of the block.
    #[inline]
    pub fn is_live_out(&self, block: Block) -> bool {
        self.live_out.get_or_default(block)
    }
}

impl LiveDefs {
    pub(super) fn new(body: &Body) -> Self {
        let mut global_values = Vec::new();
        let mut use_sites = Vec::new();
        for def in body
            .iter_all_instrs()
            .filter(|&def| body.as_register(def.into()).is_none())
        {
            let defining_block = body.block_of(def);
            let start = use_sites.len();
            use_sites.extend(body.iter_uses(def).filter_map(|operand_use| {
                match body.get_op(operand_use.user) {
                    Op::Phi => body.get_operands(operand_use.user)[operand_use.position + 1]
                        .as_block()
                        .map(UseSite::AtEnd),
                    _ => Some(body.block_of(operand_use.user))
                        .filter(|&block| block != defining_block)
                        .map(UseSite::InBlock),
                }
            }));
            if use_sites.len() > start {
                use_sites[start..].sort_unstable();
                global_values.push(GlobalValue {
                    def,
                    defining_block,
                    use_sites: start..use_sites.len(),
                });
            }
        }
        let mut edges: Vec<_> = body
            .iter_all_blocks()
            .flat_map(|to| body.iter_incoming(to).map(move |from| (to, from)))
            .collect();
        edges.sort_unstable();
        Self {
            global_values,
            use_sites,
            edges,
            block_capacity: body.get_block_capacity(),
        }
    }

    fn find_global_value(&self, def: Instr) -> Option<&GlobalValue> {
        Some(
            &self.global_values[self
                .global_values
                .binary_search_by_key(&def, |value| value.def)
                .ok()?],
        )
    }

    fn iter_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let edges = &self.edges[self.edges.partition_point(|&(to, _)| to < block)..];
        edges
            .iter()
            .take_while(move |&&(to, _)| to == block)
            .map(|&(_, from)| from)
    }

    /// Whether `def` is live out of its defining block. This needs no traversal.
    pub fn is_live_out_of_defining_block(&self, def: Instr) -> bool {
        self.find_global_value(def).is_some()
    }

    /// Every block where the value is live.
    pub fn compute_range(&self, def: Instr) -> LiveRange {
        let Some(GlobalValue {
            defining_block,
            use_sites,
            ..
        }) = self.find_global_value(def)
        else {
            return LiveRange::default();
        };
        let empty_set = Table::with_value(self.block_capacity, false);
        let mut range = LiveRange {
            live_in: empty_set.clone(),
            live_out: empty_set,
        };
        let use_sites = &self.use_sites[use_sites.clone()];
        let use_blocks = use_sites
            .iter()
            .map(|&(UseSite::InBlock(block) | UseSite::AtEnd(block))| block);
        for &use_site in use_sites {
            if let UseSite::AtEnd(block) = use_site {
                range.live_out[block] = true;
            }
        }
        let get_predecessors = |block| self.iter_predecessors(block);
        LivenessWalker::default().visit_live_edges(
            *defining_block,
            use_blocks,
            get_predecessors,
            |from, to| {
                range.live_out[from] = true;
                range.live_in[to] = true;
                true
            },
        );
        range
    }

    /// Whether the value is live at the start of the block.
    pub fn is_live_in(&self, def: Instr, block: Block) -> bool {
        self.compute_range(def).is_live_in(block)
    }

    /// Whether the value is live at the end of the block.
    pub fn is_live_out(&self, def: Instr, block: Block) -> bool {
        self.compute_range(def).is_live_out(block)
    }

    /// The values that are live at the start of `block`, in creation order. This walks the range of
    /// every value.
    pub fn iter_live_in(&self, block: Block) -> impl Iterator<Item = Instr> {
        self.global_values
            .iter()
            .map(|value| value.def)
            .filter(move |&def| self.is_live_in(def, block))
    }

    /// The values that are live at the end of `block`, in creation order. This walks the range of
    /// every value.
    pub fn iter_live_out(&self, block: Block) -> impl Iterator<Item = Instr> {
        self.global_values
            .iter()
            .map(|value| value.def)
            .filter(move |&def| self.is_live_out(def, block))
    }
}

/// Computes live ranges one value at a time, in time proportional to each range.
#[derive(Clone, Debug, Default)]
pub struct LivenessWalker {
    /// The last query for which each block was live-in.
    visited_by: Table<Block, u32>,
    query_count: u32,
    worklist: Vec<Block>,
}

impl LivenessWalker {
    /// Calls `visit` with the source and the target of each edge across which a value is live,
    /// until it returns false. Returns false if `visit` did, and true otherwise.
    ///
    /// The use block of a phi's operand is the predecessor that it comes from.
    pub fn visit_live_edges<Predecessors: Iterator<Item = Block>>(
        &mut self,
        defining_block: Block,
        use_blocks: impl IntoIterator<Item = Block>,
        get_predecessors: impl Fn(Block) -> Predecessors,
        mut visit: impl FnMut(Block, Block) -> bool,
    ) -> bool {
        self.query_count += 1;
        self.worklist.clear();
        self.worklist.extend(use_blocks);
        while let Some(block) = self.worklist.pop() {
            let last_query = std::mem::replace(self.visited_by.entry(block), self.query_count);
            if block == defining_block || last_query == self.query_count {
                continue;
            }
            for predecessor in get_predecessors(block) {
                if !visit(predecessor, block) {
                    return false;
                }
                self.worklist.push(predecessor);
            }
        }
        true
    }
}
