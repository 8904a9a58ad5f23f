//! `run`: the interpreter.

use crate::command::args::{build_input_arg, build_option, build_switch};
use crate::command::definition::Command;
use crate::command::error::{CommandError, check_no_errors, format_path_message};
use crate::command::io::input::read_module;
use crate::command::io::terminal::{print_stderr, print_stdout};
use crate::command::plan::Plan;
use crate::command::reproducer::FailedRun;
use crate::interpret::{self, Inputs, IoAddress, Number, Start};
use crate::ir::Module;
use clap::{ArgAction, ArgMatches, value_parser};
use std::fs;
use std::path::{Path, PathBuf};

pub(super) fn build_cli() -> clap::Command {
    let description = "Executes one workgroup or one invocation, after any passes, and prints its side effects and results.";
    clap::Command::new("run")
        .about("Execute a module on seeded or explicit inputs")
        .long_about(description)
        .args([
            build_input_arg("A SPIR-V or .swir file").required(true),
            build_option(
                "entry",
                "NAME",
                "The entry point, or in a module without any the function [default: each]",
            ),
            build_option(
                "seed",
                "N",
                "The seed of the inputs that are not set [default: 0]",
            )
            .value_parser(value_parser!(u64)),
            build_option(
                "set",
                "ADDRESS=VALUES",
                "Set inputs: 'location0=1.0,0.5', 'buffer0.1[16]=7', 'spec3=true'",
            )
            .action(ArgAction::Append),
            build_option(
                "inputs",
                "FILE",
                "Set inputs, one ADDRESS = VALUES on each line",
            )
            .value_parser(value_parser!(PathBuf)),
            build_option(
                "load",
                "ADDRESS=FILE",
                "Fill memory with a file's bytes: 'buffer0.1=data.bin'",
            )
            .action(ArgAction::Append),
            build_switch("show-inputs", "Also print the inputs that were read"),
            build_option(
                "invocations",
                "N",
                "The maximum number of invocations of a workgroup to run",
            )
            .value_parser(value_parser!(u32).range(1..)),
            build_option(
                "subgroup-size",
                "N",
                "Invocations in a subgroup [default: 32, or 4 for an odd seed]",
            )
            .value_parser(value_parser!(u32).range(1..=64)),
            build_option(
                "step-limit",
                "N",
                "Abort after this many instructions [default: 20000000]",
            )
            .value_parser(value_parser!(u64)),
        ])
}

fn parse_number(text: &str) -> Result<Number, String> {
    let hexadecimal = text
        .strip_prefix("0x")
        .and_then(|digits| u64::from_str_radix(digits, 16).ok());
    let unsigned = hexadecimal
        .or(text.parse::<bool>().ok().map(u64::from))
        .or(text.parse().ok());
    let integer = unsigned.map(|value| value as i64).or(text.parse().ok());
    let number = integer
        .map(Number::Int)
        .or(text.parse().ok().map(Number::Float));
    number.ok_or_else(|| format!("`{}` is not a number", text.escape_debug()))
}

fn parse_assignment(text: &str) -> Result<(IoAddress, &str), String> {
    let (io_address, value) = text.split_once('=').ok_or("there is no `=`")?;
    let io_address: IoAddress = io_address
        .parse()
        .map_err(|error: interpret::IoAddressError| error.to_string())?;
    if io_address.index > Inputs::MAX_OFFSET {
        return Err(format!(
            "{io_address} exceeds the offset limit of {}",
            Inputs::MAX_OFFSET
        ));
    }
    Ok((io_address, value))
}

fn set_values(inputs: &mut Inputs, text: &str) -> Result<(), String> {
    let (io_address, values) = parse_assignment(text)?;
    let words = values
        .split(|character: char| character == ',' || character.is_whitespace())
        .filter(|word| !word.is_empty());
    let numbers = words.map(parse_number).collect::<Result<Vec<_>, _>>()?;
    if numbers.is_empty() {
        return Err("there is no value after the `=`".to_string());
    }
    inputs.set(io_address, &numbers);
    Ok(())
}

fn load_file(inputs: &mut Inputs, text: &str) -> Result<(), String> {
    let (io_address, path) = parse_assignment(text)?;
    if !io_address.is_in_memory() {
        return Err(format!(
            "{} is not in memory; use --set",
            io_address.storage
        ));
    }
    inputs.set_bytes(
        io_address,
        &fs::read(path).map_err(|error| format_path_message(Path::new(path), error))?,
    );
    Ok(())
}

fn build_inputs(matches: &ArgMatches) -> Result<Inputs, CommandError> {
    let mut inputs = Inputs::from_seed(matches.get_one("seed").copied().unwrap_or(0));
    inputs.invocations = matches
        .get_one("invocations")
        .copied()
        .unwrap_or(inputs.invocations);
    inputs.subgroup_size = matches
        .get_one("subgroup-size")
        .copied()
        .unwrap_or(inputs.subgroup_size);
    inputs.step_limit = matches
        .get_one("step-limit")
        .copied()
        .unwrap_or(inputs.step_limit);
    if let Some(path) = matches.get_one::<PathBuf>("inputs") {
        let text = fs::read_to_string(path).map_err(|error| format_path_message(path, error))?;
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let line = line.split("//").next().unwrap_or_default().trim();
            if !line.is_empty() {
                set_values(&mut inputs, line).map_err(|error| {
                    format_path_message(path, format!("line {number}: {error}"))
                })?;
            }
        }
    }
    for (flag, apply) in [
        ("load", load_file as fn(&mut Inputs, &str) -> _),
        ("set", set_values),
    ] {
        for text in matches.get_many::<String>(flag).into_iter().flatten() {
            apply(&mut inputs, text).map_err(|error| {
                CommandError::Usage(format!("--{flag} '{}': {error}", text.escape_debug()))
            })?;
        }
    }
    Ok(inputs)
}

fn select_starts(module: &Module, requested_name: Option<&String>) -> Result<Vec<Start>, String> {
    let all_starts = Start::find_all(module);
    let selected: Vec<Start> = all_starts
        .iter()
        .copied()
        .filter(|start| requested_name.is_none_or(|name| *name == start.get_name(module)))
        .collect();
    match requested_name {
        _ if !selected.is_empty() => Ok(selected),
        Some(name) if !all_starts.is_empty() => {
            let names: Vec<String> = all_starts
                .iter()
                .map(|start| start.get_name(module).escape_debug().to_string())
                .collect();
            Err(format!(
                "there is no entry point `{}`, only `{}`",
                name.escape_debug(),
                names.join("`, `")
            ))
        }
        _ => Err("there is no function to run".to_string()),
    }
}

pub(super) fn run_command(command: &Command, matches: &ArgMatches) -> Result<(), CommandError> {
    let plan = &Plan::from_matches(command, matches)?;
    let inputs = build_inputs(matches)?;
    let path = matches
        .get_one::<PathBuf>("input")
        .expect("clap requires it");
    let mut bytes = Vec::new();
    let mut module = read_module(&plan.optimizer, path, &mut bytes)?;
    let save_reproducer = |error| {
        FailedRun {
            command,
            plan,
            input: &bytes,
            error: &error,
        }
        .save_reproducer(None)
    };
    let summary = plan
        .run_passes(&mut module, None)
        .map_err(|error| format_path_message(path, save_reproducer(error)))?;
    for message in summary.format_messages() {
        print_stderr(&(format_path_message(path, message) + "\n"));
    }

    let starts = select_starts(&module, matches.get_one("entry"))
        .map_err(|error| format_path_message(path, error))?;
    let mut errors = Vec::new();
    for &start in &starts {
        let name = start.get_name(&module).escape_debug().to_string();
        let outcome = interpret::run(&module, start, &inputs);
        if starts.len() > 1 {
            print_stdout(&format!("// {name}\n"))?;
        }
        if matches.get_flag("show-inputs") {
            print_stdout(&format!(
                "// inputs\n{}// results\n",
                outcome
                    .format_input_lines()
                    .map(|line| line + "\n")
                    .collect::<String>()
            ))?;
        }
        print_stdout(&outcome.to_string())?;
        if let Some(undefined_behavior) = outcome.undefined_behavior {
            print_stderr(&format!(
                "warning: `{name}`: {undefined_behavior}, so a device may give other results\n"
            ));
        }
        errors.extend(outcome.abort_reason.map(|abort_reason| {
            format_path_message(path, format!("`{name}` did not finish: {abort_reason}"))
        }));
    }
    check_no_errors(errors)
}
