//! Decides whether the differences between two runs prove a change of behaviour.
//!
//! They do not if undefined behaviour, the schedule of the invocations, or float rounding explains them.

use crate::difference::{Difference, find_differences, is_refinement};
use crate::machine::RunOptions;
use crate::perturbation::FloatPerturbation;
use crate::program::Program;
use crate::races::RaceDetector;
use crate::workgroup::run_program;
use crate::{AbortReason, Inputs, Mismatch, Observation, Outcome, Start};

/// The number of runs of the old module with perturbed floats. Each run inverts a
/// rounding-sensitive comparison with a probability of about 0.5, so all of them miss it with about
/// 2^-24.
const PERTURBED_RUN_COUNT: u64 = 24;
/// The maximum ratio of a float's difference between the modules to its difference in a perturbed
/// run.
const PERTURBATION_MARGIN: f64 = 8.0;
/// The maximum line counts of a report's two lists, so that it fits a terminal window.
const MAX_REPORTED_DIFFERENCES: usize = 8;
const MAX_REPORTED_INPUTS: usize = 16;

/// The result of a comparison that proves no change of behaviour.
pub(crate) enum RunComparison {
    Equivalent,
    InexactFloats,
    /// One of the runs was aborted for a reason that proves nothing.
    Aborted(AbortReason),
    /// The runs differ, but the old module's result is unspecified, for this reason.
    Unspecified(String),
}

pub(crate) struct Comparator<'a> {
    pub old_program: &'a Program<'a>,
    pub new_program: &'a Program<'a>,
    pub start: Start,
    /// Whether every float operation is protected, so that rounding explains no difference.
    pub is_exact: bool,
}

impl Comparator<'_> {
    pub fn compare_outcomes(
        &self,
        old: &Outcome,
        new: &Outcome,
    ) -> Result<RunComparison, Mismatch> {
        if let Some(reason) = old.abort_reason {
            return Ok(RunComparison::Aborted(reason));
        }
        if let Some(reason) = new.abort_reason
            && (reason.is_limit() || matches!(reason, AbortReason::Unsupported(_)))
        {
            return Ok(RunComparison::Aborted(reason));
        }
        let mut differences = find_differences(old, new);
        if differences.is_empty() {
            return Ok(RunComparison::Equivalent);
        }
        let is_lockstep = old.inputs.subgroup_size > 1
            && self.old_program.get_workgroup_size(self.start) != [1; 3];
        if is_lockstep {
            self.remove_schedule_dependent(&mut differences, old, new);
            if differences.is_empty() {
                return self.compare_sequentially(old, new);
            }
        } else if let Some(behavior) = old.undefined_behavior {
            return Ok(RunComparison::Unspecified(behavior.to_string()));
        } else if old.has_busy_wait {
            return Ok(RunComparison::Unspecified(
                "its results depend on the order of its invocations".to_string(),
            ));
        }
        self.remove_rounding_dependent(&mut differences, old);
        if differences.is_empty() {
            Ok(RunComparison::InexactFloats)
        } else {
            Err(self.describe_mismatch(&old.inputs, &differences))
        }
    }

    /// Compares with subgroups of one invocation. No pass can change that schedule, so it gives
    /// comparable results even for a module with data races.
    fn compare_sequentially(
        &self,
        old: &Outcome,
        new: &Outcome,
    ) -> Result<RunComparison, Mismatch> {
        let mut inputs = new.inputs.clone();
        inputs.subgroup_size = 1;
        inputs.step_limit = inputs.step_limit.max(old.inputs.step_limit);
        let old = run_program(self.old_program, self.start, &inputs, RunOptions::default());
        let new = run_program(self.new_program, self.start, &inputs, RunOptions::default());
        self.compare_outcomes(&old, &new)
    }

    /// Removes the differences that another valid schedule of the old module can cause.
    fn remove_schedule_dependent(
        &self,
        differences: &mut Vec<Difference>,
        old: &Outcome,
        new: &Outcome,
    ) {
        let is_deadlock = new.abort_reason == Some(AbortReason::Deadlock);
        if is_deadlock {
            // Divergent invocations have no guarantee of forward progress relative to each other.
            let options = RunOptions {
                is_order_reversed: true,
                ..Default::default()
            };
            if run_program(self.new_program, self.start, &new.inputs, options).abort_reason
                != new.abort_reason
            {
                return differences.clear();
            }
        }
        for is_order_reversed in [false, true] {
            let mut detector = RaceDetector::default();
            let run_with_detector = |detector: &mut RaceDetector| {
                let options = RunOptions {
                    is_order_reversed,
                    race_detector: Some(detector),
                    ..Default::default()
                };
                run_program(self.old_program, self.start, &old.inputs, options)
            };
            run_with_detector(&mut detector);
            // A lock must terminate under every order of its atomics, so they do not count as
            // racing after a deadlock.
            detector.begin_replay(!is_deadlock);
            let replay = run_with_detector(&mut detector);
            if is_control_flow_unspecified(old, &replay) || replay.has_divergent_barrier {
                return differences.clear();
            }
            differences.retain(|difference| match difference {
                Difference::Value { old, .. } => is_refinement(&replay.find_counterpart(old), old),
                _ => true,
            });
        }
    }

    /// Removes the differences that a float rewrite which the rules allow can cause.
    fn remove_rounding_dependent(&self, differences: &mut Vec<Difference>, old: &Outcome) {
        let mut inputs = old.inputs.clone();
        inputs.step_limit = 4 * old.steps + 10_000;
        for seed in 0..PERTURBED_RUN_COUNT {
            let options = RunOptions {
                perturbation: Some(FloatPerturbation::new(seed)),
                is_exact: self.is_exact,
                ..Default::default()
            };
            let perturbed = run_program(self.old_program, self.start, &inputs, options);
            if is_control_flow_unspecified(old, &perturbed) {
                differences.clear();
            }
            differences.retain(|difference| match difference {
                Difference::Value { old, new, .. } => {
                    !is_within_perturbation(old, new, &perturbed.find_counterpart(old))
                }
                _ => perturbed.steps == old.steps && perturbed.visited_blocks == old.visited_blocks,
            });
            if differences.is_empty() {
                return;
            }
        }
    }

    fn describe_mismatch(&self, inputs: &Inputs, differences: &[Difference]) -> Mismatch {
        let mut conditions = String::new();
        if inputs.buffers_alias && self.old_program.has_aliasing_buffers() {
            conditions += ", with all storage buffers as one";
        }
        if inputs.subgroup_size > 1 && self.old_program.get_workgroup_size(self.start) != [1; 3] {
            conditions += &format!(", with subgroups of {}", inputs.subgroup_size);
        }
        let options = RunOptions {
            is_recording: true,
            ..Default::default()
        };
        let outcome = run_program(self.old_program, self.start, inputs, options);
        let report = format!(
            "running `{}` on seed {}{conditions}\n  results:{}\n  inputs:{}",
            self.start.get_name(self.old_program.module).escape_debug(),
            inputs.get_seed(),
            format_list(
                differences.iter().map(Difference::to_string),
                MAX_REPORTED_DIFFERENCES
            ),
            format_list(outcome.format_input_lines(), MAX_REPORTED_INPUTS),
        );
        Mismatch {
            seed: inputs.get_seed(),
            steps: outcome.steps,
            report,
        }
    }
}

/// Whether `variant`, another valid run of the same module as `original`, may take any path.
fn is_control_flow_unspecified(original: &Outcome, variant: &Outcome) -> bool {
    variant.abort_reason.is_some()
        || variant.undefined_behavior.is_some()
        || variant.effects != original.effects
}

fn is_within_perturbation(old: &Observation, new: &Observation, perturbed: &Observation) -> bool {
    match [old, new, perturbed].map(Observation::to_float) {
        _ if is_refinement(perturbed, old) => false,
        [Some(old), Some(new), Some(perturbed)] if (perturbed - old).is_finite() => {
            (new - old).abs() <= PERTURBATION_MARGIN * (perturbed - old).abs()
        }
        // A small error cannot make a float undefined, unless it did so in the perturbed run.
        [Some(_), None, Some(_)] => false,
        _ => true,
    }
}

fn format_list(lines: impl Iterator<Item = String>, max_line_count: usize) -> String {
    let mut lines = lines.map(|line| format!("\n    {line}"));
    let text: String = lines.by_ref().take(max_line_count).collect();
    match lines.count() {
        0 if text.is_empty() => " none".to_string(),
        0 => text,
        omitted_count => format!("{text}\n    and {omitted_count} more"),
    }
}
