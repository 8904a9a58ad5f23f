//! Edits to the CFG. Each keeps phis consistent with edges; the structured ones also keep merges
//! valid.

use super::{EditState, Editor};
use crate::edit::misuse::require;
use crate::effects::{Contract, Effects};
use crate::ir::{Block, Const, Instr, InstrData, Merge, Operand, Type, Value};
use crate::semantics::Semantics;
use shadewright_macros::edits;
use shadewright_ops::Op;
use smallvec::SmallVec;

/// The terminator of a block.
#[derive(Clone, Copy, Debug)]
pub enum Jump<'a> {
    /// Branches unconditionally.
    Branch(Block),
    /// Branches to the first block if the condition is true, else to the second.
    If(Value, Block, Block),
    /// Branches to the block of the case that equals the selector, else to the default.
    Switch {
        /// A scalar integer.
        selector: Value,
        /// The target for all other values.
        default: Block,
        /// Constants of the selector's type, each with its target.
        cases: &'a [(Const, Block)],
    },
    /// Returns from the function.
    Return(Option<Value>),
    /// Any other jump without successors, such as `Kill` or `Unreachable`, with its operands.
    Exit(Op, &'a [Operand]),
}

/// The blocks of an `if` that [`Editor::insert_if`] built.
#[derive(Clone, Copy, Debug)]
pub struct IfBlocks {
    /// Executes if the condition is true.
    pub then: Block,
    /// Executes if the condition is false.
    pub otherwise: Block,
    /// Contains the instructions that followed the cursor.
    pub merge: Block,
}

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Builds an `if` with two empty arms at the cursor, and moves the cursor into the first.
    #[effects(control_flow)]
    pub fn insert_if(&mut self, condition: impl Into<Value>) -> IfBlocks {
        let (header, merge) = self.split_for_construct();
        let [then, otherwise] = [(); 2].map(|()| self.state.add_block(Op::Branch));
        self.state.body.write_edges(then, &[merge]);
        self.state.body.write_edges(otherwise, &[merge]);
        self.state.set_jump(
            header,
            Op::BranchConditional,
            &[condition.into().into()],
            &[then, otherwise],
        );
        self.state
            .body
            .write_merge(header, Merge::new_selection(merge));
        self.set_cursor_at_end(then);
        IfBlocks {
            then,
            otherwise,
            merge,
        }
    }

    /// Splits the cursor's block into one that can be the preheader or the header of a new
    /// construct, and its merge block.
    #[effects(control_flow)]
    pub(super) fn split_for_construct(&mut self) -> (Block, Block) {
        let before = self.state.get_insertion_point(Op::Branch);
        let mut header = self.block_of(before);
        if self.is_loop_header(header) {
            header = self.split_block(before);
            if self.get_header_of_continue(header).is_some() {
                header = self.split_block(before);
            }
        }
        (header, self.split_block(before))
    }

    /// Moves `instr` and all that follows it to a new block, which the old one branches to.
    #[effects(control_flow)]
    pub fn split_block(&mut self, instr: Instr) -> Block {
        let mut first = instr;
        while self.is_prologue_instr(first) {
            first = self.get_next_instr(first).expect("a block ends in a jump");
        }
        let head = self.block_of(first);
        let tail = self.state.split_before(first);
        match self.get_merge(head) {
            Merge::Loop {
                merge,
                continue_target,
                control,
                parameters,
            } => {
                if continue_target == head {
                    self.state.body.write_merge(
                        head,
                        Merge::Loop {
                            merge,
                            continue_target: tail,
                            control,
                            parameters,
                        },
                    );
                } else if self
                    .get_distinct_successors(tail)
                    .iter()
                    .filter(|&&to| to != merge && to != continue_target)
                    .count()
                    > 1
                {
                    // Outside the loop header, this branch needs a selection merge. Both arms end
                    // in a break or a continue, so the merge block is unreachable.
                    let unreachable_merge = self.state.add_block(Op::Unreachable);
                    self.state
                        .body
                        .write_merge(tail, Merge::new_selection(unreachable_merge));
                }
            }
            selection => {
                self.state.body.write_merge(head, Merge::None);
                self.state.body.write_merge(tail, selection);
            }
        }
        tail
    }

    /// Inserts a new block on the edges from `predecessors` to `block`, with phis for the incoming
    /// values that differ.
    #[effects(control_flow)]
    pub fn split_predecessors(&mut self, block: Block, predecessors: &[Block]) -> Block {
        let mut moved: SmallVec<Block, 8> = predecessors.into();
        moved.sort_unstable();
        let state = &mut *self.state;
        let new_predecessor = state.add_block(Op::Branch);
        state.body.write_edges(new_predecessor, &[block]);
        state.for_each_phi(block, |state, phi| {
            let undef = state
                .module
                .globals
                .intern_undef(state.body.get_result_type(phi));
            let body = &mut state.body;
            let (mut moved_sources, mut remaining_sources) =
                <(SmallVec<Operand, 8>, SmallVec<Operand, 8>)>::default();
            for (from, value) in body.iter_phi_sources(phi) {
                let sources = if moved.binary_search(&from).is_ok() {
                    &mut moved_sources
                } else {
                    &mut remaining_sources
                };
                sources.extend([Operand::from(value), Operand::from(from)]);
            }
            let mut merged = moved_sources.first().copied().unwrap_or(undef.into());
            if moved_sources
                .iter()
                .step_by(2)
                .any(|&value| value != merged)
            {
                let new_phi = body.create_instr(body.get_data(phi).clone(), &moved_sources);
                body.attach_instr(
                    new_phi,
                    new_predecessor,
                    Some(body.get_first_instr(new_predecessor)),
                );
                body.journal.changed.push(new_phi);
                merged = new_phi.into();
            }
            remaining_sources.extend([merged, new_predecessor.into()]);
            body.write_operands(phi, &remaining_sources);
        });
        for from in moved {
            let mut targets = state.body.get_successors(from);
            targets
                .iter_mut()
                .filter(|target| **target == block)
                .for_each(|target| *target = new_predecessor);
            state.body.write_edges(from, &targets);
        }
        new_predecessor
    }

    /// The successor of `block`, if [`join_blocks`](Self::join_blocks) can merge the two.
    pub fn get_joinable_successor(&self, block: Block) -> Option<Block> {
        let next = self.get_single_successor(block)?;
        if self.get_op(self.get_jump(block)) != Op::Branch {
            return None;
        }
        if next == block
            || self.get_single_predecessor(next) != Some(block)
            || self.is_loop_header(next)
        {
            return None;
        }
        if self.is_loop_header(block) {
            let ends_in_branch = matches!(
                self.get_op(self.get_jump(next)),
                Op::Branch | Op::BranchConditional
            );
            // A header can be its own continue target only if it is the whole loop.
            let is_partial_continue_construct = self.get_header_of_continue(next).is_some()
                && self.iter_outgoing(next).all(|to| to != block);
            if !ends_in_branch
                || is_partial_continue_construct
                || self.get_merge(next) != Merge::None
                || self.get_header_of_merge(next).is_some()
            {
                return None;
            }
        }
        if self.get_header_of_merge(next).is_some() || self.get_header_of_continue(next).is_some() {
            let is_merge_or_continue_target = self.get_header_of_merge(block).is_some()
                || self.get_header_of_continue(block).is_some();
            let is_case = self
                .iter_incoming(block)
                .any(|from| self.get_op(self.get_jump(from)) == Op::Switch);
            // Joining moves the block's instructions past the reconvergence point. A loop's exits are
            // reached in different iterations, so only its merge block adds invocations.
            let is_loop_exit = self
                .get_header_of_merge(next)
                .is_some_and(|header| self.is_loop_header(header));
            let can_move = |instr| {
                if is_loop_exit {
                    self.can_cross_reconvergence(instr)
                } else {
                    !self.is_convergent(instr) && !self.needs_uniform_index(instr)
                }
            };
            if is_merge_or_continue_target
                || is_case
                || !self.is_loop_header(block) && !self.instrs(block).all(can_move)
            {
                return None;
            }
        }
        Some(next)
    }

    /// Appends the [joinable successor](Self::get_joinable_successor) to `block`, and returns
    /// whether there was one.
    #[effects(control_flow)]
    pub fn join_blocks(&mut self, block: Block) -> bool {
        let Some(next) = self.get_joinable_successor(block) else {
            return false;
        };
        self.state.join_with_successor(block, next);
        true
    }

    /// Adds a block that ends in `Unreachable`. Unless a jump or a merge references it, it is
    /// deleted after the pass.
    #[effects(control_flow)]
    pub fn add_block(&mut self) -> Block {
        self.state.needs_pruning = true;
        self.state.add_block(Op::Unreachable)
    }

    /// Replaces the terminator of `block`.
    ///
    /// Phis lose the sources of removed edges, and get undefs for added edges. Blocks that become
    /// unreachable are deleted after the pass. The caller must keep the control flow structured,
    /// with [`set_merge`](Self::set_merge).
    #[effects(control_flow)]
    pub fn set_jump(&mut self, block: Block, jump: Jump<'_>) {
        let (op, operands, targets): (Op, SmallVec<Operand, 4>, SmallVec<Block, 4>) = match jump {
            Jump::Branch(target) => (Op::Branch, SmallVec::new(), SmallVec::from([target])),
            Jump::If(condition, then, otherwise) => (
                Op::BranchConditional,
                SmallVec::from([condition.into()]),
                SmallVec::from([then, otherwise]),
            ),
            Jump::Switch {
                selector,
                default,
                cases,
            } => (
                Op::Switch,
                [selector.into()]
                    .into_iter()
                    .chain(cases.iter().map(|&(value, _)| value.into()))
                    .collect(),
                [default]
                    .into_iter()
                    .chain(cases.iter().map(|&(_, target)| target))
                    .collect(),
            ),
            Jump::Return(None) => (Op::Return, SmallVec::new(), SmallVec::new()),
            Jump::Return(Some(value)) => (
                Op::ReturnValue,
                SmallVec::from([value.into()]),
                SmallVec::new(),
            ),
            Jump::Exit(op, operands) => (op, operands.into(), SmallVec::new()),
        };
        self.state.set_jump(block, op, &operands, &targets);
    }

    /// Retargets the edges from `block` to `old` to `new`, as [`set_jump`](Self::set_jump) would.
    #[effects(control_flow)]
    pub fn redirect_edges(&mut self, block: Block, old: Block, new: Block) {
        let mut targets = self.get_successors(block);
        if old != new && targets.contains(&old) {
            targets
                .iter_mut()
                .filter(|target| **target == old)
                .for_each(|target| *target = new);
            self.state.set_edges(block, &targets);
        }
    }

    /// Changes all [successors](crate::ir::Body::get_successors) of `block`, as
    /// [`set_jump`](Self::set_jump) would.
    #[effects(control_flow)]
    pub fn set_targets(&mut self, block: Block, targets: &[Block]) {
        let old_targets = self.get_successors(block);
        require!(
            old_targets.len() == targets.len(),
            "`targets` must have as many entries as the jump has targets"
        );
        if *old_targets != *targets {
            self.state.set_edges(block, targets);
        }
    }

    /// Changes the construct of `header`.
    #[effects(control_flow)]
    pub fn set_merge(&mut self, header: Block, merge: Merge) {
        if self.get_merge(header) != merge {
            self.state.body.write_merge(header, merge);
            self.state.needs_pruning = true;
            self.state.record_effects(Effects::CONTROL_FLOW);
        }
    }

    /// Deletes the blocks that edits have made unreachable, immediately instead of after the pass.
    #[effects(control_flow)]
    pub fn prune_blocks(&mut self) {
        self.state.prune_blocks_if_needed();
    }
}

impl EditState {
    pub(crate) fn set_jump(
        &mut self,
        block: Block,
        op: Op,
        operands: &[Operand],
        targets: &[Block],
    ) {
        let jump = self.body.get_jump(block);
        if self.body.get_op(jump) != op || self.body.get_operands(jump) != operands {
            self.body.present_ops.insert(op);
            self.body.get_data_mut(jump).op = op;
            self.body.write_operands(jump, operands);
            self.body.journal.changed.push(jump);
            self.record_effects(Effects::CONTROL_FLOW);
        }
        if *self.body.get_successors(block) != *targets {
            self.set_edges(block, targets);
        }
    }

    fn set_edges(&mut self, block: Block, targets: &[Block]) {
        let old_targets = self.body.get_distinct_successors(block);
        self.body.write_edges(block, targets);
        let new_targets = self.body.get_distinct_successors(block);
        for &removed_successor in old_targets
            .iter()
            .filter(|target| new_targets.binary_search(target).is_err())
        {
            self.needs_pruning = true;
            self.for_each_phi(removed_successor, |state, phi| {
                state.remove_phi_source(phi, block)
            });
        }
        for &added_successor in new_targets
            .iter()
            .filter(|target| old_targets.binary_search(target).is_err())
        {
            self.for_each_phi(added_successor, |state, phi| {
                let undef = state
                    .module
                    .globals
                    .intern_undef(state.body.get_result_type(phi));
                state.body.append_operand(phi, undef.into());
                state.body.append_operand(phi, block.into());
            });
        }
        self.body.journal.changed.push(self.body.get_jump(block));
        self.record_effects(Effects::CONTROL_FLOW);
    }

    pub(super) fn for_each_phi(&mut self, block: Block, mut edit: impl FnMut(&mut Self, Instr)) {
        let mut current = self.body.get_block_data(block).first;
        while let Some(phi) = current.filter(|&instr| self.body.get_op(instr) == Op::Phi) {
            current = self.body.get_next_instr(phi);
            self.body.journal.changed.push(phi);
            edit(self, phi);
        }
    }

    fn remove_phi_source(&mut self, phi: Instr, from: Block) {
        let operands = self.body.get_operands(phi);
        let Some(position) = self.body.find_phi_source_index(phi, from) else {
            return;
        };
        let last = operands.len() - 2;
        let value = operands[last];
        let block = operands[last + 1];
        self.body.write_operand(phi, position, value);
        self.body.write_operand(phi, position + 1, block);
        self.body.truncate_operands(phi, last);
    }

    /// Moves the outgoing edges of `from` to `to`.
    fn move_edges(&mut self, from: Block, to: Block) {
        let targets = self.body.get_successors(from);
        self.body.write_edges(from, &[]);
        self.body.write_edges(to, &targets);
        for target in self.body.get_distinct_successors(to) {
            self.for_each_phi(target, |state, phi| {
                if let Some(position) = state.body.find_phi_source_index(phi, from) {
                    state.body.write_operand(phi, position + 1, to.into());
                }
            });
        }
    }

    /// Sets `block` as the parent of `first` and of every instruction after it.
    fn set_parent_block(&mut self, block: Block, first: Instr) {
        let mut current = Some(first);
        while let Some(instr) = current {
            let data = self.body.get_data_mut(instr);
            data.block = Some(block);
            current = data.next;
        }
    }

    fn split_before(&mut self, first: Instr) -> Block {
        let head = self.body.block_of(first);
        let tail = self.body.create_block();
        let branch = self.body.create_instr(
            InstrData {
                loc: self.body.get_loc(first),
                ..InstrData::new(Op::Branch, Type::VOID)
            },
            &[],
        );
        self.body.attach_instr(branch, head, Some(first));
        self.body.get_data_mut(branch).next = None;
        self.body.get_data_mut(first).prev = None;
        let last = self.body.get_block_data_mut(head).last.replace(branch);
        let data = self.body.get_block_data_mut(tail);
        data.first = Some(first);
        data.last = last;
        self.set_parent_block(tail, first);
        self.move_edges(head, tail);
        self.body.write_edges(head, &[tail]);
        self.record_effects(Effects::CONTROL_FLOW);
        tail
    }

    fn join_with_successor(&mut self, block: Block, next: Block) {
        let effects = self.effects;
        self.for_each_phi(next, |state, phi| {
            state.replace_uses(phi, state.body.get_arg(phi, 0));
            state.delete_instr(phi);
        });
        self.effects = effects;
        let branch = self.body.get_jump(block);
        let first = self.body.get_first_instr(next);
        let data = self.body.get_block_data_mut(next);
        let last = data.last.take();
        data.first = None;
        data.is_removed = true;
        self.body.get_data_mut(branch).next = Some(first);
        self.body.get_data_mut(first).prev = Some(branch);
        self.body.get_block_data_mut(block).last = last;
        self.set_parent_block(block, first);
        self.body.detach_instr(branch);
        self.move_edges(next, block);
        if self.body.get_merge(next) != Merge::None {
            let merge = self.body.get_merge(next);
            self.body.write_merge(next, Merge::None);
            self.body.write_merge(block, merge);
        }
        for header in [
            self.body.get_header_of_merge(next),
            self.body.get_header_of_continue(next),
        ]
        .into_iter()
        .flatten()
        {
            self.body.write_merge(
                header,
                self.body
                    .get_merge(header)
                    .map_blocks(|target| if target == next { block } else { target }),
            );
        }
        self.record_effects(Effects::CONTROL_FLOW);
    }
}
