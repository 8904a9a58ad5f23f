//! The observer that checks each pass against its contract.

use super::fingerprint::Fingerprint;
use super::run::{Run, Stop, describe_function, run_pipeline};
use super::schedule::Member;
use super::{Observer, PassError, PassManager, Rewrite, Stage};
use crate::effects::Effects;
use crate::ir::{Func, Module};
use crate::pass::{Forms, PassInfo, Scope, list_flag_names};
use crate::text::add_printed_context;
use crate::validate::{ValidationError, validate, validate_links};
use shadewright_ops::OpSet;
use std::ops::ControlFlow;

#[derive(Default)]
struct Checker {
    /// The number of stages that have started.
    started_stage_count: usize,
    /// The stage in which the module is checked after every rewrite.
    strict_stage: Option<usize>,
    /// Whether the latest stage has passed its checks.
    has_passed: bool,
    /// The module as of the last stage.
    fingerprint: Fingerprint,
    /// The revision of each function when the stage started.
    revisions: Vec<u64>,
    /// The passes that changed the module in this stage.
    modifying_passes: Vec<&'static PassInfo>,
    /// The copy of the module on which skipped work is rerun, until a stage changes the module.
    scratch_run: Option<Run<'static>>,
}

pub(super) fn run_with_checks(
    manager: &PassManager,
    module: &mut Module,
    outer: &mut dyn Observer,
    inner: &mut dyn Observer,
) -> Result<bool, PassError> {
    validate_with_context(module).map_err(|error| PassError::InvalidInput(error.to_string()))?;
    let mut input = module.clone();
    let mut checker = Checker::new(module, None);
    let outcome = run_pipeline(
        manager,
        module,
        Some(&mut (outer, &mut (&mut checker, inner))),
        true,
    );
    // Runs are deterministic, so a second run can check each rewrite of only the stage that failed.
    if !checker.has_passed
        && matches!(&outcome, Err(PassError::Rejected { passes, .. }) if passes.len() > 1)
    {
        let mut strict_checker = Checker::new(&input, Some(checker.started_stage_count));
        run_pipeline(manager, &mut input, Some(&mut strict_checker), true)?;
    }
    outcome
}

pub(super) fn build_rejection(passes: &[&'static PassInfo], reason: String) -> PassError {
    PassError::Rejected {
        passes: passes.iter().map(|pass| pass.name).collect(),
        reason,
    }
}

fn format_flag_list(set: impl bitflags::Flags) -> String {
    format!("`{}`", list_flag_names(set).join("`, `"))
}

/// As [`crate::validate::validate_deeply`], but the error quotes the instruction if the module can be printed.
pub(super) fn validate_with_context(module: &Module) -> Result<(), ValidationError> {
    validate_links(module)?;
    validate(module).map_err(|error| add_printed_context(module, error))
}

/// Checks that the IR and its cached analyses are valid.
fn check_module(module: &Module) -> Result<(), String> {
    validate_with_context(module).map_err(|error| format!("the IR is not valid: {error}"))?;
    module
        .iter_functions()
        .try_for_each(|func| match module.get_view(func).find_stale_analyses() {
            stale if stale.is_empty() => Ok(()),
            stale => Err(format!(
                "the cached `{}` of {} is stale",
                stale.join("`, `"),
                describe_function(module, func)
            )),
        })
}

impl Checker {
    fn new(module: &Module, strict_stage: Option<usize>) -> Checker {
        Checker {
            strict_stage,
            fingerprint: Fingerprint::from_module(module),
            ..Checker::default()
        }
    }

    /// Runs `member` on the functions and instructions that the manager skips for it, and returns
    /// an error if that changes `module`.
    fn check_skipped(
        &self,
        stage: &Stage,
        member: &Member,
        module: &Module,
        run: &mut Run,
    ) -> Result<(), String> {
        let is_unchanged = |func: Func| {
            self.revisions.get(module.get_body_index(func))
                == Some(&module.get_body(func).journal.revision)
        };
        let check_outcome = |run: &Run, outcome: Result<(), Stop>, func: Option<Func>| {
            if outcome.is_ok() && run.state.revision == 0 {
                return Ok(());
            }
            let location = func.map_or("the module".to_string(), |func| {
                describe_function(module, func)
            });
            if member.pass.is_idempotent && !self.modifying_passes.is_empty() {
                return Err(format!(
                    "it claims to be idempotent, but a second run changes {location}"
                ));
            }
            Err(format!(
                "it would have changed {location}, where it was skipped; does it depend on instructions that it does not match?"
            ))
        };
        run.state.supervision = stage.supervision;
        if member.pass.get_scope() == Scope::Module {
            let has_converged = stage.is_idempotent() || self.modifying_passes.is_empty();
            let outcome = if has_converged {
                run.run_module_pass(member)
            } else {
                Ok(())
            };
            return check_outcome(run, outcome, None);
        }
        // A pass with unbounded match depth visits all its matches before a fixed point ends;
        // `repeat` does not guarantee that.
        let has_final_scan = stage.dispatch.is_some() && member.pass.max_match_depth.is_none();
        for func in module
            .iter_functions()
            .filter(|&func| stage.is_idempotent() || is_unchanged(func))
        {
            run.state.enter_function(func);
            let outcome = run.run_function_pass(member, &OpSet::ALL, |op| {
                !(has_final_scan && member.pass.matches.contains(op))
            });
            check_outcome(run, outcome, Some(func))?;
        }
        Ok(())
    }
}

impl Observer for Checker {
    fn before(&mut self, _: &Stage, module: &Module) -> Result<(), PassError> {
        self.started_stage_count += 1;
        self.has_passed = false;
        self.modifying_passes.clear();
        self.revisions = module
            .bodies
            .iter()
            .map(|body| body.journal.revision)
            .collect();
        // Staleness can be detected only for an analysis that is cached.
        module
            .iter_functions()
            .for_each(|func| module.get_view(func).compute_all_analyses());
        Ok(())
    }

    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        let pass = rewrite.pass;
        let allowed = rewrite.pass.get_effects();
        if !self.modifying_passes.contains(&pass) {
            self.modifying_passes.push(pass);
        }
        // An undeclared effect is allowed if it invalidates only analyses and forms that the
        // declared effects invalidate too.
        let is_covered = |effect: &Effects| {
            allowed
                .get_invalidated_analyses()
                .contains(effect.get_invalidated_analyses())
                && Forms::from_breaking_effects(allowed)
                    .contains(Forms::from_breaking_effects(*effect))
        };
        let undeclared_effects: Effects = rewrite
            .effects
            .iter()
            .filter(|effect| !is_covered(effect))
            .collect();
        if !undeclared_effects.is_empty() {
            let reason = format!(
                "an editor method had the effect {}, which it does not declare",
                format_flag_list(undeclared_effects)
            );
            return Err(build_rejection(&[pass], reason));
        }
        if self.strict_stage == Some(self.started_stage_count) {
            check_module(&rewrite.to_module())
                .map_err(|reason| build_rejection(&[pass], reason))?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn after(&mut self, stage: &Stage, module: &Module, changed: bool) -> Result<(), PassError> {
        let passes: Vec<_> = stage.iter_passes().collect();
        if changed {
            check_module(module)
                .map_err(|reason| build_rejection(&self.modifying_passes, reason))?;
            self.fingerprint = Fingerprint::from_module(module);
            self.scratch_run = None;
        } else if !self.fingerprint.matches(module) {
            return Err(build_rejection(
                &passes,
                "the module changed, but no edit was recorded".to_string(),
            ));
        }
        // A pass that changes nothing leaves the copy unmodified, so the next pass can reuse it.
        let mut scratch_run = self
            .scratch_run
            .take()
            .unwrap_or_else(|| Run::new(module.clone(), &[], None));
        for member in &stage.members {
            if let Some(missing) = member
                .pass
                .ensured_forms
                .iter()
                .find(|form| !form.is_satisfied_by(module))
            {
                return Err(build_rejection(
                    &[member.pass],
                    format!(
                        "it ensures `{}`, but the module is not in that form",
                        missing.name
                    ),
                ));
            }
            self.check_skipped(stage, member, module, &mut scratch_run)
                .map_err(|reason| build_rejection(&[member.pass], reason))?;
        }
        self.scratch_run = Some(scratch_run);
        self.has_passed = true;
        Ok(())
    }

    /// An interrupted stage guarantees only valid IR.
    fn stopped(&mut self, _: &Stage, module: &Module) -> Result<(), PassError> {
        check_module(module).map_err(|reason| build_rejection(&self.modifying_passes, reason))?;
        self.has_passed = true;
        Ok(())
    }
}
