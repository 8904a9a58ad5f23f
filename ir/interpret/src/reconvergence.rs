//! Lockstep execution of a subgroup under maximal reconvergence.
//!
//! A tangle is a set of invocations that execute an instruction together. A subgroup is a stack of
//! tangles, of which the top one runs. A header or a call pushes an empty tangle for each of its
//! reconvergence points, and invocations that reach such a point join that tangle. A divergent
//! branch pushes its tangles above those, so a break block runs within its iteration.

use crate::machine::{ExecutionResult, Machine};
use crate::slot::{Slot, mix_hash};
use crate::subgroup_operations::SubgroupOperation;
use crate::{AbortReason, UndefinedBehavior};
use shadewright_ir::ir::{Block, Func, Instr, Merge, Operand};
use shadewright_ops::{Op, Scope};
use smallvec::SmallVec;
use std::ops::Range;

/// The steps that a loop runs before its state is first hashed, so that short loops never are.
const MIN_STATE_CHECK_INTERVAL: u64 = 256;
/// The longest cycle of states that is detected, in iterations.
const MAX_CYCLE_LENGTH: u32 = 2;

/// A set of invocations of one subgroup.
#[derive(Clone, Copy)]
pub(crate) struct InvocationSet {
    /// The local invocation index of the first invocation of the subgroup.
    pub base_index: u32,
    /// One bit for each subgroup local invocation id.
    pub mask: u64,
    /// Whether the specification allows a device to use another set, as after some divergent
    /// switches.
    pub is_unspecified: bool,
}

impl InvocationSet {
    /// The local invocation indices, in ascending order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> + Clone {
        let mut mask = self.mask;
        std::iter::from_fn(move || {
            let id = std::num::NonZero::new(mask)?.trailing_zeros();
            mask &= mask - 1;
            Some(self.base_index + id)
        })
    }
}

/// Where invocations join a tangle.
#[derive(Clone, Copy, PartialEq)]
enum JoinPoint {
    None,
    /// A merge block or a continue target.
    Block(Block),
    /// The return from this call.
    Call(Instr),
}

struct Tangle {
    invocations: InvocationSet,
    func: Func,
    next_instr: Instr,
    join_point: JoinPoint,
    /// Present in the tangle of a loop's merge block.
    cycle_detector: Option<CycleDetector>,
}

/// Finds a loop whose state repeats. The interval between checks doubles, which bounds their cost.
struct CycleDetector {
    check_interval: u64,
    next_check_step: u64,
    state_hash: u64,
    remaining_comparisons: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SubgroupStatus {
    Ready,
    AtBarrier {
        active_count: u32,
    },
    /// It repeats a loop without effect for as long as memory has this version.
    BusyWaiting {
        memory_version: u64,
    },
    Finished,
}

pub(crate) struct Subgroup {
    pub status: SubgroupStatus,
    stack: Vec<Tangle>,
}

impl Subgroup {
    pub fn new(indices: Range<u32>, func: Func, first_instr: Instr) -> Subgroup {
        let mask = u64::MAX >> (u64::BITS - indices.len() as u32);
        let mut subgroup = Subgroup {
            status: SubgroupStatus::Ready,
            stack: Vec::new(),
        };
        subgroup.push_tangle(
            InvocationSet {
                base_index: indices.start,
                mask,
                is_unspecified: false,
            },
            func,
            first_instr,
        );
        subgroup
    }

    fn push_tangle(&mut self, invocations: InvocationSet, func: Func, next_instr: Instr) {
        self.stack.push(Tangle {
            invocations,
            func,
            next_instr,
            join_point: JoinPoint::None,
            cycle_detector: None,
        });
    }

    /// Pushes an empty tangle, which invocations of `active` join at `join_point`.
    fn push_join_point(
        &mut self,
        active: InvocationSet,
        func: Func,
        next_instr: Instr,
        join_point: JoinPoint,
    ) -> &mut Tangle {
        let invocations = InvocationSet { mask: 0, ..active };
        self.stack.push_mut(Tangle {
            invocations,
            func,
            next_instr,
            join_point,
            cycle_detector: None,
        })
    }

    /// The tangle that waits at `block` in the current call.
    fn find_block_tangle(&mut self, block: Block) -> Option<&mut Tangle> {
        let tangles = self.stack.iter_mut().rev();
        tangles
            .take_while(|tangle| !matches!(tangle.join_point, JoinPoint::Call(_)))
            .find(|tangle| tangle.join_point == JoinPoint::Block(block))
    }
}

/// The invocations that take one edge.
struct Edge {
    target: Block,
    invocations: InvocationSet,
    /// The condition or selector of the first of them.
    selector: u64,
}

impl Machine<'_> {
    /// Runs `subgroup` until it finishes or waits, and sets its status.
    pub(crate) fn run_subgroup(&mut self, subgroup: &mut Subgroup) -> ExecutionResult {
        subgroup.status = SubgroupStatus::Ready;
        let mut scratch = Vec::new();
        while subgroup.status == SubgroupStatus::Ready {
            match subgroup.stack.pop() {
                None => subgroup.status = SubgroupStatus::Finished,
                Some(tangle) if tangle.invocations.mask == 0 => {}
                Some(tangle) => {
                    self.select_function(tangle.func);
                    self.run_tangle(
                        subgroup,
                        tangle.invocations,
                        tangle.next_instr,
                        &mut scratch,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Runs `active` from `instr` up to and including the next jump, call or workgroup barrier.
    fn run_tangle(
        &mut self,
        subgroup: &mut Subgroup,
        active: InvocationSet,
        mut instr: Instr,
        scratch: &mut Vec<Slot>,
    ) -> ExecutionResult {
        while let Some(next_instr) = self.ir.get_next_instr(instr) {
            self.op = self.ir.get_op(instr);
            if self.op == Op::FunctionCall {
                subgroup.push_join_point(
                    active,
                    self.ir.get_func(),
                    next_instr,
                    JoinPoint::Call(instr),
                );
                return self.execute_call(subgroup, active, instr, scratch);
            } else if self.op == Op::ControlBarrier {
                if self.execute_barrier(active, instr)? {
                    let func = self.ir.get_func();
                    subgroup.status = SubgroupStatus::AtBarrier {
                        active_count: active.mask.count_ones(),
                    };
                    subgroup.push_tangle(active, func, next_instr);
                    return Ok(());
                }
            } else if let Some(operation) = SubgroupOperation::from_op(self.op) {
                self.execute_subgroup_operation(operation, active, instr)?;
            } else {
                for index in active.iter() {
                    self.begin_instr(index, instr)?;
                    self.execute_instr(instr, scratch)?;
                }
            }
            instr = next_instr;
        }
        self.op = self.ir.get_op(instr);
        match self.op {
            Op::Branch | Op::BranchConditional | Op::Switch => {
                self.execute_branch(subgroup, active, instr, scratch)
            }
            Op::Return | Op::ReturnValue => self.execute_return(subgroup, active, instr, scratch),
            Op::Unreachable => Err(AbortReason::Unreachable),
            _ => active.iter().try_for_each(|index| {
                self.begin_instr(index, instr)?;
                scratch.clear();
                self.execute_intrinsic(instr, scratch)
            }),
        }
    }

    /// Returns whether `active` has to wait for other subgroups.
    fn execute_barrier(&mut self, active: InvocationSet, barrier: Instr) -> ExecutionResult<bool> {
        active
            .iter()
            .try_for_each(|index| self.begin_instr(index, barrier))?;
        if self.get_operand(barrier, 0)?.slots[0].bits != u64::from(Scope::Subgroup.0) {
            return Ok(true);
        }
        if let Some(detector) = &mut self.race_detector {
            detector.record_subgroup_barrier(active.base_index);
        }
        Ok(false)
    }

    fn execute_call(
        &mut self,
        subgroup: &mut Subgroup,
        active: InvocationSet,
        call: Instr,
        arguments: &mut Vec<Slot>,
    ) -> ExecutionResult {
        let caller = self.ir.get_func();
        let operands = self.ir.body.get_operands(call);
        let callee = operands[0]
            .as_func()
            .filter(|&callee| !self.program.module.get_body(callee).is_import());
        let callee = callee.ok_or(self.make_unsupported_error())?;
        for index in active.iter() {
            self.select_function(caller);
            self.begin_instr(index, call)?;
            arguments.clear();
            for position in 1..operands.len() {
                arguments.extend_from_slice(self.get_operand(call, position)?.slots);
            }
            self.select_function(callee);
            self.define_results(self.ir.body.iter_params(), arguments)?;
        }
        subgroup.push_tangle(active, callee, self.enter_function(callee));
        Ok(())
    }

    fn execute_return(
        &mut self,
        subgroup: &mut Subgroup,
        active: InvocationSet,
        jump: Instr,
        result: &mut Vec<Slot>,
    ) -> ExecutionResult {
        let callee = self.ir.get_func();
        let mut call_site = None;
        for tangle in subgroup.stack.iter_mut().rev() {
            if let JoinPoint::Call(call) = tangle.join_point {
                tangle.invocations.mask |= active.mask;
                call_site = Some((tangle.func, call));
                break;
            }
        }
        for index in active.iter() {
            self.select_function(callee);
            self.begin_instr(index, jump)?;
            result.clear();
            if self.op == Op::ReturnValue {
                result.extend_from_slice(self.get_operand(jump, 0)?.slots);
            }
            if let Some((caller, call)) = call_site {
                self.select_function(caller);
                self.define_result(call, result)?;
            } else {
                self.record_outputs(result)?;
            }
        }
        Ok(())
    }

    fn execute_branch(
        &mut self,
        subgroup: &mut Subgroup,
        active: InvocationSet,
        jump: Instr,
        scratch: &mut Vec<Slot>,
    ) -> ExecutionResult {
        let ir = self.ir;
        let block = ir.block_of(jump);
        self.enter_construct(subgroup, active, block);
        let mut edges = self.partition_by_target(active, jump)?;
        // The order depends only on the invocations, so a pass may swap the targets of a branch.
        if !self.is_order_reversed {
            edges.reverse();
        }
        for Edge {
            target,
            invocations,
            ..
        } in edges
        {
            for index in invocations.iter() {
                self.select_invocation(index);
                self.execute_phis(block, target, scratch)?;
            }
            let is_join_point = ir.get_header_of_merge(target).is_some()
                || ir.get_header_of_continue(target).is_some();
            if is_join_point && let Some(tangle) = subgroup.find_block_tangle(target) {
                tangle.invocations.mask |= invocations.mask;
            } else {
                subgroup.push_tangle(invocations, ir.get_func(), self.skip_phis(target));
            }
        }
        Ok(())
    }

    fn skip_phis(&self, block: Block) -> Instr {
        match self.ir.body.iter_phis(block).last() {
            Some(phi) => self.ir.get_next_instr(phi).expect("a block ends in a jump"),
            None => self.ir.get_first_instr(block),
        }
    }

    /// Pushes the reconvergence points of the construct whose header is `block`, if there is one.
    fn enter_construct(&mut self, subgroup: &mut Subgroup, active: InvocationSet, block: Block) {
        let func = self.ir.get_func();
        let construct: Merge = self.ir.get_merge(block);
        let Some(merge) = construct.get_merge_block() else {
            return;
        };
        let Some(continue_target) = construct.get_continue_target() else {
            subgroup.push_join_point(active, func, self.skip_phis(merge), JoinPoint::Block(merge));
            return;
        };
        if let Some(Tangle {
            cycle_detector: Some(detector),
            ..
        }) = subgroup.find_block_tangle(merge)
        {
            if self.is_state_repeated(detector, active) {
                self.outcome.has_busy_wait = true;
                subgroup.status = SubgroupStatus::BusyWaiting {
                    memory_version: self.memory_version,
                };
            }
        } else {
            let slot_count =
                self.program.invocation_slot_count as u64 * u64::from(active.mask.count_ones());
            let check_interval = MIN_STATE_CHECK_INTERVAL + slot_count;
            let tangle = subgroup.push_join_point(
                active,
                func,
                self.skip_phis(merge),
                JoinPoint::Block(merge),
            );
            tangle.cycle_detector = Some(CycleDetector {
                check_interval,
                next_check_step: self.outcome.steps + check_interval,
                state_hash: 0,
                remaining_comparisons: 0,
            });
        }
        if continue_target != block {
            subgroup.push_join_point(
                active,
                func,
                self.skip_phis(continue_target),
                JoinPoint::Block(continue_target),
            );
        }
    }

    fn is_state_repeated(&mut self, detector: &mut CycleDetector, active: InvocationSet) -> bool {
        if detector.remaining_comparisons > 0 {
            detector.remaining_comparisons -= 1;
            return self.hash_state(active) == detector.state_hash;
        }
        if self.outcome.steps >= detector.next_check_step {
            detector.check_interval *= 2;
            detector.next_check_step = self.outcome.steps + detector.check_interval;
            detector.state_hash = self.hash_state(active);
            detector.remaining_comparisons = MAX_CYCLE_LENGTH;
        }
        false
    }

    fn hash_state(&mut self, active: InvocationSet) -> u64 {
        let mut hash = mix_hash(self.memory_version, active.mask);
        for index in active.iter() {
            self.select_invocation(index);
            hash = self
                .current_invocation
                .slots
                .iter()
                .fold(hash, |hash, slot| mix_hash(hash, slot.bits));
        }
        hash
    }

    /// The edges that `active` takes, ordered by their first invocation.
    fn partition_by_target(
        &mut self,
        active: InvocationSet,
        jump: Instr,
    ) -> ExecutionResult<SmallVec<Edge, 2>> {
        let ir = self.ir;
        let block = ir.block_of(jump);
        let successors = ir.get_successors(block);
        let mut edges = SmallVec::<Edge, 2>::new();
        for index in active.iter() {
            self.begin_instr(index, jump)?;
            let selector = self.read_selector(jump)?;
            let target = successors[self.find_successor_index(jump, selector)];
            let mask = 1 << (index - active.base_index);
            if let Some(edge) = edges.iter_mut().find(|edge| edge.target == target) {
                edge.invocations.mask |= mask;
                // A device may run a case separately for each value of the selector.
                edge.invocations.is_unspecified |= edge.selector != selector;
            } else {
                edges.push(Edge {
                    target,
                    invocations: InvocationSet { mask, ..active },
                    selector,
                });
            }
        }
        // A device may or may not reconverge where one case falls through to another.
        let is_fallthrough_target = |&case: &Block| {
            ir.get_merge(block).get_merge_block() != Some(case)
                && ir.iter_incoming(case).any(|source| source != block)
        };
        if self.op == Op::Switch && edges.len() > 1 && successors.iter().any(is_fallthrough_target)
        {
            edges
                .iter_mut()
                .for_each(|edge| edge.invocations.is_unspecified = true);
        }
        Ok(edges)
    }

    fn read_selector(&mut self, jump: Instr) -> ExecutionResult<u64> {
        if self.op == Op::Branch {
            return Ok(0);
        }
        let selector = self.get_operand(jump, 0)?.slots[0];
        if !selector.is_defined {
            self.record_undefined_behavior(UndefinedBehavior::UndefinedBranch);
        }
        Ok(selector.bits)
    }

    fn find_successor_index(&mut self, jump: Instr, selector: u64) -> usize {
        let ir = self.ir;
        match self.op {
            Op::BranchConditional => usize::from(selector == 0),
            Op::Switch => {
                let cases = &ir.get_operands(jump)[1..];
                let is_selected = |case: &Operand| {
                    case.as_constant()
                        .and_then(|case| ir.globals.get_bits(case))
                        == Some(selector)
                };
                self.outcome.steps += cases.len() as u64 / 16;
                cases
                    .iter()
                    .position(is_selected)
                    .map_or(0, |case_index| case_index + 1)
            }
            _ => 0,
        }
    }
}
