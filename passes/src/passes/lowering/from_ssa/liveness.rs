//! Live ranges as segments of points in program order. An instruction reads at one point and writes
//! at the next.

use crate::prelude::*;
use std::ops::Range;

/// A value that is live across more edges than this is not coalesced, which keeps the pass linear.
const MAX_LIVE_EDGE_COUNT: usize = 256;

/// Segments of points, each with the value stored there. Segments with the same value may overlap
/// in one register.
pub type LiveRange = Vec<(Range<u32>, Option<Value>)>;

pub struct Liveness<'a> {
    ir: View<'a>,
    /// The point at which each instruction reads. For a phi, it is the read point of the parallel
    /// copy after the phis.
    read_points: Table<Instr, u32>,
    blocks: Table<Block, Range<u32>>,
    walker: LivenessWalker,
}

impl<'a> Liveness<'a> {
    pub fn new(ir: View<'a>) -> Self {
        let mut read_points = Table::with_value(ir.get_instr_capacity(), 0);
        let mut blocks = Table::with_value(ir.get_block_capacity(), 0..0);
        let mut point = 0;
        for &block in ir.block_index().order() {
            let start = point;
            for instr in ir.instrs(block) {
                point += match ir.get_op(instr) {
                    Op::Phi => 0,
                    op if op.get_kind() == Kind::Jump => 4,
                    _ => 2,
                };
                read_points[instr] = point;
            }
            point += 2;
            blocks[block] = start..point;
        }
        Self {
            ir,
            read_points,
            blocks,
            walker: LivenessWalker::default(),
        }
    }

    /// Returns the point at which the parallel copy before the jump of `block` reads.
    fn get_outgoing_copy_point(&self, block: Block) -> u32 {
        self.read_points[self.ir.get_jump(block)] - 2
    }

    /// Returns the live range of the web of `phi`: from the copies that write it to the one that
    /// reads it.
    pub fn compute_web_range(&self, phi: Instr) -> LiveRange {
        let sources = self
            .ir
            .iter_phi_sources(phi)
            .filter(|source| !self.ir.is_undef(source.1));
        let get_stored_value =
            |value| Some(value).filter(|&value| self.ir.as_register(value).is_none());
        let written = sources.map(|(from, value)| {
            (
                self.get_outgoing_copy_point(from) + 1..self.blocks[from].end,
                get_stored_value(value),
            )
        });
        written
            .chain([(self.read_points[phi]..self.read_points[phi] + 1, None)])
            .collect()
    }

    /// Returns the live range of `def`, or `None` if it is too long or `def` is used by a
    /// `RegisterElement`, which reads it at each of its own uses.
    pub fn compute_value_range(&mut self, def: Instr) -> Option<LiveRange> {
        let ir = self.ir;
        let def_block = self.ir.block_of(def);
        let def_point = self.read_points[def] + 1;
        let get_use_point = |Use { user, position }| match ir.get_op(user) {
            Op::RegisterElement => None,
            Op::Phi => ir.get_operands(user)[position + 1]
                .as_block()
                .map(|from| (from, self.get_outgoing_copy_point(from) + 1)),
            _ => Some((ir.block_of(user), self.read_points[user] + 1)),
        };
        let mut use_points: Vec<(Block, u32)> = ir
            .iter_uses(def)
            .map(get_use_point)
            .chain([Some((def_block, def_point + 1))])
            .collect::<Option<_>>()?;
        let use_blocks: Vec<Block> = use_points.iter().map(|&(block, _)| block).collect();
        let max_point_count = use_points.len() + MAX_LIVE_EDGE_COUNT;
        let get_predecessors = |block| ir.body.iter_incoming(block);
        let is_within_limit =
            self.walker
                .visit_live_edges(def_block, use_blocks, get_predecessors, |from, _| {
                    use_points.push((from, self.blocks[from].end));
                    use_points.len() <= max_point_count
                });
        if !is_within_limit {
            return None;
        }
        let get_start = |block| {
            if block == def_block {
                def_point
            } else {
                self.blocks[block].start
            }
        };
        let mut live_range: Vec<Range<u32>> = use_points
            .into_iter()
            .map(|(block, end)| get_start(block)..end)
            .collect();
        live_range.sort_unstable_by_key(|segment| (segment.start, !segment.end));
        live_range.dedup_by_key(|segment| segment.start);
        Some(
            live_range
                .into_iter()
                .map(|segment| (segment, Some(def.into())))
                .collect(),
        )
    }
}
