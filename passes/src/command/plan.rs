//! The passes to run, and the checks to run them under.

use super::args::collect_optimizer_flags;
use super::definition::Command;
use super::error::CommandError;
use crate::interpret::{Sampling, VerificationResult, verify_on};
use crate::ir::Module;
use crate::manager::{Limit, Observer, PassError};
use crate::passes::fixup_deref_modes;
use crate::{Optimizer, OptimizerFlags, pipeline};
use clap::ArgMatches;

#[derive(Clone, Copy, Default)]
pub(super) struct Checks {
    pub check: bool,
    pub verify: bool,
}

pub(super) struct Plan {
    pub optimizer: Optimizer,
    pub checks: Checks,
    pub sampling: Sampling,
    pub rewrite_limit: Option<u64>,
    /// The command-line arguments that select these passes and `rewrite_limit`.
    pub arguments: Vec<String>,
}

/// The result of a run without an error.
#[derive(Default)]
pub(super) struct RunSummary {
    pub verification: Option<VerificationResult>,
    /// Where `--limit` stopped the run.
    pub limit_message: Option<String>,
}

impl RunSummary {
    pub fn format_messages(&self) -> impl Iterator<Item = String> {
        self.limit_message
            .iter()
            .cloned()
            .chain(self.verification.iter().map(ToString::to_string))
    }
}

impl Plan {
    pub fn from_matches(command: &Command, matches: &ArgMatches) -> Result<Plan, CommandError> {
        Plan::from_flags(
            command,
            &collect_optimizer_flags(command, matches)?,
            matches,
        )
    }

    /// The passes of `flags`, with the checks of `matches`.
    pub fn from_flags(
        command: &Command,
        flags: &OptimizerFlags,
        matches: &ArgMatches,
    ) -> Result<Plan, CommandError> {
        let rewrite_limit = matches.get_one::<u64>("limit").copied();
        let mut arguments = flags.pass_arguments().to_vec();
        arguments.extend(rewrite_limit.map(|limit| format!("--limit={limit}")));
        Ok(Plan {
            optimizer: flags
                .build_optimizer(command.load_registry)
                .map_err(CommandError::from_usage_message)?,
            checks: Checks {
                check: matches.get_flag("check"),
                verify: matches.get_flag("verify"),
            },
            sampling: Sampling {
                seeds: matches.get_one("verify-seeds").cloned(),
                step_limit: None,
            },
            rewrite_limit,
            arguments,
        })
    }

    /// The plan of `--passes text`, with the options, checks and seeds of this one.
    pub fn with_pipeline_text(&self, command: &Command, text: &str) -> Option<Plan> {
        let mut flags = OptimizerFlags::parse(["--passes", text]).ok()?;
        flags.options = self.optimizer.options().clone();
        Some(Plan {
            optimizer: flags.build_optimizer(command.load_registry).ok()?,
            checks: self.checks,
            sampling: self.sampling.clone(),
            rewrite_limit: None,
            arguments: flags.pass_arguments().to_vec(),
        })
    }

    /// Runs the passes. A panic is returned as an error.
    pub fn run_passes(
        &self,
        module: &mut Module,
        observer: Option<&mut dyn Observer>,
    ) -> Result<RunSummary, PassError> {
        self.optimizer
            .run_passes_with(module, |manager, module| match observer {
                None if !self.checks.check
                    && !self.checks.verify
                    && self.rewrite_limit.is_none() =>
                {
                    manager.run(module).map(|_| RunSummary::default())
                }
                _ if self.rewrite_limit == Some(0) => Ok(RunSummary {
                    verification: None,
                    limit_message: Some("stopped before any rewrite".to_string()),
                }),
                None => self.run_observed(module, &mut ()),
                Some(observer) => self.run_observed(module, observer),
            })
    }

    fn run_observed(
        &self,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<RunSummary, PassError> {
        let manager = self.optimizer.manager();
        let mut limit = self.rewrite_limit.map(Limit::new);
        let observer = &mut (&mut limit, observer);
        let mut verification = None;
        if self.checks.verify {
            verification = Some(verify_on(
                &self.sampling,
                manager,
                module,
                self.checks.check,
                observer,
            )?);
        } else if self.checks.check {
            manager.run_checked_between(module, &mut (), observer)?;
        } else {
            manager.run_observed(module, observer)?;
        }
        if limit
            .as_ref()
            .is_some_and(|limit| limit.last_pass.is_some())
        {
            // The run may have stopped between a change of mode and its fixup.
            pipeline![fixup_deref_modes].run(module)?;
        }
        let limit_message =
            self.rewrite_limit
                .zip(limit)
                .map(|(count, limit)| match limit.last_pass {
                    Some(pass) => {
                        let rule = limit
                            .rule
                            .map_or(String::new(), |rule| format!(", rule `{rule}`"));
                        format!("stopped after rewrite {count}, by `{}`{rule}", pass.name)
                    }
                    None => format!(
                        "the passes ended before the limit, after {} rewrites",
                        count - limit.get_remaining_count()
                    ),
                });
        Ok(RunSummary {
            verification,
            limit_message,
        })
    }
}
