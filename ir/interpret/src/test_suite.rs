//! Test runs that are selected once for a module, and repeated on each later state of it.

use crate::compare::{Comparator, RunComparison};
use crate::machine::RunOptions;
use crate::program::Program;
use crate::subgroup_operations::SubgroupOperation;
use crate::workgroup::run_program;
use crate::{
    AbortReason, InconclusiveReason, Inputs, IoAddress, Mismatch, Number, Outcome, Start,
    StorageLocation, VerificationResult,
};
use rustc_hash::FxHashSet;
use shadewright_ir::ir::{Const, Flags, Handle, Module};
use shadewright_ops::{Decoration, Op, Props, Scalar, ScalarValue};
use std::ops::Range;

/// The candidate seeds. One of each value class comes first, since the budget may end the search.
const SEEDS: [u64; 16] = [0, 1, 2, 3, 5, 13, 4, 6, 7, 8, 9, 10, 11, 12, 14, 15];
/// A module with many entry points uses fewer of `SEEDS` for each, to stay near this many runs.
const MAX_DEFAULT_RUN_COUNT: usize = 1024;
/// Each entry point is run on at least this many of `SEEDS`.
const MIN_SEED_COUNT: usize = 2;
/// With fewer well-defined runs than one per basic value class, runs with undefined behaviour are kept.
const MIN_WELL_DEFINED_RUN_COUNT: usize = 4;
/// A difference on a run with undefined behaviour proves nothing, so the number of such runs is
/// limited.
const MAX_UNDEFINED_RUN_COUNT: usize = 2;
/// The step limit of a run is this, plus `STEPS_PER_INSTR` for each instruction: a fraction of a second.
const BASE_STEP_LIMIT: u64 = 1_500_000;
const STEPS_PER_INSTR: u64 = 10;
/// A pass may multiply the step count by this, as when it splits copies, before the run is aborted.
const MAX_STEP_GROWTH: u64 = 16;
/// The total step count of one start's runs after which no more are added, since each pass repeats them.
const STEP_BUDGET: u64 = 150_000;
/// The total step count of one start's rejected runs after which the search ends.
const REJECTED_STEP_BUDGET: u64 = 4 * BASE_STEP_LIMIT;
/// A run of fewer steps is always kept, so that a reduced module fails on the seed of the original.
const SHORT_RUN_STEP_COUNT: u64 = 600;
/// The number of invocations that run if they do not communicate: enough for different indices.
const INDEPENDENT_INVOCATION_COUNT: u32 = 3;
/// The number of invocations that run if they communicate, but without barriers: two subgroups of
/// the smallest size.
const COMMUNICATING_INVOCATION_COUNT: u32 = 8;

/// The selection of the runs that are compared.
#[derive(Clone, Debug, Default)]
pub struct Sampling {
    /// Exactly these seeds. Otherwise they are selected from the first sixteen, by coverage.
    pub seeds: Option<Range<u64>>,
    /// The step count after which a run of the input is aborted.
    pub step_limit: Option<u64>,
}

/// Compares the behaviour of `new` with that of `old`, on seeded inputs.
pub fn compare(old: &Module, new: &Module) -> Result<VerificationResult, Mismatch> {
    let mut test_suite = TestSuite::new(old, &Sampling::default());
    test_suite.compare_next(old, new, &[])?;
    Ok(test_suite.get_result(old))
}

#[derive(Clone)]
struct TestRun {
    /// The outcome on the latest state of the module.
    outcome: Outcome,
    /// The blocks of the input that it reached.
    input_coverage: Vec<usize>,
    /// Whether every state so far was compared with the one before it.
    is_complete: bool,
}

/// The test runs of one entry point or function.
#[derive(Clone)]
struct StartRuns {
    start: Start,
    runs: Vec<TestRun>,
    /// The latest reason why a run could not be compared.
    failure_reason: String,
}

#[derive(Clone)]
pub(crate) struct TestSuite {
    starts: Vec<StartRuns>,
    block_count: usize,
    step_limit: u64,
    /// Whether every float operation of the input is protected.
    is_exact: bool,
    inexact_passes: Option<Vec<&'static str>>,
    exceeded_limit: Option<InconclusiveReason>,
}

/// The programs of one module, by the values of its specialization constants.
struct ProgramCache<'m> {
    module: &'m Module,
    /// The key is the seed of the specialization constants, unless they have their defaults.
    programs: Vec<(Option<u64>, Program<'m>)>,
}

impl<'m> ProgramCache<'m> {
    fn new(module: &'m Module) -> Self {
        ProgramCache {
            module,
            programs: Vec::new(),
        }
    }

    fn get(&mut self, inputs: &Inputs) -> &Program<'m> {
        let key = inputs.specializes.then_some(inputs.get_seed());
        let cached = self
            .programs
            .iter()
            .position(|(seed, program)| *seed == key || program.specializations.is_empty());
        let index = cached.unwrap_or_else(|| {
            self.programs.push((key, Program::new(self.module, inputs)));
            self.programs.len() - 1
        });
        let (_, program) = &self.programs[index];
        program
    }

    fn run_program(&mut self, start: Start, inputs: &Inputs) -> Outcome {
        run_program(self.get(inputs), start, inputs, RunOptions::default())
    }
}

impl TestSuite {
    pub fn new(module: &Module, sampling: &Sampling) -> TestSuite {
        let iter_bodies = || module.iter_functions().map(|func| module.get_body(func));
        let iter_instrs = || {
            iter_bodies().flat_map(|body| {
                body.iter_all_instrs()
                    .map(|instr| (body.get_op(instr), body.flags(instr)))
            })
        };
        let mut test_suite = TestSuite {
            starts: Vec::new(),
            block_count: iter_bodies()
                .map(|body| body.iter_all_blocks().count())
                .sum(),
            step_limit: sampling
                .step_limit
                .unwrap_or(BASE_STEP_LIMIT + STEPS_PER_INSTR * module.count_instrs() as u64),
            is_exact: iter_instrs().all(|(op, flags)| {
                !op.get_props().contains(Props::FLOAT) || flags.contains(Flags::EXACT)
            }),
            inexact_passes: None,
            exceeded_limit: None,
        };
        let has_barrier = iter_instrs().any(|(op, _)| op == Op::ControlBarrier);
        let is_communicating =
            iter_instrs().any(|(op, _)| SubgroupOperation::from_op(op).is_some() || op.is_atomic());
        let mut programs = ProgramCache::new(module);
        let step_limit = test_suite.step_limit;
        let starts = Start::find_all(module);
        let seed_count =
            (MAX_DEFAULT_RUN_COUNT / starts.len().max(1)).clamp(MIN_SEED_COUNT, SEEDS.len());
        for start in starts {
            test_suite.select_runs(
                module,
                start,
                sampling.seeds.clone(),
                &SEEDS[..seed_count],
                |seed| {
                    let mut inputs = Inputs::from_seed(seed);
                    inputs.step_limit = step_limit;
                    if !has_barrier && is_communicating {
                        inputs.invocations = COMMUNICATING_INVOCATION_COUNT;
                    } else if !has_barrier {
                        inputs.invocations = INDEPENDENT_INVOCATION_COUNT;
                        inputs.subgroup_size = 1;
                    }
                    programs.run_program(start, &inputs)
                },
            );
        }
        test_suite
    }

    /// Adds the runs of `start` on `explicit_seeds`, or else those that reach new blocks or value classes.
    fn select_runs(
        &mut self,
        module: &Module,
        start: Start,
        explicit_seeds: Option<Range<u64>>,
        default_seeds: &[u64],
        mut run_seed: impl FnMut(u64) -> Outcome,
    ) {
        let is_explicit = explicit_seeds.is_some();
        let default_seeds = if is_explicit { &[][..] } else { default_seeds };
        let mut selected = Vec::<Outcome>::new();
        let mut coverage = FxHashSet::<usize>::default();
        let mut abort_reason = None;
        let mut selected_steps = 0;
        let mut rejected_steps = 0;
        let mut well_defined_count = 0;
        for seed in explicit_seeds
            .into_iter()
            .flatten()
            .chain(default_seeds.iter().copied())
        {
            let outcome = run_seed(seed);

            let has_same_class = |other: &Outcome| {
                other.undefined_behavior.is_none()
                    && other.inputs.get_value_class() == outcome.inputs.get_value_class()
            };
            let adds_coverage = outcome
                .visited_blocks
                .iter()
                .any(|block| !coverage.contains(block));
            let is_useful = match outcome.undefined_behavior {
                _ if is_explicit => true,
                Some(_) => selected.len() - well_defined_count < MAX_UNDEFINED_RUN_COUNT,
                None => {
                    adds_coverage
                        || outcome.steps < SHORT_RUN_STEP_COUNT
                        || !selected.iter().any(has_same_class)
                }
            };
            abort_reason = outcome.abort_reason.or(abort_reason);
            if outcome.abort_reason.is_some() || !is_useful {
                rejected_steps += outcome.steps;
            } else {
                if outcome.undefined_behavior.is_none() {
                    coverage.extend(&outcome.visited_blocks);
                    well_defined_count += 1;
                    selected_steps += get_budget_cost(&outcome);
                }
                selected.push(outcome);
            }
            let is_over_budget = selected_steps > STEP_BUDGET && well_defined_count > 1
                || rejected_steps > REJECTED_STEP_BUDGET;
            if is_over_budget && !is_explicit {
                break;
            }
        }
        if well_defined_count >= MIN_WELL_DEFINED_RUN_COUNT && !is_explicit {
            selected.retain(|outcome| outcome.undefined_behavior.is_none());
        }
        if selected.is_empty()
            && let Some(reason) = abort_reason
        {
            self.record_limit(start.get_name(module), reason, &[]);
        }
        let make_run = |outcome: Outcome| TestRun {
            input_coverage: outcome.visited_blocks.clone(),
            outcome,
            is_complete: true,
        };
        self.starts.push(StartRuns {
            start,
            runs: selected.into_iter().map(make_run).collect(),
            failure_reason: abort_reason
                .map(|reason| reason.to_string())
                .unwrap_or_default(),
        });
    }

    fn record_limit(&mut self, name: String, reason: AbortReason, passes: &[&'static str]) {
        if reason.is_limit() {
            self.exceeded_limit
                .get_or_insert(InconclusiveReason::Limit {
                    name,
                    reason,
                    passes: passes.to_vec(),
                });
        }
    }

    /// Compares `new`, the output of `passes`, with `old`, the latest state, and makes it the latest.
    /// An error leaves the suite unchanged.
    pub fn compare_next(
        &mut self,
        old: &Module,
        new: &Module,
        passes: &[&'static str],
    ) -> Result<(), Mismatch> {
        let mut old_programs = ProgramCache::new(old);
        let mut new_programs = ProgramCache::new(new);
        let pinned = find_pinned_specializations(old, new);
        let step_limit = self.step_limit + STEPS_PER_INSTR * new.count_instrs() as u64;
        let mut results = Vec::new();
        for (start_index, StartRuns { start, runs, .. }) in self.starts.iter().enumerate() {
            for (run_index, run) in runs.iter().enumerate() {
                let mut inputs = run.outcome.inputs.clone();
                let repeated = (!pinned.is_empty()).then(|| {
                    inputs.specializes = false;
                    pinned
                        .iter()
                        .for_each(|&(io_address, number)| inputs.set(io_address, &[number]));
                    old_programs.run_program(*start, &inputs)
                });
                let old_outcome = repeated.as_ref().unwrap_or(&run.outcome);
                inputs.step_limit = step_limit;
                if old_outcome.abort_reason.is_none() {
                    inputs.step_limit += MAX_STEP_GROWTH * old_outcome.steps;
                }
                let new_outcome = new_programs.run_program(*start, &inputs);
                let comparator = Comparator {
                    old_program: old_programs.get(&inputs),
                    new_program: new_programs.get(&inputs),
                    start: *start,
                    is_exact: self.is_exact,
                };
                let comparison = if has_same_signature(*start, old, new) {
                    comparator.compare_outcomes(old_outcome, &new_outcome)?
                } else {
                    RunComparison::Unspecified("a pass changed its signature".to_string())
                };
                let exceeds_limit =
                    matches!(comparison, RunComparison::Aborted(reason) if reason.is_limit());
                results.push((start_index, run_index, new_outcome, comparison));
                if exceeds_limit {
                    break;
                }
            }
        }
        for (start_index, run_index, outcome, comparison) in results {
            if let RunComparison::Aborted(reason) = comparison
                && reason.is_limit()
            {
                // This run and the later ones would reach the limit again after every pass.
                self.starts[start_index].runs.truncate(run_index);
                self.record_limit(self.starts[start_index].start.get_name(old), reason, passes);
                continue;
            }
            let failure_reason = self.record_comparison(comparison, passes);
            let start = &mut self.starts[start_index];
            start.runs[run_index].outcome = outcome;
            if let Some(reason) = failure_reason {
                start.runs[run_index].is_complete = false;
                start.failure_reason = reason;
            }
        }
        Ok(())
    }

    /// Returns the reason why the run could not be compared, if it could not.
    fn record_comparison(
        &mut self,
        comparison: RunComparison,
        passes: &[&'static str],
    ) -> Option<String> {
        match comparison {
            RunComparison::Equivalent => None,
            RunComparison::InexactFloats => {
                let inexact_passes = self.inexact_passes.get_or_insert_default();
                for pass in passes {
                    if !inexact_passes.contains(pass) {
                        inexact_passes.push(pass);
                    }
                }
                None
            }
            RunComparison::Aborted(reason) => Some(reason.to_string()),
            RunComparison::Unspecified(reason) => Some(reason),
        }
    }

    /// `input` is the module that the suite was created for.
    pub fn get_result(&self, input: &Module) -> VerificationResult {
        if let Some(limit) = &self.exceeded_limit {
            return VerificationResult::Inconclusive(limit.clone());
        }
        if let Some(failed) = self
            .starts
            .iter()
            .find(|start| !start.runs.iter().any(|run| run.is_complete))
        {
            let name = failed.start.get_name(input);
            return VerificationResult::NotRun(format!(
                "`{}` cannot be run: {}",
                name.escape_debug(),
                failed.failure_reason
            ));
        }
        let runs: Vec<&TestRun> = self
            .starts
            .iter()
            .flat_map(|start| &start.runs)
            .filter(|run| run.is_complete)
            .collect();
        if runs.is_empty() {
            return VerificationResult::NotRun("the module has no function to run".to_string());
        }
        if let Some(passes) = &self.inexact_passes {
            return VerificationResult::Inconclusive(InconclusiveReason::InexactFloats(
                passes.clone(),
            ));
        }
        let reached_blocks: FxHashSet<&usize> =
            runs.iter().flat_map(|run| &run.input_coverage).collect();
        VerificationResult::Verified {
            runs: runs.len(),
            reached: reached_blocks.len(),
            blocks: self.block_count,
        }
    }
}

/// The steps of `outcome` that count towards `STEP_BUDGET`. The additional invocations of a module
/// with atomics or subgroup operations do not count, so that it is tested on as many seeds.
fn get_budget_cost(outcome: &Outcome) -> u64 {
    if outcome.inputs.invocations == COMMUNICATING_INVOCATION_COUNT {
        outcome.steps * u64::from(INDEPENDENT_INVOCATION_COUNT)
            / u64::from(COMMUNICATING_INVOCATION_COUNT)
    } else {
        outcome.steps
    }
}

/// A pass may rewrite or delete a function that is not an entry point.
fn has_same_signature(start: Start, old: &Module, new: &Module) -> bool {
    let get_signature = |module: &Module| {
        start
            .get_function(module)
            .and_then(|func| module.get_signature(func))
    };
    matches!(start, Start::Entry(_)) || get_signature(old) == get_signature(new)
}

/// The values to run both modules with, if a pass froze specialization constants or changed their defaults.
fn find_pinned_specializations(old: &Module, new: &Module) -> Vec<(IoAddress, Number)> {
    let get_spec_id = |module: &Module, constant: Const| {
        module.get_decoration_word(constant, None, Decoration::SpecId)
    };
    let get_pinned_value = |constant: Const| {
        let spec_id = get_spec_id(old, constant)?;
        if new.get_default_bits(constant) == old.get_default_bits(constant) {
            return None;
        }
        let bits = new.get_default_bits(constant).or(new.get_bits(constant))?;
        if old.get_type(constant) != new.get_type(constant)
            || get_spec_id(new, constant).is_some_and(|new_id| new_id != spec_id)
        {
            return None;
        }
        let number = match old.get_shape(old.get_type(constant))?.scalar {
            scalar @ Scalar::Float(_) => Number::Float(ScalarValue::new(scalar, bits).to_float()),
            _ => Number::Int(bits as i64),
        };
        Some((IoAddress::start_of(StorageLocation::Spec(spec_id)), number))
    };
    let decls = old.iter_decls().filter(|&decl| {
        old.get_op(decl) == Op::SpecConstant && decl.index() < new.get_decl_count()
    });
    decls
        .filter_map(|decl| get_pinned_value(old.get_decl_operand(decl).as_constant()?))
        .collect()
}
