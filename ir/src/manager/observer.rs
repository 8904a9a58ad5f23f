//! The callback interface for instrumenting a run.

use super::{PassError, Stage};
use crate::edit::EditState;
use crate::effects::Effects;
use crate::ir::{Func, Module, View};
use crate::pass::PassInfo;
use std::ops::ControlFlow;

/// Receives the events of a run. An error from any method ends the run with that error.
#[allow(unused_variables)]
pub trait Observer {
    /// A stage is about to run on the module, though it may skip every function.
    fn before(&mut self, stage: &Stage, module: &Module) -> Result<(), PassError> {
        Ok(())
    }

    /// One call of a pass changed the module. `Break` ends the run without an error, after
    /// [`stopped`](Self::stopped).
    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        Ok(ControlFlow::Continue(()))
    }

    /// A stage has finished; `changed` is whether it recorded a change.
    fn after(&mut self, stage: &Stage, module: &Module, changed: bool) -> Result<(), PassError> {
        Ok(())
    }

    /// A stage was stopped early. This is called instead of [`after`](Self::after).
    fn stopped(&mut self, stage: &Stage, module: &Module) -> Result<(), PassError> {
        self.after(stage, module, true)
    }
}

/// Observes nothing.
impl Observer for () {}

/// An observer that may be disabled.
impl<A: Observer> Observer for Option<A> {
    fn before(&mut self, stage: &Stage, module: &Module) -> Result<(), PassError> {
        self.as_mut()
            .map_or(Ok(()), |observer| observer.before(stage, module))
    }

    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        self.as_mut()
            .map_or(Ok(ControlFlow::Continue(())), |observer| {
                observer.rewrite(rewrite)
            })
    }

    fn after(&mut self, stage: &Stage, module: &Module, changed: bool) -> Result<(), PassError> {
        self.as_mut()
            .map_or(Ok(()), |observer| observer.after(stage, module, changed))
    }

    fn stopped(&mut self, stage: &Stage, module: &Module) -> Result<(), PassError> {
        self.as_mut()
            .map_or(Ok(()), |observer| observer.stopped(stage, module))
    }
}

/// Two nested observers: the first is called first when a stage starts, and last when it ends.
impl<A: Observer + ?Sized, B: Observer + ?Sized> Observer for (&mut A, &mut B) {
    fn before(&mut self, stage: &Stage, module: &Module) -> Result<(), PassError> {
        self.0
            .before(stage, module)
            .and_then(|()| self.1.before(stage, module))
    }

    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        let inner = self.1.rewrite(rewrite)?;
        let outer = self.0.rewrite(rewrite)?;
        Ok(if inner.is_break() { inner } else { outer })
    }

    fn after(&mut self, stage: &Stage, module: &Module, changed: bool) -> Result<(), PassError> {
        self.1
            .after(stage, module, changed)
            .and_then(|()| self.0.after(stage, module, changed))
    }

    fn stopped(&mut self, stage: &Stage, module: &Module) -> Result<(), PassError> {
        self.1
            .stopped(stage, module)
            .and_then(|()| self.0.stopped(stage, module))
    }
}

/// Ends a run after a number of rewrites.
#[derive(Clone, Debug)]
pub struct Limit {
    remaining_count: u64,
    /// The pass that made the last rewrite, if the limit was reached.
    pub last_pass: Option<&'static PassInfo>,
    /// The rule that made that rewrite, if any.
    pub rule: Option<&'static str>,
}

impl Limit {
    /// Allows `rewrites`, but at least one.
    pub fn new(rewrites: u64) -> Limit {
        Limit {
            remaining_count: rewrites,
            last_pass: None,
            rule: None,
        }
    }

    /// The number of rewrites that remain before the limit.
    pub fn get_remaining_count(&self) -> u64 {
        self.remaining_count
    }
}

impl Observer for Limit {
    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        self.remaining_count = self.remaining_count.saturating_sub(1);
        self.last_pass = (self.remaining_count == 0).then_some(rewrite.pass);
        self.rule = self.last_pass.and(rewrite.rule);
        Ok(if self.remaining_count == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }
}

/// One call of a pass that changed the module: a visit of an instruction, or a run on a function or
/// the module.
pub struct Rewrite<'a> {
    /// The pass.
    pub pass: &'static PassInfo,
    /// The effects that the editor recorded.
    pub effects: Effects,
    /// The name of the algebraic rule that fired, or of the last if several did.
    pub rule: Option<&'static str>,
    pub(super) state: &'a EditState,
}

impl Rewrite<'_> {
    /// The function that the pass ran on, unless it is a module pass.
    pub fn get_function(&self) -> Option<(Func, View<'_>)> {
        self.state
            .body
            .func
            .map(|func| (func, self.state.as_view()))
    }

    /// A copy of the whole module in its current state.
    pub fn to_module(&self) -> Module {
        let mut copy = EditState::new(self.state.module.clone());
        copy.body = self.state.body.clone();
        copy.needs_pruning = self.state.needs_pruning;
        copy.into_module()
    }
}
