//! One run of a schedule over one module.

use super::fused_traversal::{JournalPosition, TraversalScope, Worklist};
use super::locality::{LocalityCheck, build_locality_error};
use super::panic::run_with_panic_guard;
use super::schedule::{Coverage, Member, Node};
use super::{Observer, PassError, PassManager, Rewrite, Stage, Threads};
use crate::edit::{EditState, Supervision};
use crate::effects::Effects;
use crate::ir::{Body, Func, Globals, Handle, Instr, Module};
use crate::pass::{Code, Diagnostic, Forms, PassInfo, Scope, Visit, collect_matching_instrs};
use shadewright_ops::{Op, OpSet};

/// The `repeat` iterations of one run may process this many instructions in total, plus
/// `REPEAT_BUDGET_PER_INSTR` times the size of the module, which keeps their time linear.
const BASE_REPEAT_BUDGET: usize = 1 << 20;
const REPEAT_BUDGET_PER_INSTR: usize = 24;
/// The iterations allowed to a fixed point beyond one per instruction, so that small modules have a
/// margin too.
const BASE_ITERATION_LIMIT: usize = 64;
/// The number of further iterations that are recorded to identify the oscillating passes.
const OSCILLATION_SAMPLE_ITERATIONS: usize = 4;
/// Journals are preallocated for only this many functions, to bound the memory that stays unused.
const PREALLOCATED_JOURNAL_COUNT: usize = 4;

/// The reason for the early termination of a run.
pub(super) enum Stop {
    Failed(Box<PassError>),
    /// The observer returned `ControlFlow::Break`.
    Interrupted,
}

impl From<PassError> for Stop {
    #[cold]
    fn from(error: PassError) -> Stop {
        Stop::Failed(Box::new(error))
    }
}

/// The state of a function, or of the module, that a stage has already processed.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    revision: u64,
    journal: JournalPosition,
    /// The run's count of changes to variables, which the journal does not list.
    variable_changes: u32,
    /// Whether the stage visited every instruction in this state, and not only the changed ones and
    /// their users.
    is_full_scan: bool,
}

pub(super) struct Run<'a> {
    pub(super) state: EditState,
    pub(super) stages: &'a [Stage],
    pub(super) validation: super::validation::ValidationState,
    observer: Option<&'a mut dyn Observer>,
    /// Indexed by function and stage. A module pass uses the first function's entry.
    pub(super) checkpoints: Vec<Vec<Option<Checkpoint>>>,
    /// For each stage, a revision of the module in which it has nothing to do, unless it must visit every instruction.
    idle_revisions: Vec<Option<u64>>,
    pub(super) variable_changes: u32,
    pub(super) threads: Threads,
    /// The sum and the maximum of the module's instruction count over all `repeat` iterations.
    repeated_instr_count: usize,
    /// The same sum for the `fixpoint`s in the outermost running `repeat`; `None` outside a `repeat`.
    fixpoint_instr_count: Option<usize>,
    max_instr_count: usize,
    /// The passes that changed the module, recorded while a fixed point may be oscillating.
    pub(super) oscillating_passes: Option<Vec<&'static str>>,
    pub(super) instr_list: Vec<Instr>,
    pub(super) worklist: Worklist,
}

pub(super) fn run_pipeline(
    manager: &PassManager,
    module: &mut Module,
    observer: Option<&mut dyn Observer>,
    has_checker: bool,
) -> Result<bool, PassError> {
    let observer = observer.map(|observer| observer as &mut dyn Observer);
    for body in module.bodies.iter_mut().take(PREALLOCATED_JOURNAL_COUNT) {
        body.journal.changed.reserve(body.instr_count() * 2);
        body.journal.lost_uses.reserve(body.instr_count() * 2);
    }
    let mut run = Run::new(std::mem::take(module), &manager.schedule.stages, observer);
    run.validation.has_checker = has_checker;
    // An observer sees the whole module between stages.
    if run.observer.is_none() {
        run.threads = manager.threads;
    }
    let outcome = run
        .check_forms(manager.input_forms)
        .and_then(|()| run.run_nodes(&manager.schedule.nodes));
    let changed = run.state.revision != 0;
    *module = run.state.into_module();
    for body in &mut module.bodies {
        body.journal.changed.clear();
        body.journal.lost_uses.clear();
    }
    match outcome {
        Err(Stop::Failed(error)) => Err(*error),
        _ => Ok(changed),
    }
}

impl<'a> Run<'a> {
    pub(super) fn new(
        module: Module,
        stages: &'a [Stage],
        observer: Option<&'a mut dyn Observer>,
    ) -> Self {
        Run {
            state: EditState::new(module),
            stages,
            observer,
            checkpoints: Vec::new(),
            idle_revisions: vec![None; stages.len()],
            validation: Default::default(),
            threads: Threads::ONE,
            variable_changes: 0,
            repeated_instr_count: 0,
            fixpoint_instr_count: None,
            max_instr_count: 0,
            oscillating_passes: None,
            instr_list: Vec::new(),
            worklist: Worklist::default(),
        }
    }

    pub(super) fn iter_bodies(&self) -> impl Iterator<Item = &Body> {
        self.state.module.bodies.iter().chain([&self.state.body])
    }

    pub(super) fn check_forms(&mut self, forms: Forms) -> Result<(), Stop> {
        let missing = forms.find_missing(self.state.get_module());
        if missing.is_empty() {
            Ok(())
        } else {
            Err(PassError::MissingForms(missing).into())
        }
    }

    fn run_nodes(&mut self, nodes: &[Node]) -> Result<(), Stop> {
        if self.threads == Threads::ONE || self.oscillating_passes.is_some() {
            self.run_nodes_in_order(nodes)
        } else {
            self.run_nodes_in_parallel(nodes)
        }
    }

    pub(super) fn run_nodes_in_order(&mut self, nodes: &[Node]) -> Result<(), Stop> {
        nodes.iter().try_for_each(|node| match node {
            &Node::Stage(index, coverage) if self.observer.is_some() => {
                self.run_observed_stage(index, coverage)
            }
            &Node::Stage(index, coverage) => self.run_stage(index, coverage),
            Node::Requires(forms) => self.check_forms(*forms),
            Node::RequiresForms(forms) => self.check_listed_forms(forms),
            Node::Fixpoint { body, final_scans } => self.run_to_fixed_point(|run| {
                let has_changed = run.run_iteration(body)? || run.run_iteration(final_scans)?;
                Ok(has_changed && run.consume_fixpoint_budget())
            }),
            Node::Repeat(body) => {
                let is_outermost = self.fixpoint_instr_count.is_none();
                self.fixpoint_instr_count.get_or_insert(0);
                self.run_to_fixed_point(|run| {
                    Ok(run.run_iteration(body)? && run.consume_repeat_budget())
                })?;
                if is_outermost {
                    self.fixpoint_instr_count = None;
                }
                Ok(())
            }
        })
    }

    /// Runs `nodes` once, and returns whether they changed anything.
    fn run_iteration(&mut self, nodes: &[Node]) -> Result<bool, Stop> {
        let previous_revision = self.state.revision;
        self.run_nodes(nodes)?;
        Ok(self.state.revision != previous_revision)
    }

    /// Charges one iteration of a `repeat`, and returns whether another may follow.
    fn consume_repeat_budget(&mut self) -> bool {
        self.repeated_instr_count += self.measure_iteration();
        self.is_within_repeat_budget(self.repeated_instr_count)
    }

    /// Charges one iteration of a `fixpoint`, and returns whether another may follow. Only those
    /// inside a `repeat` have a budget.
    fn consume_fixpoint_budget(&mut self) -> bool {
        let Some(previous_count) = self.fixpoint_instr_count else {
            return true;
        };
        let instr_count = previous_count + self.measure_iteration();
        self.fixpoint_instr_count = Some(instr_count);
        self.is_within_repeat_budget(instr_count)
    }

    /// Returns the number of instructions in the module, and updates `max_instr_count`.
    fn measure_iteration(&mut self) -> usize {
        let instr_count: usize = self.iter_bodies().map(Body::instr_count).sum();
        self.max_instr_count = self.max_instr_count.max(instr_count);
        instr_count
    }

    fn is_within_repeat_budget(&self, instr_count: usize) -> bool {
        instr_count <= BASE_REPEAT_BUDGET + REPEAT_BUDGET_PER_INSTR * self.max_instr_count
    }

    /// Calls `run_iteration` until it returns `false`.
    fn run_to_fixed_point(
        &mut self,
        run_iteration: impl Fn(&mut Self) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        // A converging pipeline needs at most one iteration for each instruction.
        let max_iterations =
            BASE_ITERATION_LIMIT + self.iter_bodies().map(Body::instr_count).sum::<usize>();
        for _ in 0..max_iterations {
            if !run_iteration(self)? {
                return Ok(());
            }
        }
        self.oscillating_passes = Some(Vec::new());
        for _ in 0..OSCILLATION_SAMPLE_ITERATIONS {
            if !run_iteration(self)? {
                self.oscillating_passes = None;
                return Ok(());
            }
        }
        Err(self.build_oscillation_error())
    }

    pub(super) fn build_oscillation_error(&mut self) -> Stop {
        let mut pass_names = self.oscillating_passes.take().unwrap_or_default();
        pass_names.sort_unstable();
        pass_names.dedup();
        PassError::Oscillation(pass_names).into()
    }

    #[cold]
    fn run_observed_stage(&mut self, index: usize, coverage: Coverage) -> Result<(), Stop> {
        let stage = &self.stages[index];
        let previous_revision = self.state.revision;
        self.observer
            .iter_mut()
            .try_for_each(|observer| observer.before(stage, self.state.get_module()))?;
        let outcome = self.run_stage(index, coverage);
        let changed = self.state.revision != previous_revision;
        match (&mut self.observer, &outcome) {
            (Some(observer), Ok(())) => observer.after(stage, self.state.get_module(), changed)?,
            (Some(observer), Err(Stop::Interrupted)) => {
                observer.stopped(stage, self.state.get_module())?
            }
            _ => {}
        }
        outcome
    }

    #[inline]
    fn get_checkpoint_mut(&mut self, position: usize, stage: usize) -> &mut Option<Checkpoint> {
        if self.checkpoints.get(position).is_none_or(Vec::is_empty) {
            self.allocate_checkpoints(position);
        }
        &mut self.checkpoints[position][stage]
    }

    #[cold]
    fn allocate_checkpoints(&mut self, position: usize) {
        if position >= self.checkpoints.len() {
            self.checkpoints
                .resize(self.state.module.bodies.len().max(1), Vec::new());
        }
        self.checkpoints[position] = vec![None; self.stages.len()];
    }

    /// Clears the checkpoints of the stage at `index`, or of every stage for `None`.
    pub(super) fn clear_checkpoints(&mut self, index: Option<usize>) {
        self.idle_revisions.fill(None);
        match index {
            None => self.checkpoints.clear(),
            Some(index) => self
                .checkpoints
                .iter_mut()
                .filter_map(|checkpoints| checkpoints.get_mut(index))
                .for_each(|checkpoint| *checkpoint = None),
        }
    }

    #[inline]
    fn run_stage(&mut self, index: usize, coverage: Coverage) -> Result<(), Stop> {
        let stage = &self.stages[index];
        if stage.requires_custom_form || self.validation.has_changes() {
            self.check_required_forms(stage)?;
        }
        if coverage == Coverage::Changes
            && stage.supervision == Supervision::None
            && self.idle_revisions[index] == Some(self.state.revision)
        {
            return Ok(());
        }
        if stage.supervision == Supervision::None {
            self.run_members(index, coverage)
        } else {
            self.run_validated_stage(index, coverage)
        }
    }

    pub(super) fn run_members(&mut self, index: usize, coverage: Coverage) -> Result<(), Stop> {
        let stage = &self.stages[index];
        let previous_revision = self.state.revision;
        if stage.members[0].pass.get_scope() == Scope::Module {
            self.run_module_stage(index)?;
        } else {
            for position in 0..self.state.module.bodies.len() {
                if let Some((func, checkpoint)) = self.find_pending_run(position, index, coverage) {
                    *self.get_checkpoint_mut(position, index) =
                        Some(self.run_function_stage(stage, func, checkpoint)?);
                }
            }
        }
        self.idle_revisions[index] = Some(previous_revision);
        Ok(())
    }

    /// The function at `position` and its checkpoint, if the stage at `index` may have work there.
    #[inline]
    pub(super) fn find_pending_run(
        &mut self,
        position: usize,
        index: usize,
        coverage: Coverage,
    ) -> Option<(Func, Option<Checkpoint>)> {
        let (func, body) = self.state.find_body_at(position)?;
        if !body.present_ops.intersects(&self.stages[index].matches) || body.is_import {
            return None;
        }
        let revision = body.journal.revision;
        let checkpoint = *self.get_checkpoint_mut(position, index);
        let needs_run = |checkpoint: Checkpoint| {
            checkpoint.revision != revision
                || coverage == Coverage::AllInstrs && !checkpoint.is_full_scan
        };
        checkpoint
            .is_none_or(needs_run)
            .then_some((func, checkpoint))
    }

    fn run_module_stage(&mut self, index: usize) -> Result<(), Stop> {
        let stage = &self.stages[index];
        let previous_revision = self.state.revision;
        if self
            .get_checkpoint_mut(0, index)
            .is_some_and(|checkpoint| checkpoint.revision == previous_revision)
        {
            return Ok(());
        }
        if stage.matches == OpSet::ALL
            || self
                .iter_bodies()
                .any(|body| body.present_ops.intersects(&stage.matches))
        {
            self.run_module_pass(&stage.members[0])?;
        }
        let revision = if stage.is_idempotent() {
            self.state.revision
        } else {
            previous_revision
        };
        *self.get_checkpoint_mut(0, index) = Some(Checkpoint {
            revision,
            journal: JournalPosition::default(),
            variable_changes: 0,
            is_full_scan: true,
        });
        Ok(())
    }

    pub(super) fn run_module_pass(&mut self, member: &Member) -> Result<(), Stop> {
        let Code::Whole(code) = member.pass.code else {
            unreachable!("a module pass visits no instruction")
        };
        let previous_revision = self.state.revision;
        self.state.leave_function();
        run_with_panic_guard(member.pass, || {
            code(
                &mut self.state,
                &member.pass.get_metadata().matches,
                &*member.settings,
            )
        })
        .map_err(|diagnostic| self.build_failure(member.pass, diagnostic))?;
        self.state.leave_function();
        self.state.stored_instr_count.take();
        self.record_rewrite(member.pass, previous_revision)
            .map(drop)
    }

    #[inline(never)]
    fn run_function_stage(
        &mut self,
        stage: &'a Stage,
        func: Func,
        checkpoint: Option<Checkpoint>,
    ) -> Result<Checkpoint, Stop> {
        self.state.enter_function(func);
        let previous_revision = self.state.body.journal.revision;
        let mut is_full_scan = true;
        let locality_check = LocalityCheck::begin(&self.state);
        match (&stage.dispatch, &stage.members[0]) {
            (Some(dispatch), _) => {
                let scope = match checkpoint
                    .filter(|checkpoint| checkpoint.variable_changes == self.variable_changes)
                {
                    Some(checkpoint) if checkpoint.revision == previous_revision => {
                        TraversalScope::UnboundedMembers
                    }
                    Some(checkpoint) => TraversalScope::Since(checkpoint.journal),
                    None => TraversalScope::Full,
                };
                self.run_fused_traversal(&stage.members, dispatch, scope)?;
                is_full_scan = !matches!(scope, TraversalScope::Since(_))
                    && self.state.body.journal.revision == previous_revision;
            }
            (None, member) => {
                self.run_function_pass(member, &member.pass.get_metadata().matches, |_| true)?
            }
        }
        if !locality_check.finish(&self.state) && stage.is_function_local {
            return Err(build_locality_error(stage));
        }
        let EditState { body, module, .. } = &mut self.state;
        if body.journal.revision != previous_revision && body.is_sparse() {
            let index = body.block_index().clone();
            body.compact_arenas(&mut module.globals, index.order());
        }
        let revision = if stage.is_idempotent() {
            body.journal.revision
        } else {
            previous_revision
        };
        Ok(Checkpoint {
            revision,
            journal: JournalPosition::from_end(body),
            variable_changes: self.variable_changes,
            is_full_scan,
        })
    }

    /// Runs one pass on the current function. An instruction pass visits the instructions whose
    /// opcode is in `ops` and satisfies `should_visit`.
    pub(super) fn run_function_pass(
        &mut self,
        member: &Member,
        ops: &'static OpSet,
        should_visit: impl Fn(Op) -> bool,
    ) -> Result<(), Stop> {
        let func = self.state.body.get_func();
        let mut previous_revision = self.state.revision;
        match member.pass.code {
            Code::Whole(code) => {
                run_with_panic_guard(member.pass, || {
                    code(&mut self.state, ops, &*member.settings)
                })
                .map_err(|diagnostic| self.build_failure(member.pass, diagnostic))?;
            }
            Code::Visit(code) => {
                let body = &self.state.body;
                collect_matching_instrs(body, &mut self.instr_list, ops);
                self.instr_list
                    .retain(|&instr| should_visit(body.get_op(instr)));
                for index in 0..self.instr_list.len() {
                    if !self.state.body.is_removed(self.instr_list[index]) {
                        self.visit_instr(member, code, self.instr_list[index])?;
                    }
                }
                previous_revision = self.state.revision;
            }
        }
        self.state.reenter_function(func);
        self.state.prune_blocks_if_needed();
        self.record_rewrite(member.pass, previous_revision)
            .map(drop)
    }

    /// Calls a pass on `instr`, and returns whether it changed anything.
    #[inline(always)]
    pub(super) fn visit_instr(
        &mut self,
        member: &Member,
        code: Visit,
        instr: Instr,
    ) -> Result<bool, Stop> {
        let previous_revision = self.state.revision;
        let func = self.state.body.get_func();
        self.state.set_cursor_at(instr);
        let outcome = self.call_pass(member, code, instr);
        self.finish_visit(member, outcome, instr, func, previous_revision)
    }

    /// Calls a pass without moving the cursor.
    #[inline(always)]
    pub(super) fn call_pass(
        &mut self,
        member: &Member,
        code: Visit,
        instr: Instr,
    ) -> Result<(), Diagnostic> {
        run_with_panic_guard(member.pass, || {
            code(&mut self.state, instr, &*member.settings)
        })
    }

    #[inline(always)]
    pub(super) fn finish_visit(
        &mut self,
        member: &Member,
        outcome: Result<(), Diagnostic>,
        instr: Instr,
        func: Func,
        previous_revision: u64,
    ) -> Result<bool, Stop> {
        self.state.reenter_function(func);
        outcome
            .map_err(|diagnostic| self.build_failure(member.pass, diagnostic.with_instr(instr)))?;
        self.record_rewrite(member.pass, previous_revision)
    }

    /// Records the edits of `pass` since `previous_revision`, and returns whether there were any.
    #[inline(always)]
    fn record_rewrite(
        &mut self,
        pass: &'static PassInfo,
        previous_revision: u64,
    ) -> Result<bool, Stop> {
        if self.state.revision == previous_revision {
            return Ok(false);
        }
        let effects = self.state.take_effects();
        let rule = self.state.fired_rule.take();
        if self.state.is_supervised() {
            self.validation.record_modifying_pass(pass);
        }
        self.variable_changes += u32::from(effects.contains(Effects::VARIABLES));
        self.oscillating_passes
            .iter_mut()
            .for_each(|pass_names| pass_names.push(pass.name));
        if let Some(observer) = &mut self.observer
            && observer
                .rewrite(&Rewrite {
                    pass,
                    effects,
                    rule,
                    state: &self.state,
                })?
                .is_break()
        {
            return Err(Stop::Interrupted);
        }
        Ok(true)
    }

    #[cold]
    pub(super) fn build_failure(&self, pass: &'static PassInfo, diagnostic: Diagnostic) -> Stop {
        let cause = *diagnostic.0;
        PassError::Failed {
            pass: pass.name,
            location: self.describe_location(cause.instr),
            message: cause.message,
        }
        .into()
    }

    /// The current function and `instr`, as a phrase with a leading space.
    pub(super) fn describe_location(&self, instr: Option<Instr>) -> String {
        let ir = self.state.as_view();
        let Some(func) = ir.func else {
            return String::new();
        };
        let mut location = format!(" in {}", describe_function(ir.globals, func));
        if let Some(instr) = instr.filter(|&instr| instr.index() < ir.get_instr_capacity()) {
            location += &format!(", at a {}", ir.get_op(instr));
        }
        location
    }
}

pub(super) fn describe_function(globals: &Globals, func: Func) -> String {
    match globals.get_name(func) {
        Some(name) => format!("function `{}`", name.escape_debug()),
        None => format!(
            "function number {}",
            globals
                .iter_all_functions()
                .take_while(|&other| other != func)
                .count()
                + 1
        ),
    }
}
