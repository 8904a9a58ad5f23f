//! Runs a pipeline, and the module after each pass that changed it.

use crate::test_suite::TestSuite;
use crate::{Mismatch, Sampling, VerificationResult};
use shadewright_ir::ir::Module;
use shadewright_ir::manager::{Limit, Observer, PassError, PassManager, Rewrite, Stage};
use std::ops::ControlFlow;

struct Verifier {
    test_suite: TestSuite,
    /// The module after the last comparison, and the number of rewrites up to it.
    latest: Module,
    compared_rewrite_count: u64,
    /// The pass of each rewrite since then.
    rewrite_passes: Vec<&'static str>,
    mismatch: Option<Mismatch>,
}

/// Runs the passes, and fails at the first rewrite that changes the module's behaviour on seeded
/// inputs.
///
/// With `checks`, each pass is first checked against its contract, as in
/// [`PassManager::run_checked`]. `observer` is called for each stage before it is checked; `&mut
/// ()` observes nothing.
pub fn verify(
    manager: &PassManager,
    module: &mut Module,
    checks: bool,
    observer: &mut dyn Observer,
) -> Result<VerificationResult, PassError> {
    verify_on(&Sampling::default(), manager, module, checks, observer)
}

/// As [`verify`], on the runs that `sampling` selects.
pub fn verify_on(
    sampling: &Sampling,
    manager: &PassManager,
    module: &mut Module,
    checks: bool,
    observer: &mut dyn Observer,
) -> Result<VerificationResult, PassError> {
    let input = module.clone();
    let mut verifier = Verifier {
        test_suite: TestSuite::new(module, sampling),
        latest: module.clone(),
        compared_rewrite_count: 0,
        rewrite_passes: Vec::new(),
        mismatch: None,
    };
    // The checker runs after `observer` and before `verifier`, since only valid IR can be
    // interpreted.
    let outcome = if checks {
        manager.run_checked_between(module, &mut verifier, observer)
    } else {
        manager.run_observed(module, &mut (&mut verifier, observer))
    };
    match verifier.mismatch.take() {
        Some(mismatch) => Err(verifier.find_faulty_rewrite(manager, &input, mismatch)),
        None => outcome.map(|_| verifier.test_suite.get_result(&input)),
    }
}

impl Verifier {
    /// Bisects the rewrites of the stage that failed. Runs are deterministic, so any of their
    /// states can be reproduced.
    fn find_faulty_rewrite(
        &self,
        manager: &PassManager,
        input: &Module,
        mut mismatch: Mismatch,
    ) -> PassError {
        let mut passing_count = 0;
        let mut failing_count = self.rewrite_passes.len();
        while failing_count - passing_count > 1 {
            let middle = passing_count.midpoint(failing_count);
            let mut module = input.clone();
            _ = manager.run_observed(
                &mut module,
                &mut Limit::new(self.compared_rewrite_count + middle as u64),
            );
            match self
                .test_suite
                .clone()
                .compare_next(&self.latest, &module, &[])
            {
                Ok(()) => passing_count = middle,
                Err(earlier_mismatch) => {
                    failing_count = middle;
                    mismatch = earlier_mismatch;
                }
            }
        }
        PassError::Miscompiled {
            pass: self.rewrite_passes[failing_count - 1],
            rewrite: self.compared_rewrite_count + failing_count as u64,
            seed: mismatch.seed,
            step_count: mismatch.steps,
            report: mismatch.to_string(),
        }
    }
}

impl Observer for Verifier {
    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        self.rewrite_passes.push(rewrite.pass.name);
        Ok(ControlFlow::Continue(()))
    }

    fn after(&mut self, _: &Stage, module: &Module, _: bool) -> Result<(), PassError> {
        if self.rewrite_passes.is_empty() {
            return Ok(());
        }
        let mut passes = self.rewrite_passes.clone();
        passes.sort_unstable();
        passes.dedup();
        if let Err(mismatch) = self.test_suite.compare_next(&self.latest, module, &passes) {
            let reason = self.mismatch.insert(mismatch).to_string();
            return Err(PassError::Rejected { passes, reason });
        }
        self.compared_rewrite_count += self.rewrite_passes.drain(..).len() as u64;
        self.latest = module.clone();
        Ok(())
    }
}
