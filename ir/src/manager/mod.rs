//! Runs pipelines, and skips the work that cannot change anything.
//!
//! - A pass is skipped for a function that lacks its opcodes, or that has not changed since the
//!   pass last ran on it.
//! - Inside a fixed point, adjacent instruction passes without state are fused into one traversal.
//!   It immediately visits what a rewrite builds or changes, and in later iterations only what
//!   other passes modified. Passes with unbounded match depth scan the whole function once more
//!   before the outermost fixed point ends.
//! - Outside a fixed point, an instruction pass visits each instruction once and never its own
//!   output.
//!
//! The output of a [validated](PassInfo::is_validated) pass is checked whenever it changes the module.
//!
//! An [`Observer`] is called for every stage and rewrite. It cannot change the output, except by
//! stopping the run.

mod check;
mod error;
mod fingerprint;
mod fused_traversal;
mod locality;
mod observer;
mod output_rules;
mod panic;
mod parallel;
mod requirements;
mod run;
mod schedule;
#[cfg(test)]
mod tests;
mod validation;

pub use error::PassError;
pub use observer::{Limit, Observer, Rewrite};
pub use panic::catch_panic;
pub use parallel::Threads;
pub use schedule::Stage;

use crate::ir::Module;
use crate::pass::generated::get_options_mut;
use crate::pass::{self, Forms, Options, Pass, PassInfo, Pipeline, PipelineError, Registry, Step};
use schedule::{Schedule, StepSettings};

/// A pipeline that is ready to run, on any number of modules and threads.
pub struct PassManager {
    schedule: Schedule,
    input_forms: Forms,
    threads: Threads,
}

/// Collects pipelines and pipeline text into one [`PassManager`].
#[derive(Default)]
pub struct PipelineBuilder {
    steps: Vec<Step>,
    /// One for each pass among the steps.
    settings: Vec<StepSettings>,
    providers: Vec<&'static PassInfo>,
    trusts_all_passes: bool,
}

impl PipelineBuilder {
    /// Appends a pipeline.
    pub fn push(&mut self, pipeline: Pipeline) -> &mut Self {
        for &step in pipeline.get_steps() {
            if let Step::Pass(pass, configure) = step {
                let mut settings = (pass.default_settings)();
                configure(&mut *settings);
                self.settings.push(StepSettings {
                    settings,
                    origin: Some(configure as usize),
                });
            }
            self.steps.push(step);
        }
        self
    }

    /// Runs the passes of other crates as fast as the standard ones: fused with them, and without
    /// validation. The application is then responsible for their output and for float protection.
    pub fn trust_all_passes(&mut self) -> &mut Self {
        self.trusts_all_passes = true;
        self
    }

    /// Appends one pass, with options that are known only at run time.
    pub fn push_configured<O: Options, R>(
        &mut self,
        pass: &'static Pass<O, R>,
        configure: impl FnOnce(&mut O),
    ) -> &mut Self {
        let mut settings = (pass.default_settings)();
        configure(get_options_mut(&mut *settings));
        self.steps.push(Step::Pass(pass.get_info(), |_| {}));
        self.settings.push(settings.into());
        self
    }

    /// Appends text such as `a, b{key=value}, fixpoint(c, d)`.
    pub fn push_text(
        &mut self,
        text: &str,
        registry: &Registry,
    ) -> Result<&mut Self, PipelineError> {
        let (steps, settings) = pass::parse_pipeline(text, registry)?;
        self.steps.extend(steps);
        self.settings
            .extend(settings.into_iter().map(StepSettings::from));
        self.providers.extend(registry.get_passes());
        Ok(self)
    }

    /// The forms in `Forms::INITIAL` that the passes appended so far may leave broken.
    pub fn get_broken_forms(&self) -> Forms {
        let apply_step = |broken: Forms, step: &Step| match step {
            Step::Pass(pass, _) => (broken - pass.ensures) | pass.get_broken_forms(),
            _ => broken,
        };
        self.steps.iter().fold(Forms::empty(), apply_step) & Forms::INITIAL
    }

    /// Removes every occurrence of the pass `name`, and returns whether there was one.
    pub fn disable_pass(&mut self, name: &str) -> bool {
        let old_count = self.steps.len();
        let mut is_kept = self.steps.iter().filter_map(|step| match step {
            Step::Pass(pass, _) => Some(pass.name != name),
            _ => None,
        });
        self.settings
            .retain(|_| is_kept.next().expect("each pass has its settings"));
        self.steps
            .retain(|step| !matches!(step, Step::Pass(pass, _) if pass.name == name));
        self.steps.len() != old_count
    }

    /// Checks the order of the appended steps, and builds the manager.
    pub fn build(self) -> Result<PassManager, PipelineError> {
        let format_error = |violation: pass::OrderViolation| {
            violation
                .format_message(&self.steps, &self.providers)
                .as_str()
                .to_string()
        };
        let input_forms = pass::check_order(&self.steps)
            .map_err(format_error)
            .map_err(PipelineError::Order)?;
        Ok(PassManager {
            schedule: Schedule::new(&self.steps, self.settings, self.trusts_all_passes),
            input_forms,
            threads: Threads::ONE,
        })
    }
}

impl PassManager {
    /// Prepares a pipeline.
    pub fn new(pipeline: Pipeline) -> PassManager {
        let mut builder = PipelineBuilder::default();
        builder.push(pipeline);
        builder.build().expect("`pipeline!` has checked the order")
    }

    /// Prepares text such as `a, b{key=value}, fixpoint(c, d)`.
    pub fn parse(text: &str, registry: &Registry) -> Result<PassManager, PipelineError> {
        let mut builder = PipelineBuilder::default();
        builder.push_text(text, registry)?;
        builder.build()
    }

    /// Changes the options of every use of `pass`, for values that are known only at run time.
    ///
    /// # Panics
    /// If the pipeline does not have the pass.
    #[must_use]
    #[track_caller]
    pub fn with_options<O: Options, R>(
        mut self,
        pass: &'static Pass<O, R>,
        mut configure: impl FnMut(&mut O),
    ) -> PassManager {
        let members = self
            .schedule
            .stages
            .iter_mut()
            .flat_map(|stage| &mut stage.members);
        let mut uses = members
            .filter(|member| member.pass == pass.get_info())
            .peekable();
        assert!(
            uses.peek().is_some(),
            "the pipeline does not have the pass `{}`",
            pass.name
        );
        uses.for_each(|member| configure(get_options_mut(&mut *member.settings)));
        self
    }

    /// Lets [`run`](Self::run) process the functions of a large module on up to four threads. The module is written with
    /// the same bytes on any number.
    #[must_use]
    pub fn with_threads(mut self, threads: Threads) -> PassManager {
        self.threads = threads;
        self
    }

    /// The passes that it runs. A pass may occur several times.
    pub fn iter_passes(&self) -> impl Iterator<Item = &'static PassInfo> + '_ {
        self.schedule.stages.iter().flat_map(Stage::iter_passes)
    }

    /// Runs the passes, and returns whether they changed `module`. After an error, `module` may be
    /// partially rewritten.
    pub fn run(&self, module: &mut Module) -> Result<bool, PassError> {
        run::run_pipeline(self, module, None, false)
    }

    /// As [`run`](Self::run), with an observer.
    pub fn run_observed(
        &self,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<bool, PassError> {
        run::run_pipeline(self, module, Some(observer), false)
    }

    /// Like [`run`](Self::run), but checks each pass against its contract. The output is the same.
    ///
    /// The IR and the cached analyses must be valid, and the module must be in the ensured forms. A
    /// pass that recorded no change must have made none, and skipped work must change nothing.
    pub fn run_checked(&self, module: &mut Module) -> Result<bool, PassError> {
        check::run_with_checks(self, module, &mut (), &mut ())
    }

    /// Like [`run_checked`](Self::run_checked), with observers: `inner` is called before the checks
    /// of a stage, and `outer` only after they have passed.
    pub fn run_checked_between(
        &self,
        module: &mut Module,
        outer: &mut dyn Observer,
        inner: &mut dyn Observer,
    ) -> Result<bool, PassError> {
        check::run_with_checks(self, module, outer, inner)
    }
}

impl Pipeline {
    /// Runs the passes once; see [`PassManager::run`]. For many modules, prepare a [`PassManager`].
    pub fn run(self, module: &mut Module) -> Result<bool, PassError> {
        PassManager::new(self).run(module)
    }
}
