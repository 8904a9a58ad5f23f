//! The scheduler of a workgroup: each subgroup in turn runs until it ends or waits.

use crate::machine::{ExecutionResult, Invocation, Machine, RunOptions};
use crate::program::Program;
use crate::reconvergence::{Subgroup, SubgroupStatus};
use crate::slot::Slot;
use crate::{AbortReason, Inputs, Observation, Outcome, Start};
use shadewright_ir::ir::Func;

/// The maximum slot count of all live invocations together: 512 MiB.
const MAX_LIVE_SLOT_COUNT: usize = 1 << 25;
/// 64 times the largest workgroup of current devices.
const MAX_INVOCATION_COUNT: u32 = 1 << 16;

pub(crate) fn run_program<'p>(
    program: &'p Program<'p>,
    start: Start,
    inputs: &'p Inputs,
    options: RunOptions<'p>,
) -> Outcome {
    let Some(func) = start.get_function(program.module) else {
        let mut outcome = Outcome::new(inputs.clone());
        outcome.abort_reason = Some(AbortReason::NoStart);
        return outcome;
    };
    let mut machine = Machine::new(program, func, inputs, options);
    machine.outcome.abort_reason = machine.run_workgroup(start, func).err();
    machine.flush_effects();
    machine.outcome.finish_run();
    machine.outcome
}

impl Machine<'_> {
    fn run_workgroup(&mut self, start: Start, func: Func) -> ExecutionResult {
        let size = self.program.get_workgroup_size(start);
        let declared_count = size.into_iter().fold(1, u32::saturating_mul);
        let invocation_count = declared_count.min(self.inputs.invocations);
        if invocation_count > MAX_INVOCATION_COUNT {
            return Err(AbortReason::TooLarge);
        }
        if declared_count > 1 {
            self.subgroup_size = self.inputs.subgroup_size.clamp(1, u64::BITS);
        }
        self.invocations
            .resize_with(invocation_count.max(1) as usize, Invocation::default);

        let mut waiting = Vec::new();
        let mut free_slots = Vec::new();
        for first_index in (0..invocation_count).step_by(self.subgroup_size as usize) {
            let live_count =
                (waiting.len() + 1) * self.subgroup_size.min(invocation_count) as usize;
            if live_count * self.program.invocation_slot_count > MAX_LIVE_SLOT_COUNT {
                return Err(AbortReason::TooLarge);
            }
            let indices = first_index..invocation_count.min(first_index + self.subgroup_size);
            let first_instr = self.enter_function(func);
            for index in indices.clone() {
                self.allocate_invocation(index, free_slots.pop().unwrap_or_default());
                self.initialize_invocation(start, size, index)?;
            }
            let mut subgroup = Subgroup::new(indices.clone(), func, first_instr);
            self.run_subgroup(&mut subgroup)?;
            if subgroup.status != SubgroupStatus::Finished {
                waiting.push(subgroup);
                continue;
            }
            for index in indices {
                self.select_invocation(index);
                free_slots.push(std::mem::take(&mut self.current_invocation.slots));
            }
        }
        self.run_waiting_subgroups(waiting, invocation_count)
    }

    /// `slots` may be those of a finished invocation: each value is defined before it is used.
    fn allocate_invocation(&mut self, index: u32, mut slots: Vec<Slot>) {
        let slot_count = self.program.invocation_slot_count;
        self.outcome.steps += slot_count.saturating_sub(slots.len()) as u64 / 32;
        slots.resize(slot_count, Slot::UNDEFINED);
        self.select_invocation(index);
        self.current_invocation.slots = slots;
    }

    fn run_waiting_subgroups(
        &mut self,
        mut waiting: Vec<Subgroup>,
        invocation_count: u32,
    ) -> ExecutionResult {
        while !waiting.is_empty() {
            if waiting
                .iter()
                .all(|subgroup| matches!(subgroup.status, SubgroupStatus::AtBarrier { .. }))
            {
                self.release_barrier(&mut waiting, invocation_count);
            }
            let mut has_progress = false;
            for subgroup in &mut waiting {
                match subgroup.status {
                    SubgroupStatus::Ready => {}
                    SubgroupStatus::BusyWaiting { memory_version }
                        if memory_version != self.memory_version => {}
                    _ => continue,
                }
                has_progress = true;
                self.run_subgroup(subgroup)?;
            }
            if !has_progress {
                return Err(AbortReason::Deadlock);
            }
            waiting.retain(|subgroup| subgroup.status != SubgroupStatus::Finished);
        }
        Ok(())
    }

    fn release_barrier(&mut self, subgroups: &mut [Subgroup], invocation_count: u32) {
        // Only the count is compared: inlining and unrolling duplicate barrier instructions.
        let mut waiting_count = 0;
        for subgroup in subgroups {
            if let SubgroupStatus::AtBarrier { active_count } = subgroup.status {
                waiting_count += active_count;
            }
            subgroup.status = SubgroupStatus::Ready;
        }
        self.outcome.has_divergent_barrier |= waiting_count != invocation_count;
        // Another subgroup may leave a loop after a barrier, so a loop with a barrier is not a busy
        // wait.
        self.memory_version += 1;
        self.flush_effects();
        if let Some(detector) = &mut self.race_detector {
            detector.record_workgroup_barrier();
        }
    }

    /// Moves the side effects of all invocations to the outcome, in an order that no schedule affects.
    fn flush_effects(&mut self) {
        for index in 0..self.invocations.len() as u32 {
            self.select_invocation(index);
            let invocation = &mut self.current_invocation;
            let offset = self.outcome.effects.len() as u32;
            self.outcome.effects.append(&mut invocation.effects);
            for operand in invocation.effect_operands.drain(..) {
                let effect = operand.effect.map(|effect_index| offset + effect_index);
                self.outcome
                    .observations
                    .push(Observation { effect, ..operand });
            }
            for (image, count) in invocation.image_write_counts.drain() {
                *self.image_write_counts.entry(image).or_default() += count;
            }
        }
    }
}
