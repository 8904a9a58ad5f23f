//! SPIR-V's rules for structured control flow, checked in one pass and without dominators.
//!
//! In program order, each block is assigned to its innermost construct before it is visited: a
//! header assigns its merge block, continue target and cases, and any other block inherits the
//! construct of its predecessor. An edge must then stay in its construct or be one of the permitted
//! exits.

use shadewright_ops::Op;

use super::error::{ValidationResult, WithLocation, create_error, ensure, fail};
use super::{ErrorLocation, MAX_CONTROL_DEPTH};
use crate::ir::{Block, Handle, Merge, View};

#[derive(Clone, Copy, PartialEq)]
enum ConstructKind {
    Function,
    Selection,
    Case,
    Loop,
    Continue,
}

#[derive(Clone, Copy)]
struct Construct {
    kind: ConstructKind,
    header: Block,
    depth: u16,
    /// The headers that `break` and `continue` refer to. A continue construct shadows the enclosing
    /// ones.
    innermost_loop: Option<Block>,
    innermost_switch: Option<Block>,
    within_continue: bool,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    /// The index of the innermost construct that contains the block.
    construct_index: Option<u32>,
    is_visited: bool,
    /// Whether a header or an earlier conditional branch targets the block, so that branching to it
    /// starts no new selection.
    is_targeted: bool,
    /// For a loop header, the block with the back edge.
    latch: Option<Block>,
    /// For a case, its switch and the case that it falls through to.
    switch_header: Option<Block>,
    fallthrough_target: Option<Block>,
    is_fallthrough_target: bool,
}

#[derive(Default)]
pub(super) struct StructureChecker {
    constructs: Vec<Construct>,
    blocks: Vec<BlockState>,
}

impl StructureChecker {
    pub fn check_function(&mut self, ir: View<'_>, order: &[Block]) -> ValidationResult {
        let entry = ir.get_entry_block();
        if ir.get_merge(entry) == Merge::None && ir.iter_outgoing(entry).next().is_none() {
            return Ok(());
        }
        self.blocks.clear();
        self.blocks
            .resize(ir.get_block_capacity(), BlockState::default());
        self.constructs.clear();
        self.constructs.push(Construct {
            kind: ConstructKind::Function,
            header: entry,
            depth: 0,
            innermost_loop: None,
            innermost_switch: None,
            within_continue: false,
        });
        self.get_state_mut(entry).construct_index = Some(0);
        let get_location = |block| ErrorLocation::Block(ir.get_func(), block);
        // Pruning follows only forward edges, so it removes a block whose only predecessor comes
        // later.
        if let Some(from) = order
            .iter()
            .filter(|&&to| ir.is_block_removed(to))
            .find_map(|&to| ir.iter_incoming(to).next())
        {
            return Err(create_error(format_args!(
                "a back edge targets a block that is not a loop header"
            )))
            .with_location(get_location(from));
        }
        order.iter().try_for_each(|&block| {
            self.check_block(ir, block)
                .with_location(get_location(block))
        })?;
        order.iter().try_for_each(|&block| {
            self.check_completed_construct(ir, block)
                .with_location(get_location(block))
        })
    }

    fn get_state_mut(&mut self, block: Block) -> &mut BlockState {
        &mut self.blocks[block.index()]
    }

    fn add_construct(&mut self, construct: Construct) -> u32 {
        self.constructs.push(construct);
        self.constructs.len() as u32 - 1
    }

    fn assign_block(
        &mut self,
        block: Block,
        construct_index: u32,
        description: &str,
    ) -> ValidationResult {
        let state = self.get_state_mut(block);
        ensure!(
            state.construct_index.replace(construct_index).is_none(),
            "the header's {description} is also entered from outside the construct"
        );
        state.is_targeted = true;
        Ok(())
    }

    fn check_block(&mut self, ir: View<'_>, block: Block) -> ValidationResult {
        let Some(outer) = self.get_state_mut(block).construct_index else {
            fail!("the block is entered before its header")
        };
        self.get_state_mut(block).is_visited = true;
        let jump = ir.get_op(ir.get_jump(block));
        let merge = ir.get_merge(block);
        let mut inner = self.constructs[outer as usize];
        if let Some(merge) = merge.get_merge_block() {
            self.assign_block(merge, outer, "merge block")?;
            inner = Construct {
                header: block,
                depth: inner.depth + 1,
                ..inner
            };
            ensure!(
                inner.depth <= MAX_CONTROL_DEPTH,
                "control flow nests more than {MAX_CONTROL_DEPTH} deep"
            );
        }
        let construct_index = match (merge, jump) {
            (Merge::Selection { merge, .. }, Op::Switch) => {
                return self.begin_switch(ir, inner, merge);
            }
            (_, Op::Switch) => fail!("a switch requires a selection merge block"),
            (Merge::None, _) => outer,
            (Merge::Selection { .. }, Op::BranchConditional) => self.add_construct(Construct {
                kind: ConstructKind::Selection,
                ..inner
            }),
            (
                Merge::Loop {
                    continue_target, ..
                },
                Op::Branch | Op::BranchConditional,
            ) => self.begin_loop(ir, inner, continue_target)?,
            _ => fail!("a header cannot end in {jump}"),
        };
        let mut target_count = 0;
        let mut new_target_count = 0;
        for target in ir.iter_outgoing(block) {
            target_count += 1;
            self.check_edge(ir, block, construct_index, target)?;
            if jump == Op::BranchConditional {
                new_target_count += usize::from(!std::mem::replace(
                    &mut self.get_state_mut(target).is_targeted,
                    true,
                ));
            }
        }
        ensure!(
            target_count > 0 || !inner.within_continue,
            "a continue construct cannot end in {jump}"
        );
        ensure!(
            new_target_count < 2 || matches!(merge, Merge::Selection { .. }),
            "the selection has no merge block"
        );
        Ok(())
    }

    fn begin_loop(
        &mut self,
        ir: View<'_>,
        inner: Construct,
        continue_target: Block,
    ) -> ValidationResult<u32> {
        let header = inner.header;
        ensure!(
            header != ir.get_entry_block(),
            "the entry block cannot be a loop header"
        );
        let inner = Construct {
            innermost_switch: None,
            ..inner
        };
        let continue_construct = self.add_construct(Construct {
            kind: ConstructKind::Continue,
            innermost_loop: None,
            within_continue: true,
            ..inner
        });
        if continue_target == header {
            ensure!(
                ir.iter_outgoing(header).any(|target| target == header),
                "a loop header that is its own continue target must branch to itself"
            );
            return Ok(continue_construct);
        }
        self.assign_block(continue_target, continue_construct, "continue target")?;
        Ok(self.add_construct(Construct {
            kind: ConstructKind::Loop,
            innermost_loop: Some(header),
            ..inner
        }))
    }

    fn begin_switch(&mut self, ir: View<'_>, inner: Construct, merge: Block) -> ValidationResult {
        let header = inner.header;
        for case in ir.iter_outgoing(header) {
            if case != merge
                && self.get_state_mut(case).switch_header.replace(header) != Some(header)
            {
                let construct_index = self.add_construct(Construct {
                    kind: ConstructKind::Case,
                    header: case,
                    innermost_switch: Some(header),
                    ..inner
                });
                self.assign_block(case, construct_index, "case")?;
            }
        }
        Ok(())
    }

    fn check_edge(
        &mut self,
        ir: View<'_>,
        from: Block,
        construct_index: u32,
        to: Block,
    ) -> ValidationResult {
        let construct = self.constructs[construct_index as usize];
        let Construct {
            kind,
            header,
            innermost_loop,
            innermost_switch,
            ..
        } = construct;
        let target = self.get_state_mut(to);
        if target.is_visited {
            ensure!(
                kind == ConstructKind::Continue && to == header,
                "only a continue construct can jump back, to its header"
            );
            ensure!(
                target.latch.replace(from).is_none_or(|latch| latch == from),
                "the loop has a second back edge"
            );
            return Ok(());
        }
        if *target.construct_index.get_or_insert(construct_index) == construct_index {
            ensure!(
                ir.get_header_of_merge(to).is_none(),
                "the block jumps to the merge block of a construct that does not contain it"
            );
            return Ok(());
        }
        if kind == ConstructKind::Case && target.switch_header == innermost_switch {
            let was_fallthrough_target = std::mem::replace(&mut target.is_fallthrough_target, true);
            let previous_target = self.get_state_mut(header).fallthrough_target.replace(to);
            ensure!(
                previous_target == Some(to) || previous_target.is_none() && !was_fallthrough_target,
                "a case must have at most one fallthrough target and one fallthrough source"
            );
            return Ok(());
        }
        let is_merge_block_of = |header: Option<Block>| {
            header.is_some_and(|header| ir.get_merge(header).get_merge_block() == Some(to))
        };
        let is_exit = match kind {
            ConstructKind::Continue => {
                is_merge_block_of(Some(header))
                    && ir.iter_outgoing(from).any(|other| other == header)
            }
            _ => {
                kind == ConstructKind::Selection && is_merge_block_of(Some(header))
                    || is_merge_block_of(innermost_loop)
                    || is_merge_block_of(innermost_switch)
                    || innermost_loop.is_some_and(|header| {
                        ir.get_merge(header).get_continue_target() == Some(to)
                    })
            }
        };
        ensure!(
            is_exit,
            "an edge enters or exits a construct, and is not a merge, break or continue"
        );
        Ok(())
    }

    /// The checks of `header` that require its whole construct to have been visited.
    fn check_completed_construct(&self, ir: View<'_>, header: Block) -> ValidationResult {
        match ir.get_merge(header) {
            Merge::Loop { .. } => ensure!(
                self.blocks[header.index()].latch.is_some(),
                "the loop has no back edge"
            ),
            Merge::Selection { .. } if ir.get_op(ir.get_jump(header)) == Op::Switch => {
                self.check_case_order(ir, header)?
            }
            _ => {}
        }
        Ok(())
    }

    /// A case must immediately precede the case that it falls through to, directly or through the
    /// default.
    fn check_case_order(&self, ir: View<'_>, header: Block) -> ValidationResult {
        let get_case_state = |block: Block| {
            Some(&self.blocks[block.index()]).filter(|state| state.switch_header == Some(header))
        };
        let get_fallthrough_target = |case: Block| get_case_state(case)?.fallthrough_target;
        let targets = ir.get_successors(header);
        let default = targets[0];
        let cases = &targets[1..];
        let is_default_separate = !cases.contains(&default);
        let mut distinct_cases = cases
            .chunk_by(|left, right| left == right)
            .map(|run| run[0])
            .peekable();
        while let Some(case) = distinct_cases.next() {
            let next = get_fallthrough_target(case).and_then(|to| {
                if to == default && is_default_separate {
                    get_fallthrough_target(to)
                } else {
                    Some(to)
                }
            });
            ensure!(
                next.is_none() || next == distinct_cases.peek().copied(),
                "a case falls through to one that is not next"
            );
        }
        Ok(())
    }
}
