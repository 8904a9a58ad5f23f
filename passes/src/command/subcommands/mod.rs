//! The subcommands. `optimize` is the one that runs if none is named.

mod completions;
mod fuzz;
mod link;
mod list_passes;
mod optimize;
mod reduce;
mod run;
mod thread_pool;

use super::args::{build_check_args, build_pass_args};
use super::definition::Command;
use super::error::CommandError;
use clap::ArgMatches;

/// Only the subcommands whose name satisfies `is_used` get the pass flags: a build starts the
/// command once per shader, and those flags are most of the cost of parsing.
pub(super) fn build_cli(command: &Command, is_used: impl Fn(&str) -> bool) -> clap::Command {
    let add_shared_args = |cli: clap::Command| {
        // Build scripts concatenate lists of flags, and so repeat some.
        cli.args_override_self(true)
            .args(build_check_args())
            .args(build_pass_args(command))
    };
    add_shared_args(optimize::build_cli(command.name))
        .bin_name(command.name)
        .no_binary_name(true)
        .arg_required_else_help(true)
        .args_conflicts_with_subcommands(true)
        .subcommand_negates_reqs(true)
        .disable_help_subcommand(true)
        .subcommands(
            [
                link::build_cli(),
                run::build_cli(),
                reduce::build_cli(),
                fuzz::build_cli(),
            ]
            .map(|cli| {
                if is_used(cli.get_name()) {
                    add_shared_args(cli)
                } else {
                    cli
                }
            }),
        )
        .subcommand(completions::build_cli())
}

pub(super) fn run_subcommand(command: &Command, matches: &ArgMatches) -> Result<(), CommandError> {
    match matches.subcommand() {
        Some(("link", matches)) => link::run_command(command, matches),
        Some(("run", matches)) => run::run_command(command, matches),
        Some(("reduce", matches)) => reduce::run_command(command, matches),
        Some(("fuzz", matches)) => fuzz::run_command(command, matches),
        Some(("completions", matches)) => {
            completions::print_completions(build_cli(command, |_| true), matches)
        }
        Some((name, _)) => unreachable!("`build_cli` has no subcommand `{name}`"),
        None => match matches.get_one::<String>("list-passes") {
            Some(format) => list_passes::print_passes(command, format),
            None => optimize::run_command(command, matches),
        },
    }
}
