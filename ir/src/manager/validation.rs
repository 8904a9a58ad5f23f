//! Maintains the contracts that the type system cannot enforce, around the stages of validated
//! passes.
//!
//! After such a stage has changed the module, the module is validated, its new capabilities and
//! extensions are declared, and float protection is recomputed. Forms are checked again when a pass
//! next requires them. A pipeline of standard optimizations has no such stage.

use super::check::{build_rejection, validate_with_context};
use super::panic::{build_panic_error, take_unwound_pass};
use super::requirements::{Need, find_unmet_needs};
use super::run::{Run, Stop};
use super::schedule::Coverage;
use super::{PassError, Stage};
use crate::analysis::protect_floats;
use crate::edit::Supervision;
use crate::edit::misuse::{Misuse, catch_misuse};
use crate::effects::AllEffects;
use crate::pass::{Diagnostic, Form, Forms, PassInfo};

/// The revisions, at the start of a stage's last run, of the state that it can read outside the
/// current function.
#[derive(Clone, Copy)]
struct StageInputs {
    declaration_revision: u64,
    /// Present if it accessed another function.
    module_revision: Option<u64>,
}

#[derive(Default)]
pub(super) struct ValidationState {
    /// Whether the checker reports invalid IR, which it does after the inner observers were called.
    pub(super) has_checker: bool,
    /// Indexed by stage.
    inputs: Vec<Option<StageInputs>>,
    /// The requirements that were unmet before any validated pass ran. They are not attributed to a
    /// pass.
    initial_requirements: Option<Vec<Need>>,
    /// The passes that have changed the module in the current stage.
    modifying_passes: Vec<&'static PassInfo>,
    /// The `modifying_passes` of the last validated stage that changed the module.
    last_modifying_passes: Vec<&'static PassInfo>,
    /// The built-in forms that have not been checked since then.
    unchecked_forms: Forms,
}

impl ValidationState {
    #[inline]
    pub(super) fn has_changes(&self) -> bool {
        !self.unchecked_forms.is_empty()
    }

    pub(super) fn record_modifying_pass(&mut self, pass: &'static PassInfo) {
        if !self.modifying_passes.contains(&pass) {
            self.modifying_passes.push(pass);
        }
    }
}

impl Run<'_> {
    pub(super) fn check_listed_forms(&mut self, forms: &[Form]) -> Result<(), Stop> {
        self.check_forms(Form::collect_built_in(forms))?;
        let module = self.state.get_module();
        match forms
            .iter()
            .find(|form| form.is_custom() && !form.is_satisfied_by(module))
        {
            Some(missing) => Err(PassError::MissingCustomForm(missing.name).into()),
            None => Ok(()),
        }
    }

    /// Checks the forms that `stage` requires. This detects an incorrect `ensures`, and an edit
    /// that broke a form through its arguments.
    #[cold]
    pub(super) fn check_required_forms(&mut self, stage: &Stage) -> Result<(), Stop> {
        for pass in stage.iter_passes() {
            let built_in = (pass.requires & self.validation.unchecked_forms)
                .iter()
                .map(Form::from_built_in);
            self.validation.unchecked_forms -= pass.requires;
            let custom = pass.required_forms.iter().copied().filter(Form::is_custom);
            if let Some(missing) = built_in
                .chain(custom)
                .find(|form| !form.is_satisfied_by(self.state.get_module()))
            {
                let modifying_passes = &self.validation.last_modifying_passes;
                let last_change = modifying_passes.last().map_or(String::new(), |last| {
                    format!(
                        "; the last validated pass that changed it was `{}`",
                        last.name
                    )
                });
                let message = format!(
                    "it requires the form `{}`, which the module is not in{last_change}",
                    missing.name
                );
                return Err(self.build_failure(pass, Diagnostic::new(message)));
            }
        }
        Ok(())
    }

    #[cold]
    pub(super) fn run_validated_stage(
        &mut self,
        index: usize,
        coverage: Coverage,
    ) -> Result<(), Stop> {
        let stage = &self.stages[index];
        if self.validation.initial_requirements.is_none() {
            self.validation.initial_requirements = Some(find_unmet_needs(self.state.get_module()));
        }
        let revision = self.state.revision;
        let declaration_revision = self.state.module.revision;
        self.validation.inputs.resize(self.stages.len(), None);
        let previous = self.validation.inputs[index];
        if previous.is_some_and(|inputs| {
            inputs.declaration_revision != declaration_revision
                || inputs.module_revision.is_some_and(|old| old != revision)
        }) {
            self.clear_checkpoints(Some(index));
        }
        self.state
            .reads_other_functions
            .set(previous.is_some_and(|inputs| inputs.module_revision.is_some()));
        self.state.supervision = stage.supervision;
        let outcome = catch_misuse(|| {
            self.run_members(index, coverage)?;
            self.state.leave_function();
            if self.state.revision != revision {
                self.restore_contracts()?;
            }
            Ok(())
        });
        self.state.supervision = Supervision::None;
        let module_revision = self.state.reads_other_functions.get().then_some(revision);
        self.validation.inputs[index] = Some(StageInputs {
            declaration_revision,
            module_revision,
        });
        if self.state.module.revision != declaration_revision {
            // Standard passes read the header too.
            self.clear_checkpoints(None);
        }
        outcome.unwrap_or_else(|payload| {
            // The interrupted edit may have left a function that cannot be traversed.
            self.state.needs_pruning = false;
            let Some(Misuse(message)) = payload.downcast_ref() else {
                return Err(build_panic_error(&*payload).into());
            };
            Err(PassError::InvalidEdit {
                pass: take_unwound_pass().unwrap_or(stage.members[0].pass.name),
                location: self.describe_location(self.state.current_instr),
                message: message.clone(),
            }
            .into())
        })
    }

    fn restore_contracts(&mut self) -> Result<(), PassError> {
        let passes = std::mem::take(&mut self.validation.modifying_passes);
        let reject =
            |reason: String| build_rejection(&passes, format!("the IR is not valid: {reason}"));
        match validate_with_context(&self.state.module) {
            Ok(()) => {}
            Err(_) if self.validation.has_checker => return Ok(()),
            Err(error) => return Err(reject(error.to_string())),
        }
        // A new capability can require an extension in turn.
        while let requirements @ [_, ..] = &self.find_new_requirements()[..] {
            let mut editor = self.state.get_editor::<AllEffects>();
            for requirement in requirements {
                match requirement {
                    &Need::Capability(capability) => editor.add_capability(capability),
                    Need::Extension(name) => editor.add_extension(name),
                    &Need::ExecutionMode(func, mode) => editor.add_execution_mode(func, mode, &[]),
                    Need::Unsatisfiable(reason) => return Err(reject(reason.clone())),
                }
            }
        }
        self.state.take_effects();
        protect_floats(&mut self.state.module);
        self.validation.unchecked_forms = Forms::all();
        self.validation.last_modifying_passes = passes;
        Ok(())
    }

    fn find_new_requirements(&self) -> Vec<Need> {
        let mut requirements = find_unmet_needs(&self.state.module);
        requirements.retain(|requirement| {
            !self
                .validation
                .initial_requirements
                .iter()
                .flatten()
                .any(|initial| initial == requirement)
        });
        requirements
    }
}
