//! The default subcommand: optimizes a file or a directory.

mod directory;
mod file;
mod listing;
mod progress;

use super::thread_pool::get_threads;
use crate::command::args::{
    build_input_arg, build_jobs_arg, build_option, build_output_arg, build_switch,
};
use crate::command::definition::Command;
use crate::command::error::CommandError;
use crate::command::instrument::{self, Instrumentation};
use crate::command::io::input::is_stream;
use crate::command::io::output::replace_file;
use crate::command::io::terminal::print_stderr;
use crate::command::plan::Plan;
use clap::ArgMatches;
use file::FileProcessor;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

pub(super) fn build_cli(name: &'static str) -> clap::Command {
    let flags_without_output = ["list-passes", "check", "verify"]
        .into_iter()
        .chain(instrument::FLAG_NAMES);
    let args = [
        build_input_arg(
            "A SPIR-V or .swir file, a directory with .spv files at any depth, or - [default: -]",
        ),
        build_output_arg("Where to write, or -; a name ending in .swir selects text")
            .required_unless_present_any(flags_without_output),
        build_jobs_arg("Threads for a directory [default: one per core]"),
        build_switch("quiet", "Show no progress and no summary for a directory").short('q'),
        build_option("color", "WHEN", "Colour errors and diffs [default: auto]")
            .value_parser(["auto", "always", "never"]),
        build_option("list-passes", "FORMAT", "Describe every pass, and exit")
            .value_parser(["table", "json"])
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("table"),
    ];
    clap::Command::new(name)
        .version(env!("CARGO_PKG_VERSION"))
        .about("Optimizes SPIR-V. With no pass flag it only reads and writes.")
        .override_usage(format!(
            "{name} [OPTIONS] IN -o OUT\n       {name} COMMAND ..."
        ))
        .args(args)
        .args(instrument::build_args())
}

pub(super) fn run_command(command: &Command, matches: &ArgMatches) -> Result<(), CommandError> {
    let input = match matches.get_one::<PathBuf>("input") {
        Some(path) => path,
        None if std::io::stdin().is_terminal() => {
            return Err(CommandError::from_usage_message(
                "specify an input file or directory",
            ));
        }
        None => Path::new("-"),
    };
    let output = matches.get_one::<PathBuf>("output").map(PathBuf::as_path);
    let is_directory = !is_stream(input) && input.is_dir();
    if is_directory && output.is_some_and(is_stream) {
        return Err(CommandError::from_usage_message(
            "a directory cannot be written to standard output",
        ));
    }
    let mut plan = Plan::from_matches(command, matches)?;
    // A directory's threads each take whole files.
    if !is_directory {
        plan.optimizer = plan.optimizer.with_threads(get_threads(matches));
    }
    let instrumentation = Instrumentation::from_matches(matches, &plan, is_directory)?;
    let processor = FileProcessor {
        command,
        plan,
        instrumentation,
    };

    let mut messages = Vec::new();
    let mut summary = String::new();
    if is_directory {
        let result = directory::process_directory(&processor, matches, input, output)?;
        messages = result.errors;
        // `--verify` prints its own summary.
        if !processor.plan.checks.verify && !matches.get_flag("quiet") {
            summary = result.summary;
        }
    } else if let Err(error) = processor.process_file(input, output, replace_file) {
        messages.push(processor.report_error(error, input, output));
    }
    if let Some(instrumentation) = processor.instrumentation {
        instrumentation.print_totals(messages.len());
    }
    if !messages.is_empty() {
        return Err(CommandError::Files { messages, summary });
    }
    print_stderr(&summary);
    Ok(())
}
