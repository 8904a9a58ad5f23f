//! The arguments that several subcommands share. clap parses all of them.

mod builders;
mod config;
mod expand;
mod pass_flags;

pub(super) use builders::*;
pub(super) use expand::expand_arguments;
pub(super) use pass_flags::{build_pass_args, collect_optimizer_flags};
