//! Constructors for clap's arguments, and parsers for their values.

use clap::{Arg, ArgAction, value_parser};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;

pub(in crate::command) const DEBUGGING_HEADING: &str = "Debugging";

pub(in crate::command) fn build_switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .action(ArgAction::SetTrue)
        .help(help)
}

pub(in crate::command) fn build_option(
    name: &'static str,
    value_name: &'static str,
    help: &'static str,
) -> Arg {
    Arg::new(name).long(name).value_name(value_name).help(help)
}

pub(in crate::command) fn build_input_arg(help: &'static str) -> Arg {
    Arg::new("input")
        .value_name("IN")
        .value_parser(value_parser!(PathBuf))
        .help(help)
}

pub(in crate::command) fn build_output_arg(help: &'static str) -> Arg {
    build_option("output", "OUT", help)
        .short('o')
        .value_parser(value_parser!(PathBuf))
}

pub(in crate::command) fn build_jobs_arg(help: &'static str) -> Arg {
    build_option("jobs", "N", help)
        .short('j')
        .value_parser(value_parser!(NonZeroUsize))
}

/// Builds `--check`, `--verify`, `--verify-seeds` and `--limit`.
pub(in crate::command) fn build_check_args() -> [Arg; 4] {
    [
        build_switch(
            "check",
            "Check after each pass that it satisfied its contract",
        ),
        build_switch(
            "verify",
            "Run the module after each pass, and report the first pass that changes its behaviour",
        ),
        build_option(
            "verify-seeds",
            "N|FROM..TO",
            "Verify on exactly these seeds",
        )
        .value_parser(parse_seeds)
        .requires("verify"),
        build_option("limit", "N", "Stop after the Nth rewrite").value_parser(value_parser!(u64)),
    ]
    .map(|arg| arg.help_heading(DEBUGGING_HEADING))
}

/// Parses `FROM..TO`, or `N` for `0..N`.
pub(in crate::command) fn parse_seeds(text: &str) -> Result<Range<u64>, String> {
    let (start, end) = text.split_once("..").unwrap_or(("0", text));
    let parse_bound = |text: &str| {
        text.trim()
            .parse::<u64>()
            .map_err(|error| error.to_string())
    };
    let seeds = parse_bound(start)?..parse_bound(end)?;
    if seeds.is_empty() {
        Err("the range of seeds is empty".to_string())
    } else {
        Ok(seeds)
    }
}
