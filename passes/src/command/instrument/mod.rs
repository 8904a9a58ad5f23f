//! The instrumentation flags. They do not change the output, and this module runs only if one is
//! set.

mod diff;
mod drawing;
mod escape;
mod print;
mod report;
mod stats;

pub(super) use stats::VerificationCounts;

use super::args::{DEBUGGING_HEADING, build_option, build_switch};
use super::error::{CommandError, format_path_message};
use super::io::output::replace_file;
use super::io::terminal::print_stderr;
use super::plan::Plan;
use crate::interpret::VerificationResult;
use crate::ir::Module;
use crate::manager::PassError;
use clap::{Arg, ArgAction, ArgMatches, value_parser};
use print::{Printer, Printing};
use report::Recorder;
use stats::{Counter, Stats};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub(super) const FLAG_NAMES: [&str; 7] = [
    "print-before",
    "print-after",
    "diff",
    "stats",
    "time-passes",
    "dot",
    "report",
];

pub(super) fn build_args() -> impl Iterator<Item = Arg> {
    let build_selection_option = |name, help| {
        build_option(name, "WHEN", help)
            .value_delimiter(',')
            .action(ArgAction::Append)
    };
    let build_file_option =
        |name, help| build_option(name, "FILE", help).value_parser(value_parser!(PathBuf));
    let flags = [
        build_selection_option(
            "print-before",
            "Print the IR before these passes, before `all`, or before those that `changed` it",
        ),
        build_selection_option("print-after", "Print the IR after these passes"),
        build_switch(
            "diff",
            "Print what each pass changed; with --print-after, only those passes",
        ),
        build_switch(
            "stats",
            "Count instructions, and the rewrites of each pass and rule",
        ),
        build_switch("time-passes", "Time each pass"),
        build_file_option("dot", "Write the output's control flow graphs for Graphviz"),
        build_file_option(
            "report",
            "Write a web page with each step's diff, contract and control flow",
        ),
    ];
    flags
        .into_iter()
        .map(|flag| flag.help_heading(DEBUGGING_HEADING))
}

pub(super) struct Instrumentation {
    printing: Option<Printing>,
    shows_stats: bool,
    shows_times: bool,
    dot: Option<PathBuf>,
    report: Option<PathBuf>,
    is_directory: bool,
    totals: Mutex<Totals>,
}

/// The sums over all files.
#[derive(Default)]
struct Totals {
    stats: Stats,
    verification_counts: VerificationCounts,
}

impl Instrumentation {
    pub fn from_matches(
        matches: &ArgMatches,
        plan: &Plan,
        is_directory: bool,
    ) -> Result<Option<Instrumentation>, CommandError> {
        let is_explicit = |flag: &&str| {
            matches.value_source(flag) == Some(clap::parser::ValueSource::CommandLine)
        };
        if !FLAG_NAMES.iter().any(is_explicit)
            && !plan.checks.verify
            && plan.rewrite_limit.is_none()
        {
            return Ok(None);
        }
        if is_directory && let Some(flag) = ["dot", "report"].into_iter().find(is_explicit) {
            return Err(CommandError::Usage(format!(
                "--{flag} describes one module, but the input is a directory"
            )));
        }
        Ok(Some(Instrumentation {
            printing: Printing::from_matches(matches, plan.optimizer.manager())?,
            shows_stats: matches.get_flag("stats"),
            shows_times: matches.get_flag("time-passes"),
            dot: matches.get_one("dot").cloned(),
            report: matches.get_one("report").cloned(),
            is_directory,
            totals: Mutex::default(),
        }))
    }

    /// Runs the plan. The outer error reports a file that could not be written.
    pub fn run_plan(
        &self,
        plan: &Plan,
        input: &Path,
        module: &mut Module,
    ) -> Result<Result<(), PassError>, String> {
        let mut printer = self
            .printing
            .as_ref()
            .map(|printing| Printer::new(printing, self.is_directory.then_some(input)));
        let mut recorder = self.report.as_ref().map(|_| Recorder::new(module));
        let mut counter = (self.shows_stats || self.shows_times).then(|| Counter::new(module));
        // The counter is innermost, so that its times exclude the other observers.
        let run_result = plan.run_passes(
            module,
            Some(&mut (&mut (&mut printer, &mut recorder), &mut counter)),
        );
        printer.into_iter().for_each(Printer::finish);
        if let Some((path, recorder)) = self.report.as_ref().zip(recorder) {
            let page = recorder.format_page(input, &plan.arguments, run_result.as_ref());
            replace_file(path, page.as_bytes())
                .map_err(|error| format_path_message(path, error))?;
        }
        let mut summary = match run_result {
            Ok(summary) => summary,
            Err(error) => return Ok(Err(error)),
        };
        if let Some(path) = &self.dot {
            replace_file(path, crate::text::to_dot(module).as_bytes())
                .map_err(|error| format_path_message(path, error))?;
        }
        let mut totals = self.totals.lock().expect("adding does not panic");
        if let Some(counter) = counter {
            totals.stats.add(counter.finish(module));
        }
        if let Some(result) = &summary.verification {
            totals.verification_counts.add(result);
        }
        // For a directory, the summary reports the verified modules.
        if self.is_directory {
            summary
                .verification
                .take_if(|result| matches!(result, VerificationResult::Verified { .. }));
        }
        for message in summary.format_messages() {
            print_stderr(&(format_path_message(input, message) + "\n"));
        }
        Ok(Ok(()))
    }

    /// Prints the totals over all files.
    pub fn print_totals(self, failure_count: usize) {
        let Totals {
            stats,
            verification_counts,
        } = self.totals.into_inner().expect("adding does not panic");
        if self.shows_stats {
            print_stderr(&stats.format_rewrite_table());
        }
        if self.shows_times {
            print_stderr(&stats.format_time_table());
        }
        if self.is_directory && !verification_counts.is_empty() {
            print_stderr(&verification_counts.format_summary(failure_count));
        }
    }
}
