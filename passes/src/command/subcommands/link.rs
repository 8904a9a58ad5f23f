//! `link`: optimizes the stages of one pipeline together.

use crate::command::args::{
    build_input_arg, build_output_arg, build_switch, collect_optimizer_flags,
};
use crate::command::definition::Command;
use crate::command::error::{CommandError, format_path_message};
use crate::command::io::input::{is_stream, read_module};
use crate::command::io::output::{Encoded, encode_module, replace_file};
use crate::command::io::terminal::print_stderr;
use crate::command::plan::Plan;
use crate::{InterfaceStats, link_modules};
use clap::ArgMatches;
use std::fs;
use std::path::{Path, PathBuf};

pub(super) fn build_cli() -> clap::Command {
    clap::Command::new("link")
        .about("Optimize the stages of one graphics pipeline together")
        .long_about(
            "Removes the varyings that the next stage does not read, propagates constant ones, merges duplicates, and \
             packs the rest into the fewest locations. The passes, by default -O, run again after each change.",
        )
        .args([
            build_input_arg("The stages, as SPIR-V or .swir files, in any order").num_args(1..).required(true),
            build_output_arg("Where to write the stages, under their own file names").value_name("DIRECTORY").required(true),
            build_switch("stats", "Print the locations and components of each interface, before and after"),
        ])
}

pub(super) fn run_command(command: &Command, matches: &ArgMatches) -> Result<(), CommandError> {
    let input_paths: Vec<&Path> = matches
        .get_many::<PathBuf>("input")
        .expect("clap requires it")
        .map(PathBuf::as_path)
        .collect();
    let output_directory = matches
        .get_one::<PathBuf>("output")
        .expect("clap requires it");
    let output_paths = get_output_paths(&input_paths, output_directory)?;
    let mut flags = collect_optimizer_flags(command, matches)?;
    flags.options.preserve_bindings = true;
    if flags.pass_arguments().is_empty() {
        flags
            .add_named_flag("O", None)
            .map_err(CommandError::from_usage_message)?;
    }
    let plan = Plan::from_flags(command, &flags, matches)?;

    let mut modules = Vec::new();
    for path in &input_paths {
        modules.push(read_module(&plan.optimizer, path, &mut Vec::new())?);
    }
    let stats = link_modules(&mut modules, |module| {
        plan.run_passes(module, None).map(drop)
    })
    .map_err(|error| error.format_with_names(|index| input_paths[index].display().to_string()))?;
    let mut contents: Vec<Encoded> = Vec::new();
    for (module, path) in modules.iter().zip(&input_paths) {
        contents.push(
            encode_module(&plan.optimizer, module, path)
                .map_err(|error| format_path_message(path, error))?,
        );
    }

    fs::create_dir_all(output_directory)
        .map_err(|error| format_path_message(output_directory, error))?;
    // The stages are compatible only with each other, so the common causes of a failed write are
    // checked before the first write.
    if let Some(path) = output_paths.iter().find(|path| path.is_dir()) {
        return Err(format_path_message(path, "it is a directory").into());
    }
    for (path, bytes) in output_paths.iter().zip(&contents) {
        replace_file(path, bytes).map_err(|error| format_path_message(path, error))?;
    }
    if matches.get_flag("stats") {
        print_stderr(&format_stats(&stats));
    }
    Ok(())
}

fn get_output_paths(
    input_paths: &[&Path],
    output_directory: &Path,
) -> Result<Vec<PathBuf>, CommandError> {
    if is_stream(output_directory) || input_paths.iter().any(|path| is_stream(path)) {
        return Err(CommandError::from_usage_message(
            "`link` reads named files and writes a directory, so no path can be `-`",
        ));
    }
    let mut output_paths = Vec::new();
    for path in input_paths {
        let name = path
            .file_name()
            .ok_or_else(|| CommandError::Usage(format_path_message(path, "it is not a file")))?;
        let output_path = output_directory.join(name);
        if output_paths.contains(&output_path) {
            return Err(CommandError::Usage(format_path_message(
                &output_path,
                "two inputs have this file name",
            )));
        }
        output_paths.push(output_path);
    }
    Ok(output_paths)
}

fn format_stats(stats: &[InterfaceStats]) -> String {
    let format_line = |InterfaceStats {
                           producer,
                           consumer,
                           before,
                           after,
                       }: &InterfaceStats| {
        format!(
            "{producer} to {consumer}: locations {} -> {}, components {} -> {}\n",
            before.location_count,
            after.location_count,
            before.component_count,
            after.component_count
        )
    };
    stats.iter().map(format_line).collect()
}
