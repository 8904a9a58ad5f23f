//! Which values and branches can differ between the invocations of a subgroup.
//!
//! Every value is initially uniform, and divergence propagates from its sources: along uses, from a
//! branch to the phis where its paths join, and out of a loop that invocations exit in different
//! iterations. Invocations are assumed to reconverge at merge blocks and continue targets. No
//! result depends on stored values, so removing a store keeps the analysis valid.

use super::BlockIndex;
use crate::ir::{Block, Inspect, Instr, Merge, Modes, Table, Value, View};
use crate::semantics::Semantics;
use shadewright_ops::{BuiltIn, Decoration, GroupOperation, Kind, Op, Scope};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct InstrState {
    is_divergent: bool,
    is_invariant: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct BlockState {
    /// For a merge block or continue target: invocations can reach it by different paths, or in
    /// different iterations.
    is_join: bool,
    is_divergent: bool,
}

/// Which values, blocks and loop exits can vary across the active invocations of a subgroup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    instrs: Table<Instr, InstrState>,
    blocks: Table<Block, BlockState>,
}

impl Divergence {
    pub(super) fn new(ir: View<'_>) -> Self {
        let divergence = Self {
            instrs: Table::with_value(ir.get_instr_capacity(), InstrState::default()),
            blocks: Table::with_value(ir.get_block_capacity(), BlockState::default()),
        };
        let mut propagator = Propagator {
            ir,
            index: ir.body.block_index(),
            divergence,
            value_worklist: Vec::new(),
            join_worklist: BinaryHeap::new(),
            escaping_defs: Vec::new(),
        };
        propagator.mark_sources();
        propagator.propagate();
        propagator.mark_blocks();
        propagator.divergence
    }

    /// Whether the invocations that compute `value` together can get different results. For a jump,
    /// whether they can take different edges. A value that is uniform inside a loop can still
    /// differ after a divergent exit.
    #[inline]
    pub fn is_divergent(&self, value: impl Into<Value>) -> bool {
        value
            .into()
            .as_instr()
            .is_some_and(|instr| self.instrs[instr].is_divergent)
    }

    /// Whether, due to this function's branches, only some of its invocations may execute `block`.
    #[inline]
    pub fn is_block_divergent(&self, block: Block) -> bool {
        self.blocks[block].is_divergent
    }

    /// Whether invocations can reach a merge block or continue target by different paths. For a loop's merge block,
    /// that is a divergent exit.
    #[inline]
    pub fn is_divergent_join(&self, block: Block) -> bool {
        self.blocks[block].is_join
    }

    /// Whether `instr` is in a loop, and is invariant in the innermost one.
    #[inline]
    pub fn is_loop_invariant(&self, instr: Instr) -> bool {
        self.instrs[instr].is_invariant
    }

    /// Whether the result is still correct for every block and instruction in the function.
    pub(super) fn is_consistent_with(&self, ir: View<'_>) -> bool {
        let recomputed = Self::new(ir);
        self.blocks == recomputed.blocks
            && ir
                .iter_all_instrs()
                .all(|instr| self.instrs.get(instr) == recomputed.instrs.get(instr))
    }
}

/// How an instruction's divergence follows from that of its operands.
#[derive(PartialEq)]
enum DivergenceRule {
    Never,
    IfAnyOperand,
    Always,
}

fn get_divergence_rule(ir: View<'_>, instr: Instr) -> DivergenceRule {
    use Op::*;
    let has_subgroup_scope = || ir.get_bits(ir.get_arg(instr, 0)) == Some(Scope::Subgroup.0.into());
    let is_reduction = || ir.get_operands(instr)[1].as_literal() == Some(GroupOperation::Reduce.0);
    match ir.get_op(instr) {
        SubgroupBallotKHR
        | SubgroupFirstInvocationKHR
        | SubgroupAllKHR
        | SubgroupAnyKHR
        | SubgroupAllEqualKHR => DivergenceRule::Never,
        GroupNonUniformAll
        | GroupNonUniformAny
        | GroupNonUniformAllEqual
        | GroupNonUniformBallot
        | GroupNonUniformBroadcast
        | GroupNonUniformBroadcastFirst
            if has_subgroup_scope() =>
        {
            DivergenceRule::Never
        }
        // The subgroup arithmetic, from addition to logical xor.
        op if (GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&op)
            && has_subgroup_scope()
            && is_reduction() =>
        {
            DivergenceRule::Never
        }
        GroupNonUniformBallotBitCount if is_reduction() => DivergenceRule::IfAnyOperand,
        GroupNonUniformBallotBitExtract
        | GroupNonUniformBallotFindLSB
        | GroupNonUniformBallotFindMSB => DivergenceRule::IfAnyOperand,
        Load if is_subgroup_uniform_memory(ir, ir.get_arg(instr, 0)) && !ir.is_volatile(instr) => {
            DivergenceRule::IfAnyOperand
        }
        LoadInput => DivergenceRule::Always,
        op if op.is_pure() && op.get_kind() != Kind::Tex || op.get_kind() == Kind::Jump => {
            DivergenceRule::IfAnyOperand
        }
        op if op.get_kind() == Kind::Tex && ir.is_deterministic(instr) => {
            DivergenceRule::IfAnyOperand
        }
        _ => DivergenceRule::Always,
    }
}

/// Whether all invocations of a subgroup load the same value from the same address.
fn is_subgroup_uniform_memory(ir: View<'_>, pointer: Value) -> bool {
    let descriptors = Modes::UNIFORM | Modes::UBO | Modes::SSBO | Modes::PUSH_CONSTANT;
    if (descriptors | Modes::GLOBAL | Modes::SHARED).contains(ir.get_modes(pointer)) {
        return true;
    }
    let built_in = ir.get_root_variable(pointer).and_then(|var| {
        ir.globals
            .get_decoration_word(var, None, Decoration::BuiltIn)
    });
    built_in.map(BuiltIn).is_some_and(|built_in| {
        matches!(
            built_in,
            BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::LaunchSizeKHR
        ) || matches!(
            built_in,
            BuiltIn::SubgroupId | BuiltIn::NumSubgroups | BuiltIn::SubgroupSize
        )
    })
}

struct Propagator<'a> {
    ir: View<'a>,
    index: &'a BlockIndex,
    divergence: Divergence,
    /// Divergent instructions that have not been propagated to their users yet.
    value_worklist: Vec<Instr>,
    /// Ordered by block index, so that inner constructs come first and outer ones can skip them.
    join_worklist: BinaryHeap<Reverse<usize>>,
    /// The instructions that are used outside their innermost loops, in program order.
    escaping_defs: Vec<Instr>,
}

impl Propagator<'_> {
    fn mark_sources(&mut self) {
        let ir = self.ir;
        let index = self.index;
        for &block in index.order() {
            let innermost_loop = index.get_innermost_loop(block);
            for instr in ir.instrs(block) {
                if get_divergence_rule(ir, instr) == DivergenceRule::Always {
                    self.mark_divergent(instr);
                }
                let Some(header) = innermost_loop else {
                    continue;
                };
                let is_invariant_operand = |def: Instr| {
                    let defining_block = ir.block_of(def);
                    index.get_index(defining_block) < index.get_index(header)
                        && ir.as_register(def.into()).is_none()
                        || index.get_innermost_loop(defining_block) == innermost_loop
                            && self.divergence.is_loop_invariant(def)
                };

                let is_invariant = ir.is_repeatable(instr)
                    && ir
                        .iter_args(instr)
                        .filter_map(Value::as_instr)
                        .all(is_invariant_operand);
                self.divergence.instrs[instr].is_invariant = is_invariant;
                let end = ir.get_merge(header).get_merge_block().unwrap_or(header);
                if ir
                    .iter_users(instr)
                    .any(|user| !index.is_between(ir.block_of(user), header, end))
                {
                    self.escaping_defs.push(instr);
                }
            }
        }
    }

    fn propagate(&mut self) {
        let ir = self.ir;
        loop {
            if let Some(value) = self.value_worklist.pop() {
                ir.iter_users(value)
                    .for_each(|user| self.propagate_to_user(user));
                if matches!(ir.get_op(value), Op::BranchConditional | Op::Switch) {
                    self.propagate_branch(ir.block_of(value));
                }
            } else if let Some(Reverse(position)) = self.join_worklist.pop() {
                self.propagate_join(self.index.order()[position]);
            } else {
                return;
            }
        }
    }

    fn mark_divergent(&mut self, instr: Instr) {
        if !std::mem::replace(&mut self.divergence.instrs[instr].is_divergent, true) {
            self.value_worklist.push(instr);
        }
    }

    /// Records that an operand of `user` is divergent.
    fn propagate_to_user(&mut self, user: Instr) {
        if !self.divergence.is_divergent(user)
            && get_divergence_rule(self.ir, user) != DivergenceRule::Never
        {
            self.mark_divergent(user);
        }
    }

    fn mark_phis(&mut self, block: Block) {
        let ir = self.ir;
        for phi in ir.iter_phis(block) {
            if ir.iter_args(phi).any(|source| source != ir.get_arg(phi, 0)) {
                self.mark_divergent(phi);
            }
        }
    }

    /// Records that only some invocations take an edge to `target`.
    fn mark_divergent_join(&mut self, target: Block) {
        let ends_construct = self
            .ir
            .get_header_of_merge(target)
            .or(self.ir.get_header_of_continue(target))
            .is_some();
        if ends_construct && !std::mem::replace(&mut self.divergence.blocks[target].is_join, true) {
            self.join_worklist
                .push(Reverse(self.index.get_index(target)));
        }
    }

    fn propagate_branch(&mut self, block: Block) {
        let ir = self.ir;
        let index = self.index;
        if let Merge::Selection { merge, .. } = ir.get_merge(block) {
            return self.mark_divergent_join(merge);
        }
        for target in ir
            .iter_outgoing(block)
            .filter(|&target| index.get_index(target) > index.get_index(block))
        {
            let is_exit = ir.get_header_of_merge(target).is_some()
                || ir
                    .get_header_of_continue(target)
                    .is_some_and(|header| header != target);
            let has_other_predecessors = || {
                ir.iter_incoming(target)
                    .any(|from| from != block && index.get_index(from) < index.get_index(target))
            };
            if is_exit {
                self.mark_divergent_join(target);
            } else if let Some(header) = index.get_enclosing_construct(target)
                && has_other_predecessors()
            {
                // The edge is a fall-through to the next switch case.
                ir.get_merge(header)
                    .get_merge_block()
                    .into_iter()
                    .for_each(|merge| self.mark_divergent_join(merge));
            }
        }
    }

    fn propagate_join(&mut self, join: Block) {
        let ir = self.ir;
        let index = self.index;
        let Some(header) = ir
            .get_header_of_merge(join)
            .or(ir.get_header_of_continue(join))
        else {
            return;
        };
        self.mark_phis(join);
        if ir
            .get_merge(header)
            .get_continue_target()
            .is_some_and(|target| target != join)
        {
            return self.propagate_loop_exit(header, join);
        }
        // Control flow is divergent from `header` to `join`, so only some invocations take an edge
        // that leaves that range.
        let mut position = index.get_index(header);
        while position < index.get_index(join) {
            let block = index.order()[position];
            // No edge leaves a loop beyond its merge block, and an inner join covers its construct.
            let is_covered = |&end: &Block| {
                block != header
                    && (ir.is_loop_header(block) || self.divergence.is_divergent_join(end))
            };
            position = ir
                .get_merge(block)
                .get_merge_block()
                .filter(is_covered)
                .map_or(position + 1, |end| index.get_index(end));
            if index.get_enclosing_construct(block) == Some(header)
                && ir.get_header_of_merge(block).is_none()
                && !self.has_single_forward_predecessor(block)
            {
                self.mark_phis(block);
            }
            ir.iter_outgoing(block)
                .filter(|&to| index.get_index(to) > index.get_index(join))
                .for_each(|to| self.mark_divergent_join(to));
        }
    }

    fn has_single_forward_predecessor(&self, block: Block) -> bool {
        let mut predecessors = self
            .ir
            .iter_incoming(block)
            .filter(|&from| self.index.get_index(from) < self.index.get_index(block));
        predecessors
            .next()
            .is_none_or(|first| predecessors.all(|other| other == first))
    }

    /// After the loop, each invocation has the values of its own last iteration.
    fn propagate_loop_exit(&mut self, header: Block, merge: Block) {
        let ir = self.ir;
        let index = self.index;
        let find_first_escaping = |block| {
            self.escaping_defs
                .partition_point(|&def| index.get_index(ir.block_of(def)) < index.get_index(block))
        };
        for position in find_first_escaping(header)..find_first_escaping(merge) {
            let def = self.escaping_defs[position];
            if index.get_innermost_loop(ir.block_of(def)) != Some(header)
                || !self.divergence.is_loop_invariant(def)
            {
                let outside_users = ir
                    .iter_users(def)
                    .filter(|&user| !index.is_between(ir.block_of(user), header, merge));
                outside_users.for_each(|user| self.propagate_to_user(user));
            }
        }
    }

    fn mark_blocks(&mut self) {
        let ir = self.ir;
        let index = self.index;
        // Blocks before this index are in a construct with divergent control flow.
        let mut divergent_end = 0;
        // From this index on, some invocations may have exited the function.
        let mut partial_exit_start = usize::MAX;
        for (position, &block) in index.order().iter().enumerate() {
            let merge = ir.get_merge(block);
            let exit_blocks = merge
                .get_continue_target()
                .into_iter()
                .chain(merge.get_merge_block());
            let reconvergence_index = exit_blocks
                .filter(|&end| self.divergence.is_divergent_join(end))
                .map(|end| index.get_index(end))
                .max();
            let has_divergent_exit = ir.is_loop_header(block)
                && merge
                    .get_merge_block()
                    .is_some_and(|merge_block| self.divergence.is_divergent_join(merge_block));
            self.divergence.blocks[block].is_divergent =
                position < divergent_end || has_divergent_exit;
            if position < divergent_end
                && ir.iter_outgoing(block).next().is_none()
                && index.is_reachable(block)
            {
                let get_parent_loop = |&header: &Block| {
                    index.get_innermost_loop(index.get_enclosing_construct(header)?)
                };
                let outermost =
                    std::iter::successors(index.get_innermost_loop(block), get_parent_loop).last();
                partial_exit_start = partial_exit_start
                    .min(outermost.map_or(position, |header| index.get_index(header)));
            }
            divergent_end = divergent_end.max(reconvergence_index.unwrap_or(0));
        }
        for &block in index.order().iter().skip(partial_exit_start) {
            self.divergence.blocks[block].is_divergent = true;
        }
    }
}
