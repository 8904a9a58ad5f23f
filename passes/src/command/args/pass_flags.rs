//! Builds clap arguments from the API's flag table, and collects their occurrences in command-line
//! order.

use super::builders::build_option;
use crate::OptimizerFlags;
use crate::api::flag_table::{FlagAction, find_optional_value};
use crate::command::definition::Command;
use crate::command::error::CommandError;
use crate::pass::{Pipeline, Step};
use clap::{Arg, ArgAction, ArgMatches};

const PASSES_HEADING: &str = "Passes, which run in the order given";
const SPIRV_OPT_HEADING: &str = "Other flags of spirv-opt";
/// The value that clap records for an occurrence without one. No argument can contain NUL.
const NO_VALUE: &str = "\0";

/// A flag without a value, of which clap records the index of every occurrence.
fn build_ordered_switch(name: &'static str, help: impl Into<clap::builder::StyledStr>) -> Arg {
    let arg = Arg::new(name)
        .long(name)
        .short(name.parse::<char>().ok())
        .help(help.into());
    let arg = arg
        .action(ArgAction::Append)
        .default_missing_value(NO_VALUE);
    if let Some(kind) = find_optional_value(name) {
        arg.num_args(0..=1)
            .require_equals(true)
            .value_name(kind.get_value_name())
    } else {
        arg.num_args(0)
    }
}

fn build_standard_arg(name: &'static str, action: &FlagAction) -> Arg {
    let help = match *action {
        FlagAction::RunPipeline(_, help) => {
            return build_ordered_switch(name, help).help_heading(PASSES_HEADING);
        }
        FlagAction::SetOption(_, help) => return build_ordered_switch(name, help),
        FlagAction::TakeValue(kind, help) => {
            let arg = build_option(name, kind.get_value_name(), help).action(ArgAction::Append);
            return arg.help_heading(kind.selects_passes().then_some(PASSES_HEADING));
        }
        FlagAction::Equivalent(pipeline) => format!("Run {}", format_pass_names(pipeline)),
        FlagAction::Alias(flag) => format!("Alias of {flag}"),
        FlagAction::NoOp(reason) => format!("No effect: {reason}"),
    };
    build_ordered_switch(name, help).help_heading(SPIRV_OPT_HEADING)
}

fn format_pass_names(pipeline: Pipeline) -> String {
    let get_name = |step: &Step| {
        if let Step::Pass(pass, _) = step {
            Some(pass.name)
        } else {
            None
        }
    };
    pipeline
        .get_steps()
        .iter()
        .filter_map(get_name)
        .collect::<Vec<_>>()
        .join(", ")
}

pub(in crate::command) fn build_pass_args(command: &Command) -> impl Iterator<Item = Arg> {
    let custom = command
        .custom_pipelines
        .iter()
        .map(|flag| build_ordered_switch(flag.name, flag.help));
    // `expand_arguments` replaces this flag, so it serves only help and completions.
    let config = build_option(
        "Oconfig",
        "FILE",
        "Read more flags from a file; also -Oconfig=FILE",
    );
    let standard = command
        .list_standard_flags()
        .map(|(name, action)| build_standard_arg(name, action));
    custom
        .chain([config])
        .map(|arg| arg.help_heading(PASSES_HEADING))
        .chain(standard)
}

/// `matches` is the result of a command with the arguments of [`build_pass_args`].
pub(in crate::command) fn collect_optimizer_flags(
    command: &Command,
    matches: &ArgMatches,
) -> Result<OptimizerFlags, CommandError> {
    let custom = command
        .custom_pipelines
        .iter()
        .map(|flag| (flag.name, Some(flag.pipeline)));
    let standard = command.list_standard_flags().map(|&(name, _)| (name, None));
    let mut occurrences = Vec::new();
    for (name, custom_pipeline) in custom.chain(standard) {
        let values = matches.get_many::<String>(name).into_iter().flatten();
        for (index, value) in matches.indices_of(name).into_iter().flatten().zip(values) {
            occurrences.push((
                index,
                name,
                custom_pipeline,
                (value != NO_VALUE).then_some(value.as_str()),
            ));
        }
    }
    occurrences.sort_by_key(|&(index, ..)| index);
    let mut flags = OptimizerFlags::default();
    for (_, name, custom_pipeline, value) in occurrences {
        match custom_pipeline {
            Some(pipeline) => flags.add_pipeline(name, pipeline),
            None => flags
                .add_named_flag(name, value)
                .map_err(CommandError::from_usage_message)?,
        }
    }
    Ok(flags)
}
