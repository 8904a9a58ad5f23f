use crate::prelude::*;

use crate::transform::fold::evaluate_instr;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The phis of a loop header that is visited more than this many times become overdefined, which
/// keeps the pass linear.
const MAX_HEADER_VISITS: u8 = 6;

/// Finds the values that are constant on the executable edges, and the edges that those constants
/// leave executable (sparse conditional constant propagation). `fold_branches` then folds those
/// branches.
#[function_pass(matches(BranchConditional, Switch, Phi), function_local)]
pub fn propagate_constants(
    b: &mut Editor,
    index: &BlockIndex,
    /// Run even if no branch has a constant condition yet, for loop-carried constants.
    #[option(default = true)]
    loops: bool,
) {
    // Except in these two cases, folding one instruction at a time finds the same constants.
    if !index.order().iter().any(|&block| {
        has_constant_condition(b.as_view(), block)
            || loops && may_carry_constant(b.as_view(), block)
    }) {
        return;
    }
    let mut state = Propagation {
        lattice_values: Table::with_value(b.get_instr_capacity(), LatticeValue::Unreached),
        blocks: Table::with_value(b.get_block_capacity(), BlockState::default()),
        queue: BinaryHeap::from([Reverse(0)]),
        constants: Vec::new(),
    };
    while let Some(Reverse(position)) = state.queue.pop() {
        visit_block(b, index.order()[position], index, &mut state);
    }
    for &instr in &state.constants {
        if let LatticeValue::Constant(constant) = state.lattice_values[instr] {
            b.replace_instr(instr, constant);
        }
    }
}

fn is_known_constant(ir: View<'_>, value: Value) -> bool {
    value
        .as_constant()
        .is_some_and(|constant| !ir.globals.is_specializable(constant))
}

fn has_constant_condition(ir: View<'_>, block: Block) -> bool {
    let can_fold = |def| {
        ir.get_op(def).can_evaluate() && ir.iter_args(def).all(|arg| is_known_constant(ir, arg))
    };
    let condition = ir.iter_args(ir.get_jump(block)).next();
    condition.is_some_and(|condition| {
        is_known_constant(ir, condition) || condition.as_instr().is_some_and(can_fold)
    }) && ir.iter_outgoing(block).nth(1).is_some()
}

/// Whether a loop starts with a constant that only some paths change.
fn may_carry_constant(ir: View<'_>, block: Block) -> bool {
    let is_phi_or_select = |value| matches!(ir.get_def_op(value), Op::Phi | Op::Select);
    ir.is_loop_header(block)
        && ir.iter_phis(block).any(|phi| {
            ir.iter_args(phi).any(|arg| is_known_constant(ir, arg))
                && ir.iter_args(phi).any(is_phi_or_select)
        })
}

#[derive(Clone, Copy, PartialEq)]
enum LatticeValue {
    Unreached,
    Constant(Const),
    Overdefined,
}

impl LatticeValue {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreached, lattice_value) | (lattice_value, Self::Unreached) => lattice_value,
            _ if self == other => self,
            _ => Self::Overdefined,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ExecutableEdges {
    #[default]
    None,
    Only(Block),
    All,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    executable_edges: ExecutableEdges,
    visit_count: u8,
    is_queued: bool,
}

struct Propagation {
    lattice_values: Table<Instr, LatticeValue>,
    blocks: Table<Block, BlockState>,
    /// Positions in program order, so that a block is visited after its forward predecessors.
    queue: BinaryHeap<Reverse<usize>>,
    /// The instructions that were constant in some iteration.
    constants: Vec<Instr>,
}

impl Propagation {
    fn get_lattice_value(&self, ir: View<'_>, value: Value) -> LatticeValue {
        match value.as_constant() {
            Some(constant) if ir.is_undef(value) || ir.globals.is_specializable(constant) => {
                LatticeValue::Overdefined
            }
            Some(constant) => LatticeValue::Constant(constant),
            None => value
                .as_instr()
                .map_or(LatticeValue::Overdefined, |def| self.lattice_values[def]),
        }
    }

    fn enqueue(&mut self, block: Block, index: &BlockIndex) {
        if !std::mem::replace(&mut self.blocks[block].is_queued, true) {
            self.queue.push(Reverse(index.get_index(block)));
        }
    }

    fn evaluate_phi(&self, ir: View<'_>, phi: Instr, block: Block) -> LatticeValue {
        if ir.is_loop_header(block) && self.blocks[block].visit_count > MAX_HEADER_VISITS {
            return LatticeValue::Overdefined;
        }
        let incoming = ir.iter_phi_sources(phi).filter(|&(from, _)| {
            [ExecutableEdges::All, ExecutableEdges::Only(block)]
                .contains(&self.blocks[from].executable_edges)
        });
        incoming.fold(LatticeValue::Unreached, |lattice_value, (_, value)| {
            lattice_value.meet(self.get_lattice_value(ir, value))
        })
    }

    fn visit_jump(&mut self, ir: View<'_>, block: Block, index: &BlockIndex) {
        let selector = if ir.iter_outgoing(block).next().is_some() {
            ir.iter_args(ir.get_jump(block)).next()
        } else {
            None
        };
        let executable_edges = match selector.map(|selector| self.get_lattice_value(ir, selector)) {
            Some(LatticeValue::Constant(constant))
                if let Some(bits) = ir.globals.get_bits(constant) =>
            {
                ExecutableEdges::Only(ir.get_jump_target(block, bits))
            }
            _ => ExecutableEdges::All,
        };
        match executable_edges {
            _ if std::mem::replace(&mut self.blocks[block].executable_edges, executable_edges)
                == executable_edges => {}
            ExecutableEdges::Only(target) => self.enqueue(target, index),
            _ => ir
                .iter_outgoing(block)
                .for_each(|target| self.enqueue(target, index)),
        }
    }
}

#[helper]
fn visit_block(b: &mut Editor, block: Block, index: &BlockIndex, state: &mut Propagation) {
    state.blocks[block].is_queued = false;
    state.blocks[block].visit_count = state.blocks[block].visit_count.saturating_add(1);
    let mut instr = b.get_first_instr(block);
    while let Some(next) = b.get_next_instr(instr) {
        let old = state.lattice_values[instr];
        let result = match b.get_op(instr) {
            _ if old == LatticeValue::Overdefined => old,
            Op::Phi => state.evaluate_phi(b.as_view(), instr, block),
            op if op.get_kind() == Kind::Alu => evaluate_lattice_value(b, instr, state),
            _ => LatticeValue::Overdefined,
        };
        state.lattice_values[instr] = old.meet(result);
        match old {
            _ if state.lattice_values[instr] == old => {}
            LatticeValue::Unreached => state
                .constants
                .extend((result != LatticeValue::Overdefined).then_some(instr)),
            _ => {
                for user in b.iter_users(instr) {
                    let user_block = b.block_of(user);
                    if state.blocks[user_block].visit_count > 0
                        && (user_block != block || b.get_op(user) == Op::Phi)
                    {
                        state.enqueue(user_block, index);
                    }
                }
            }
        }
        instr = next;
    }
    state.visit_jump(b.as_view(), block, index);
}

#[helper]
fn evaluate_lattice_value(b: &mut Editor, instr: Instr, state: &Propagation) -> LatticeValue {
    let ir = b.as_view();
    let get_constant = |value| {
        if let LatticeValue::Constant(constant) = state.get_lattice_value(ir, value) {
            Some(constant)
        } else {
            None
        }
    };
    let get_splat_bits = |value| ir.globals.get_splat_bits(get_constant(value)?);
    let result = match instr {
        Select(condition, then, otherwise) => {
            let [then, otherwise] =
                [then, otherwise].map(|value| state.get_lattice_value(ir, value));
            return get_splat_bits(condition).map_or(then.meet(otherwise), |bits| {
                if bits == 0 { otherwise } else { then }
            });
        }
        LogicalAnd(absorbing, _) if get_splat_bits(absorbing) == Some(0) => get_constant(absorbing),
        LogicalOr(absorbing, _) if get_splat_bits(absorbing) == Some(1) => get_constant(absorbing),
        CompositeExtract(composite, index) => {
            get_constant(composite).and_then(|composite| b.get_constituent(composite, index))
        }
        _ => ir
            .iter_args(instr)
            .map(get_constant)
            .collect::<Option<SmallVec<Const, 4>>>()
            .and_then(|args| evaluate_instr(b, instr, &args)),
    };
    result.map_or(LatticeValue::Overdefined, |constant| {
        state.get_lattice_value(b.as_view(), constant.into())
    })
}
