//! `reduce`: the reducer, whose predicate is a pass failure or the exit status of another program.

use crate::command::args::{build_input_arg, build_option, build_output_arg};
use crate::command::definition::Command;
use crate::command::error::{CommandError, format_path_message};
use crate::command::io::input::{decode_module, is_stream, read_module};
use crate::command::io::output::{encode_module, replace_file};
use crate::command::io::terminal::print_stderr;
use crate::command::plan::Plan;
use crate::command::reproducer::suppress_panic_output;
use crate::interpret::Sampling;
use crate::ir::Module;
use crate::manager::PassError;
use clap::{Arg, ArgMatches, value_parser};
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::time::{Duration, Instant};

pub(super) fn build_cli() -> clap::Command {
    let description = "Shrinks a module while the passes fail on it in the same way, or while COMMAND exits with status 0.";
    let program = "A program and its arguments. `{}` is replaced with the candidate's path, which is otherwise appended";
    clap::Command::new("reduce")
        .about("Shrink a module while a failure still occurs")
        .long_about(description)
        .args([
            build_input_arg("A SPIR-V or .swir file").required(true),
            build_output_arg(
                "The file for the smallest module so far; a name ending in .swir selects text",
            )
            .required(true),
            build_option(
                "timeout",
                "SECONDS",
                "Kill a COMMAND that takes longer, and reject the candidate [default: 60]",
            )
            .value_parser(value_parser!(u32).range(1..)),
            Arg::new("program")
                .value_name("COMMAND")
                .num_args(1..)
                .last(true)
                .value_parser(value_parser!(OsString))
                .help(program),
        ])
}

/// The predicate that every accepted candidate satisfies.
enum Predicate<'a> {
    PassFailure(Box<Plan>, PassError),
    Program(Program<'a>),
}

struct Program<'a> {
    command_line: Vec<&'a OsString>,
    candidate: PathBuf,
    timeout: Duration,
}

impl Program<'_> {
    fn test_candidate(&self, bytes: &[u8]) -> Result<bool, String> {
        replace_file(&self.candidate, bytes)
            .map_err(|error| format_path_message(&self.candidate, error))?;
        let mut arguments: Vec<&Path> = self.command_line[1..]
            .iter()
            .map(|&word| {
                if word == "{}" {
                    &self.candidate
                } else {
                    Path::new(word)
                }
            })
            .collect();
        arguments.extend(
            self.command_line
                .iter()
                .all(|&word| word != "{}")
                .then_some(self.candidate.as_path()),
        );
        let format_error = |error| format_path_message(Path::new(self.command_line[0]), error);
        let mut command = process::Command::new(self.command_line[0]);
        command
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn().map_err(format_error)?;
        let start_time = Instant::now();
        while start_time.elapsed() < self.timeout {
            match child.try_wait().map_err(format_error)? {
                Some(status) => return Ok(status.success()),
                None => std::thread::sleep(
                    start_time
                        .elapsed()
                        .div_f32(16.0)
                        .clamp(Duration::from_micros(200), Duration::from_millis(50)),
                ),
            }
        }
        child
            .kill()
            .and_then(|()| child.wait())
            .map(|_| false)
            .map_err(format_error)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.candidate);
    }
}

fn find_failure(plan: &Plan, bytes: &[u8]) -> Option<PassError> {
    suppress_panic_output(|| plan.run_passes(&mut decode_module(bytes).ok()?, None).err())
}

/// Restricts `plan` to the run that fails, with a low step limit: reductions create infinite loops.
fn restrict_to_failure(plan: &mut Plan, error: &PassError) {
    match *error {
        PassError::Miscompiled {
            seed,
            step_count: steps,
            ..
        } => {
            plan.sampling = Sampling {
                seeds: Some(seed..seed + 1),
                step_limit: Some(2 * steps + 1000),
            };
        }
        _ => plan.checks.verify = false,
    }
}

impl<'a> Predicate<'a> {
    /// `bytes` is the input, in the output's format.
    fn from_input(
        matches: &'a ArgMatches,
        mut plan: Plan,
        bytes: &[u8],
        [input, output]: [&Path; 2],
    ) -> Result<Self, CommandError> {
        let Some(command_line) = matches.get_many::<OsString>("program") else {
            if plan.arguments.is_empty() {
                return Err(CommandError::Usage(
                    "specify the passes that fail, as in `-O --verify`, or a command after `--`"
                        .to_string(),
                ));
            }
            let error = find_failure(&plan, bytes);
            let error = error.ok_or_else(|| {
                format_path_message(
                    input,
                    "the passes do not fail on it, so there is no failure to preserve",
                )
            })?;
            restrict_to_failure(&mut plan, &error);
            return Ok(Predicate::PassFailure(Box::new(plan), error));
        };
        if !plan.arguments.is_empty() || plan.checks.check || plan.checks.verify {
            return Err(CommandError::Usage(
                "specify either passes or a command, not both".to_string(),
            ));
        }
        let extension = if crate::spirv::has_magic(bytes) {
            "spv"
        } else {
            "swir"
        };
        let candidate = std::path::absolute(
            output.with_added_extension(format!("{}.{extension}", process::id())),
        );
        let program = Program {
            command_line: command_line.collect(),
            candidate: candidate.map_err(|error| format_path_message(output, error))?,
            timeout: Duration::from_secs(
                matches
                    .get_one::<u32>("timeout")
                    .copied()
                    .unwrap_or(60)
                    .into(),
            ),
        };
        match program.test_candidate(bytes)? {
            true => Ok(Predicate::Program(program)),
            false => Err(format_path_message(
                input,
                "the command does not exit with status 0 on it, so there is no failure to preserve",
            )
            .into()),
        }
    }

    fn is_satisfied_by(&self, bytes: &[u8]) -> Result<bool, String> {
        match self {
            Predicate::PassFailure(plan, original_error) => Ok(find_failure(plan, bytes)
                .is_some_and(|error| error.is_same_failure(original_error))),
            Predicate::Program(program) => program.test_candidate(bytes),
        }
    }
}

pub(super) fn run_command(command: &Command, matches: &ArgMatches) -> Result<(), CommandError> {
    let plan = Plan::from_matches(command, matches)?;
    let [input, output] = ["input", "output"].map(|id| {
        matches
            .get_one::<PathBuf>(id)
            .expect("clap requires it")
            .as_path()
    });
    if is_stream(output) {
        return Err(CommandError::Usage(
            "the output is written many times, so it must be a file".to_string(),
        ));
    }
    let original = Plan::from_matches(command, matches)?;
    let module = read_module(&plan.optimizer, input, &mut Vec::new())?;
    let mut smallest_bytes = encode_module(&plan.optimizer, &module, output)
        .map_err(|error| format_path_message(input, error))?;
    let predicate = Predicate::from_input(matches, plan, &smallest_bytes, [input, output])?;
    let save_output = |bytes: &[u8]| {
        replace_file(output, bytes).map_err(|error| format_path_message(output, error))
    };
    save_output(&smallest_bytes)?;

    let instr_count_before = module.count_instrs();
    let mut attempt_count = 0;
    let mut fatal_error = None;
    let mut save_if_accepted = |candidate: &Module| -> Result<bool, String> {
        attempt_count += 1;
        let Ok(bytes) = encode_module(&original.optimizer, candidate, output) else {
            return Ok(false);
        };
        let is_accepted = predicate.is_satisfied_by(&bytes)?;
        if is_accepted {
            save_output(&bytes)?;
            smallest_bytes = bytes;
            if std::io::stderr().is_terminal() {
                print_stderr(&format!(
                    "{} instructions after {attempt_count} attempts   \r",
                    candidate.count_instrs()
                ));
            }
        }
        Ok(is_accepted)
    };
    let is_reproducer = |candidate: &Module| {
        fatal_error.is_none()
            && save_if_accepted(candidate).map_err(|error| fatal_error = Some(error)) == Ok(true)
    };
    let instr_count_after =
        suppress_panic_output(|| crate::reduce::reduce(module, is_reproducer)).count_instrs();
    fatal_error.map_or(Ok(()), Err)?;
    print_stderr(
        &(format_path_message(
            output,
            format!(
                "reduced from {instr_count_before} to {instr_count_after} instructions in {attempt_count} attempts"
            ),
        ) + "\n"),
    );
    if let Predicate::PassFailure(restricted_plan, original_error) = &predicate {
        let original = find_failure(&original, &smallest_bytes)
            .filter(|error| error.is_same_failure(original_error));
        if let (None, Some(seeds)) = (&original, &restricted_plan.sampling.seeds) {
            print_stderr(&format!("it fails only with --verify-seeds={seeds:?}\n"));
        }
        original
            .or_else(|| find_failure(restricted_plan, &smallest_bytes))
            .iter()
            .for_each(|error| print_stderr(&format!("{error}\n")));
    }
    Ok(())
}
