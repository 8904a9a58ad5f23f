use crate::deref::visit_transitive_uses;
use crate::prelude::*;

/// Deletes the code that no side effect depends on: instructions, cycles of phis, stores to local
/// variables that are never read, and whole branches and loops. A loop that may be waiting for
/// another invocation is preserved.
#[function_pass(function_local)]
pub fn dead_code(b: &mut Editor, index: Snapshot<BlockIndex>) {
    let Liveness {
        states,
        mut dead_candidates,
        is_construct_live,
        ..
    } = Liveness::compute_liveness(b.as_view(), &index);
    let mut position = 0;
    while let Some(&block) = index.order().get(position) {
        position += 1;
        if let Some(merge) = b.get_merge(block).get_merge_block()
            && !is_construct_live[block]
        {
            b.set_merge(block, Merge::None);
            b.set_jump(block, Jump::Branch(merge));
            position = index.get_index(merge);
        }
    }
    b.prune_blocks();
    dead_candidates.retain(|&instr| {
        states[instr] != State::Live && !b.is_removed(instr) && b.get_next_instr(instr).is_some()
    });
    b.remove_instrs(&dead_candidates);
}

/// The traversal is in reverse program order, so most live instructions are marked before their visit.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Unvisited,
    Visited,
    Live,
}

struct Liveness<'a> {
    ir: View<'a>,
    index: &'a BlockIndex,
    states: Table<Instr, State>,
    dead_candidates: Vec<Instr>,
    /// Indexed by header. A construct is live if it contains a live instruction, or if one depends
    /// on which exit is taken.
    is_construct_live: Table<Block, bool>,
    is_block_live: Table<Block, bool>,
    instr_worklist: Vec<Instr>,
    construct_worklist: Vec<Block>,
}

impl<'a> Liveness<'a> {
    fn compute_liveness(ir: View<'a>, index: &'a BlockIndex) -> Self {
        let blocks = Table::with_value(ir.get_block_capacity(), false);
        let mut state = Self {
            ir,
            index,
            states: Table::with_value(ir.get_instr_capacity(), State::Unvisited),
            dead_candidates: Vec::with_capacity(index.order().len() + 32),
            is_construct_live: blocks.clone(),
            is_block_live: blocks,
            instr_worklist: Vec::new(),
            construct_worklist: Vec::new(),
        };
        for &block in index.order().iter().rev() {
            let mut is_block_live = false;
            for instr in
                std::iter::successors(Some(ir.get_jump(block)), |&instr| ir.get_prev_instr(instr))
            {
                if state.states[instr] == State::Live || is_liveness_root(ir, instr) {
                    state.states[instr] = State::Live;
                    is_block_live = true;
                    state.mark_dependencies(instr);
                } else {
                    state.states[instr] = State::Visited;
                    state.dead_candidates.push(instr);
                }
            }
            // Removing a loop that has no exit would make its unreachable merge block reachable.
            let is_infinite_loop = ir.is_loop_header(block)
                && ir
                    .get_merge(block)
                    .get_merge_block()
                    .is_some_and(|merge| !index.is_reachable(merge));
            if is_block_live || is_infinite_loop && index.is_reachable(block) {
                state.mark_block_live(block);
            }
        }
        state.propagate_liveness();
        for position in 0..state.dead_candidates.len() {
            let instr = state.dead_candidates[position];
            let is_dead = |header| !state.is_construct_live[header];
            if index
                .get_innermost_loop(ir.block_of(instr))
                .is_some_and(is_dead)
                && may_be_spin_wait_read(ir, instr)
            {
                state.mark_instr_live(instr);
            }
        }
        state.propagate_liveness();
        state
    }

    fn propagate_liveness(&mut self) {
        loop {
            while let Some(instr) = self.instr_worklist.pop() {
                self.mark_block_live(self.ir.block_of(instr));
                self.mark_dependencies(instr);
            }
            let Some(header) = self.construct_worklist.pop() else {
                return;
            };
            self.mark_construct_dependencies(header);
        }
    }

    #[inline]
    fn mark_instr_live(&mut self, instr: Instr) {
        if std::mem::replace(&mut self.states[instr], State::Live) == State::Visited {
            self.instr_worklist.push(instr);
        }
    }

    #[inline]
    fn mark_block_live(&mut self, block: Block) {
        if !std::mem::replace(&mut self.is_block_live[block], true) {
            let enclosing_header = if self.ir.is_loop_header(block) {
                Some(block)
            } else {
                self.index.get_enclosing_construct(block)
            };
            enclosing_header
                .into_iter()
                .for_each(|header| self.mark_construct_live(header));
        }
    }

    fn mark_construct_live(&mut self, header: Block) {
        if !std::mem::replace(&mut self.is_construct_live[header], true) {
            self.construct_worklist.push(header);
        }
    }

    /// Marks the outgoing edges of `block` live.
    fn mark_jump_live(&mut self, block: Block) {
        self.mark_instr_live(self.ir.get_jump(block));
        if self.ir.get_merge(block) != Merge::None {
            self.mark_construct_live(block);
        }
    }

    #[inline(always)]
    fn mark_dependencies(&mut self, instr: Instr) {
        let ir = self.ir;
        ir.body
            .get_operands(instr)
            .iter()
            .filter_map(|operand| operand.as_instr())
            .for_each(|def| self.mark_instr_live(def));
        match ir.get_op(instr) {
            Op::Phi => ir
                .iter_phi_sources(instr)
                .for_each(|(from, _)| self.mark_jump_live(from)),
            Op::DerefVar if ir.get_modes(instr) == Modes::FUNCTION => {
                visit_transitive_uses(ir, instr, |Use { user, position }| {
                    if position == 0 && matches!(ir.get_op(user), Op::Store | Op::CopyMemory) {
                        self.mark_instr_live(user);
                    }
                    true
                });
            }
            _ => {}
        }
    }

    fn mark_construct_dependencies(&mut self, header: Block) {
        let body = self.ir.body;
        let merge = self.ir.get_merge(header);
        self.mark_instr_live(body.get_jump(header));
        self.index
            .get_enclosing_construct(header)
            .into_iter()
            .for_each(|outer| self.mark_construct_live(outer));
        for exit in merge
            .get_merge_block()
            .into_iter()
            .chain(merge.get_continue_target())
        {
            body.iter_incoming(exit)
                .for_each(|from| self.mark_jump_live(from));
        }
    }
}

/// Whether `read` can observe a concurrent write by another invocation. If no branch depends on it,
/// this run removes its users, and the next run removes it with its loop.
fn may_be_spin_wait_read(ir: View<'_>, read: Instr) -> bool {
    ir.is_used(read) && ir.may_observe_concurrent_writes(read)
}

/// A store to a local variable is live only if the variable is, and a branch only if its construct is.
#[inline]
fn is_liveness_root(ir: View<'_>, instr: Instr) -> bool {
    match ir.get_op(instr) {
        Op::Store | Op::CopyMemory => {
            let is_local = |var| ir.globals.get_mode(var) == Modes::FUNCTION;
            ir.get_modes(ir.get_arg(instr, 0)) != Modes::FUNCTION
                || !ir
                    .get_root_variable(ir.get_arg(instr, 0))
                    .is_some_and(is_local)
                || ir.is_volatile(instr)
        }
        Op::Branch | Op::BranchConditional | Op::Switch | Op::Unreachable => false,
        _ => ir.has_side_effects(instr),
    }
}
