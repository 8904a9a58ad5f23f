//! `completions`: a completion script for a shell.

use crate::command::error::CommandError;
use crate::command::io::terminal::print_stdout;
use clap::{Arg, ArgMatches, value_parser};
use clap_complete::Shell;

pub(super) fn build_cli() -> clap::Command {
    let shell = Arg::new("shell")
        .value_name("SHELL")
        .required(true)
        .value_parser(value_parser!(Shell));
    clap::Command::new("completions")
        .about("Print a completion script for a shell")
        .arg(shell)
}

pub(super) fn print_completions(
    mut cli: clap::Command,
    matches: &ArgMatches,
) -> Result<(), CommandError> {
    let shell = *matches.get_one::<Shell>("shell").expect("clap requires it");
    let name = cli.get_name().to_string();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, name, &mut script);
    Ok(print_stdout(&String::from_utf8_lossy(&script))?)
}
