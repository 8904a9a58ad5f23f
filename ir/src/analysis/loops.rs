//! The loop nest, with each loop's exits, induction variables, trip count and cost.

use super::BlockIndex;
use super::trip_count::{self, TripCount};
use crate::ir::{Block, Instr, Merge, Table, Value, View};
use shadewright_ops::{Kind, LoopControl, Op, Props};

/// A phi of a loop header with the same update in every iteration: `update = phi <op> step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Induction {
    /// The value in the current iteration.
    pub phi: Instr,
    /// The value in the first iteration.
    pub initial: Value,
    /// The next iteration's value: an addition, subtraction, multiplication, division or shift.
    pub update: Instr,
    /// The other operand of `update`, which is defined outside the loop.
    pub step: Value,
}

/// An edge after which a loop cannot iterate again. Its target is the merge block, or another block
/// that cannot reach the back edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    /// The exiting block.
    pub from: Block,
    /// The target of the edge.
    pub to: Block,
    /// How many times the back edge is taken before this exit, if no other exit is taken first.
    pub trip_count: TripCount,
}

/// One structured loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The first block.
    pub header: Block,
    /// The target of `break`.
    pub merge: Block,
    /// The target of `continue`.
    pub continue_target: Block,
    /// The block with the back edge.
    pub latch: Block,
    /// The header of the enclosing loop.
    pub parent: Option<Block>,
    /// The number of enclosing loops.
    pub depth: u32,
    /// The loop control mask, such as `Unroll` or `DontUnroll`.
    pub loop_control: LoopControl,
    /// The exits, in program order, excluding those of inner loops.
    pub exits: Vec<Exit>,
    /// The induction variables.
    pub inductions: Vec<Induction>,
    /// How many times the back edge is taken. The header executes once more than that.
    pub trip_count: TripCount,
    /// The instruction count, including inner loops and excluding phis and jumps.
    pub cost: u32,
    /// Whether it contains another loop.
    pub has_inner_loop: bool,
    /// Whether it or an inner loop contains a function exit, such as a return or a discard.
    pub can_exit_function: bool,
}

/// The loops of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopAnalysis {
    loops: Vec<Loop>,
    /// The position of each block's innermost loop.
    innermost: Table<Block, Option<u32>>,
}

impl LoopAnalysis {
    pub(super) fn new(ir: View<'_>) -> Self {
        let index = ir.body.block_index();
        let mut analysis = Self {
            loops: Vec::new(),
            innermost: Table::default(),
        };
        for &block in index.order() {
            analysis.add_block(ir, index, block);
        }
        if !analysis.loops.is_empty() {
            analysis.find_exits(ir, index);
            analysis.compute_totals(ir);
        }
        analysis
    }

    /// Every loop in program order, so outer ones first.
    pub fn get_loops(&self) -> &[Loop] {
        &self.loops
    }

    /// The innermost loop that contains `block`. A loop contains its header.
    pub fn get_innermost_loop(&self, block: Block) -> Option<&Loop> {
        self.innermost
            .get_or_default(block)
            .map(|position| &self.loops[position as usize])
    }

    fn get_innermost_loop_mut(&mut self, block: Block) -> Option<&mut Loop> {
        self.innermost
            .get_or_default(block)
            .map(|position| &mut self.loops[position as usize])
    }

    fn add_block(&mut self, ir: View<'_>, index: &BlockIndex, block: Block) {
        let Some(header) = index.get_innermost_loop(block) else {
            return;
        };
        if let Merge::Loop {
            merge,
            continue_target,
            control,
            ..
        } = ir.get_merge(block)
        {
            let parent = index
                .get_enclosing_construct(block)
                .and_then(|outer| index.get_innermost_loop(outer));
            let latch = ir
                .iter_incoming(block)
                .max_by_key(|&from| index.get_index(from))
                .unwrap_or(block);
            let is_outside = |value: Value| {
                value
                    .as_instr()
                    .is_none_or(|def| !index.is_between(ir.block_of(def), block, merge))
            };
            *self.innermost.entry(block) = Some(self.loops.len() as u32);
            self.loops.push(Loop {
                header,
                merge,
                continue_target,
                latch,
                parent,
                depth: parent
                    .and_then(|parent| self.get_innermost_loop(parent))
                    .map_or(0, |parent| parent.depth + 1),
                loop_control: control,
                exits: Vec::new(),
                inductions: ir
                    .iter_phis(block)
                    .filter_map(|phi| match_induction(ir, phi, latch, is_outside))
                    .collect(),
                trip_count: TripCount::Unknown,
                cost: 0,
                has_inner_loop: false,
                can_exit_function: false,
            });
        }
        *self.innermost.entry(block) = self.innermost.get_or_default(header);
        if let Some(innermost_loop) = self.get_innermost_loop_mut(block) {
            let has_cost =
                |instr: &Instr| !matches!(ir.get_op(*instr).get_kind(), Kind::Phi | Kind::Jump);
            innermost_loop.cost += ir.instrs(block).filter(has_cost).count() as u32;
            innermost_loop.can_exit_function |= ir.iter_outgoing(block).next().is_none()
                && ir.get_op(ir.get_jump(block)) != Op::Unreachable;
        }
    }

    /// Visits blocks in reverse order, so that each successor's `reaches_latch` is already known.
    fn find_exits(&mut self, ir: View<'_>, index: &BlockIndex) {
        let mut reaches_latch = Table::with_value(ir.get_block_capacity(), false);
        // For a loop header, the merge block of the last loop in the sequence of adjacent loops
        // that it starts.
        let mut sequence_ends =
            Table::<Block, Option<Block>>::with_value(ir.get_block_capacity(), None);
        for &block in index
            .order()
            .iter()
            .rev()
            .filter(|&&block| index.is_reachable(block))
        {
            let Some(innermost_loop) = self.get_innermost_loop_mut(block) else {
                continue;
            };
            let header = innermost_loop.header;
            let merge = innermost_loop.merge;
            if block == header {
                sequence_ends[block] = sequence_ends[merge].or(Some(merge));
            }
            // An inner loop is treated as one edge, from its header to its merge block.
            let can_reach_latch = |to: Block| {
                let to = if to == header || to == merge {
                    to
                } else {
                    sequence_ends[to].unwrap_or(to)
                };
                to == header || to != merge && reaches_latch[to]
            };
            let can_iterate = ir.iter_outgoing(block).any(can_reach_latch);
            if can_iterate {
                let exit_targets = ir
                    .get_distinct_successors(block)
                    .into_iter()
                    .filter(|&to| !can_reach_latch(to));
                innermost_loop.exits.extend(exit_targets.map(|to| Exit {
                    from: block,
                    to,
                    trip_count: TripCount::Unknown,
                }));
            }
            reaches_latch[block] = can_iterate;
        }
    }

    /// Computes trip counts, and adds each loop's totals to its parent's. Inner loops come first.
    fn compute_totals(&mut self, ir: View<'_>) {
        let mut has_inner_function_exit = vec![false; self.loops.len()];
        for position in (0..self.loops.len()).rev() {
            let loop_info = &mut self.loops[position];
            loop_info.exits.reverse();
            trip_count::compute_trip_counts(ir, loop_info, has_inner_function_exit[position]);
            let cost = loop_info.cost;
            let can_exit_function = loop_info.can_exit_function;
            if let Some(parent) = loop_info
                .parent
                .and_then(|parent| self.innermost.get_or_default(parent))
            {
                has_inner_function_exit[parent as usize] |= can_exit_function;
                let parent = &mut self.loops[parent as usize];
                parent.cost += cost;
                parent.has_inner_loop = true;
                parent.can_exit_function |= can_exit_function;
            }
        }
    }
}

fn match_induction(
    ir: View<'_>,
    phi: Instr,
    latch: Block,
    is_outside: impl Fn(Value) -> bool,
) -> Option<Induction> {
    use Op::*;
    let mut initial_values = ir
        .iter_phi_sources(phi)
        .filter(|&(predecessor, _)| predecessor != latch)
        .map(|(_, value)| value);
    let initial = initial_values
        .next()
        .filter(|&first| initial_values.all(|other| other == first))?;
    let update = ir.get_phi_source(phi, latch)?.as_instr()?;
    let op = ir.get_op(update);
    let is_arithmetic = matches!(
        op,
        IAdd | ISub | IMul | UDiv | SDiv | FAdd | FSub | FMul | FDiv
    );
    if !is_arithmetic
        && !matches!(
            op,
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic
        )
    {
        return None;
    }
    let step = match (ir.get_arg(update, 0), ir.get_arg(update, 1)) {
        (first, step) if first == phi => step,
        (step, second) if second == phi && op.get_props().contains(Props::COMMUTATIVE) => step,
        _ => return None,
    };
    is_outside(step).then_some(Induction {
        phi,
        initial,
        update,
        step,
    })
}
