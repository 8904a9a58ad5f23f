//! The nodes of a template that one variant keeps.

use super::segments::{BlockNode, Node, NodeKind, SegmentIndex};
use crate::ir::{Block, Globals, Handle, Inspect, Instr, Merge, Module, Table, Value, View};
use crate::semantics::{Semantics, evaluate_operation};
use shadewright_ops::{ConstantValue, Op};
use smallvec::SmallVec;

/// How many instructions are evaluated for one condition, which keeps a variant's time linear.
const MAX_EVALUATED_INSTR_COUNT: u32 = 32;
/// A phi with more sources is not evaluated, for the same reason.
const MAX_PHI_SOURCE_COUNT: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Presence {
    #[default]
    Deleted,
    /// A block that never runs, but whose label a live block names.
    Placeholder,
    Live,
}

/// How a conditional jump with a constant condition is written.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum JumpRewrite {
    /// Code in the construct may break out of it, so the jump stays, and its other target may be a placeholder.
    #[default]
    None,
    /// The jump goes to the merge block, so the construct is removed.
    Branch,
    /// A switch keeps only the taken case, as its default.
    DefaultOnlySwitch,
}

#[derive(Clone, Copy, Default)]
pub struct NodeState {
    pub presence: Presence,
    /// The only successor that a block's conditional jump takes.
    pub taken_target: Option<Node>,
    pub jump_rewrite: JumpRewrite,
}

pub struct Liveness {
    pub states: Table<Node, NodeState>,
    /// Live constants and functions whose references are not marked yet.
    pending: Vec<Node>,
}

impl Liveness {
    /// `frozen` has the declarations of `module`, with values for its specialization constants.
    pub fn compute(index: &SegmentIndex, module: &Module, frozen: &Globals) -> Self {
        let mut liveness = Self {
            states: Table::with_value(index.nodes.len(), NodeState::default()),
            pending: vec![Node::ROOT],
        };
        liveness.states[Node::ROOT].presence = Presence::Live;
        while let Some(node) = liveness.pending.pop() {
            liveness.mark_references(index, node);
            if let NodeKind::Function(func) = index.get_node(node).kind
                && !module.get_body(func).is_import()
            {
                let block_nodes = &index.block_nodes[func];
                let ir = View::new(frozen, module.get_body(func));
                liveness.mark_blocks(index, Function { ir, block_nodes });
            }
        }
        liveness
    }

    fn mark_references(&mut self, index: &SegmentIndex, node: Node) {
        for &used in index.get_references(node) {
            if std::mem::replace(&mut self.states[used].presence, Presence::Live) != Presence::Live
            {
                self.pending.push(used);
            }
        }
    }

    fn mark_block(&mut self, node: Node, presence: Presence) {
        self.states[node].presence = self.states[node].presence.max(presence);
    }

    /// Visits the blocks in program order, in which every edge but a back edge leads forward.
    fn mark_blocks(&mut self, index: &SegmentIndex, function: Function<'_>) {
        let mut node = function.block_nodes[function.ir.get_entry_block()];
        self.mark_block(node, Presence::Live);
        while let Some(block_node) = index.get_block_node(node) {
            if self.states[node].presence == Presence::Live {
                self.mark_references(index, node);
                self.mark_successors(function, node, block_node);
            }
            node = Node::from_index(node.index() + 1);
        }
    }

    fn mark_successors(&mut self, function: Function<'_>, node: Node, block_node: &BlockNode) {
        let Function { ir, block_nodes } = function;
        let block = block_node.block;
        let merge = ir.get_merge(block);
        let mut construct_presence = Presence::Placeholder;
        let mut successor_presence = Presence::Live;
        if block_node.is_in_continue_construct {
            construct_presence = Presence::Live;
        } else if let Some(taken) = self.find_taken_target(function, block) {
            let jump_rewrite = match merge {
                Merge::Selection { merge, .. } if merge == taken => JumpRewrite::Branch,
                _ if ir.get_op(ir.get_jump(block)) == Op::Switch => JumpRewrite::DefaultOnlySwitch,
                _ => JumpRewrite::None,
            };
            successor_presence = match jump_rewrite {
                JumpRewrite::None => Presence::Placeholder,
                _ => Presence::Deleted,
            };
            self.states[node].taken_target = Some(block_nodes[taken]);
            self.states[node].jump_rewrite = jump_rewrite;
            self.mark_block(block_nodes[taken], Presence::Live);
        }
        for successor in ir.iter_outgoing(block) {
            self.mark_block(block_nodes[successor], successor_presence);
        }
        let construct_blocks = [merge.get_merge_block(), merge.get_continue_target()];
        for construct_block in construct_blocks.into_iter().flatten() {
            self.mark_block(block_nodes[construct_block], construct_presence);
        }
    }

    fn find_taken_target(&self, function: Function<'_>, block: Block) -> Option<Block> {
        let ir = function.ir;
        let jump = ir.get_jump(block);
        if !matches!(ir.get_op(jump), Op::BranchConditional | Op::Switch) {
            return None;
        }
        let mut evaluator = Evaluator {
            function,
            states: &self.states,
            remaining_instr_count: MAX_EVALUATED_INSTR_COUNT,
        };
        let bits = evaluator.evaluate_scalar(ir.get_arg(jump, 0))?;
        Some(ir.get_jump_target(block, bits))
    }
}

#[derive(Clone, Copy)]
struct Function<'a> {
    ir: View<'a>,
    block_nodes: &'a Table<Block, Node>,
}

/// Computes a condition from frozen constants, without changing the function.
struct Evaluator<'a> {
    function: Function<'a>,
    states: &'a Table<Node, NodeState>,
    remaining_instr_count: u32,
}

impl Evaluator<'_> {
    fn evaluate_scalar(&mut self, value: Value) -> Option<u64> {
        match *self.evaluate_value(value)?.get_bits() {
            [bits] => Some(bits),
            _ => None,
        }
    }

    fn evaluate_value(&mut self, value: Value) -> Option<ConstantValue> {
        let ir = self.function.ir;
        let Some(instr) = value.as_instr() else {
            return ir.globals.get_constant_value(value.as_constant()?);
        };
        self.remaining_instr_count = self.remaining_instr_count.checked_sub(1)?;
        let op = ir.get_op(instr);
        let args: SmallVec<ConstantValue, 4> = match op {
            Op::Phi => return self.evaluate_value(self.find_only_source(instr)?),
            Op::Select => {
                let is_true = self.evaluate_scalar(ir.get_arg(instr, 0))? != 0;
                return self.evaluate_value(ir.get_arg(instr, if is_true { 1 } else { 2 }));
            }
            Op::LogicalAnd | Op::LogicalOr => {
                let args = [0, 1].map(|position| self.evaluate_value(ir.get_arg(instr, position)));
                let absorbing_bits = [u64::from(op == Op::LogicalOr)];
                let mut known_args = args.iter().flatten();
                if let Some(&arg) = known_args.find(|arg| arg.get_bits() == absorbing_bits) {
                    return Some(arg);
                }
                args.into_iter().collect::<Option<_>>()?
            }
            // A decoration such as a rounding mode changes what the operation computes.
            _ if !op.can_evaluate() || ir.globals.has_decorations(ir.get_annotations(instr)) => {
                return None;
            }
            _ => ir
                .iter_args(instr)
                .map(|arg| self.evaluate_value(arg))
                .collect::<Option<_>>()?,
        };
        evaluate_operation(op, ir.get_shape(instr)?, &args, ir.get_float_mode(instr))
            .map(|result| result.value)
    }

    /// The source of `phi`, if the variant takes only one edge into its block. Back edges are not known yet.
    fn find_only_source(&self, phi: Instr) -> Option<Value> {
        let Function { ir, block_nodes } = self.function;
        let block = ir.block_of(phi);
        if ir.is_loop_header(block) || ir.get_operands(phi).len() > 2 * MAX_PHI_SOURCE_COUNT {
            return None;
        }
        let mut sources = ir.iter_phi_sources(phi).filter(|&(predecessor, _)| {
            let state = self.states[block_nodes[predecessor]];
            state.presence == Presence::Live
                && state
                    .taken_target
                    .is_none_or(|target| target == block_nodes[block])
        });
        let (_, value) = sources.next()?;
        sources.next().is_none().then_some(value)
    }
}
