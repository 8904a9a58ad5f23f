//! `fuzz`: runs explicit or random passes on random programs, with all checks enabled.

use super::thread_pool::ThreadPool;
use crate::api::flag_table::FlagAction;
use crate::command::args::{
    build_jobs_arg, build_option, build_output_arg, collect_optimizer_flags, parse_seeds,
};
use crate::command::definition::Command;
use crate::command::error::{CommandError, format_path_message};
use crate::command::instrument::VerificationCounts;
use crate::command::io::input::decode_module;
use crate::command::io::output::{encode_module, replace_file};
use crate::command::io::terminal::print_stderr;
use crate::command::plan::{Checks, Plan};
use crate::command::reproducer::{FailedRun, suppress_panic_output};
use crate::interpret::{InconclusiveReason, VerificationResult};
use crate::ir::Module;
use crate::manager::catch_panic;
use crate::pass::{Pipeline, Registry};
use crate::{OptimizerFlags, random, text};
use clap::ArgMatches;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Fuzzing stops after this many failures, since later ones usually have the same causes.
const MAX_FAILURE_COUNT: usize = 20;
/// A custom pipeline with fewer steps has too few subsets to be the base of random ones.
const MIN_BASE_STEP_COUNT: usize = 4;

pub(super) fn build_cli() -> clap::Command {
    let description = "Runs random programs through the passes under --check and --verify. Odd seeds have exact \
                       floats. With no pass flag, each seed also has its own random pipeline.";
    clap::Command::new("fuzz")
        .about("Test passes on random programs")
        .long_about(description)
        .args([
            build_option("seeds", "N|FROM..TO", "The number or the range of seeds")
                .default_value("1000")
                .value_parser(parse_seeds),
            build_output_arg(
                "A directory for each program, as SEED.spv, and its output, as SEED.out.spv",
            ),
            build_jobs_arg("Threads [default: one per core]"),
        ])
}

/// The source of random pipelines.
struct PipelineSource {
    bases: Vec<Pipeline>,
    registry: Registry,
}

impl PipelineSource {
    fn new(command: &Command) -> Result<Self, CommandError> {
        let standard = command
            .list_standard_flags()
            .filter_map(|(name, action)| match action {
                FlagAction::RunPipeline(pipeline, _) if name.starts_with('O') => Some(*pipeline),
                _ => None,
            });
        let mut bases: Vec<Pipeline> = standard
            .chain(command.custom_pipelines.iter().map(|flag| flag.pipeline))
            .collect();
        bases.retain(|pipeline| pipeline.get_steps().len() >= MIN_BASE_STEP_COUNT);
        if bases.is_empty() {
            bases.push(crate::pipelines::OPTIMIZE);
        }
        Ok(PipelineSource {
            bases,
            registry: (command.load_registry)().map_err(CommandError::from_usage_message)?,
        })
    }

    fn generate_pipeline(&self, seed: u64) -> String {
        random::pipeline(
            seed,
            self.bases[(seed / 2) as usize % self.bases.len()],
            &self.registry,
        )
    }
}

struct Fuzzer<'a> {
    command: &'a Command,
    plan: Plan,
    /// `plan` with exact floats.
    exact_plan: Plan,
    /// Present unless the command line selects passes.
    pipeline_source: Option<PipelineSource>,
    output_directory: Option<&'a Path>,
}

impl Fuzzer<'_> {
    fn test_seed(&self, seed: u64) -> Result<Option<VerificationResult>, String> {
        let base_plan = if random::has_exact_floats(seed) {
            &self.exact_plan
        } else {
            &self.plan
        };
        let pipeline = self
            .pipeline_source
            .as_ref()
            .map(|source| source.generate_pipeline(seed));
        let random_plan =
            pipeline.and_then(|text| base_plan.with_pipeline_text(self.command, &text));
        let plan = random_plan.as_ref().unwrap_or(base_plan);
        let get_path = |extension| {
            self.output_directory
                .map(|directory| directory.join(format!("{seed}.{extension}")))
        };
        // The round trip through SPIR-V tests the writer and the reader too.
        let save_module = |module: &Module, extension| {
            let bytes = encode_module(&plan.optimizer, module, Path::new(""))
                .map_err(|error| error.to_string())?;
            decode_module(&bytes)
                .map_err(|error| format!("the written module cannot be read: {error}"))?;
            let Some(path) = get_path(extension) else {
                return Ok(());
            };
            replace_file(&path, &bytes).map_err(|error| format_path_message(&path, error))
        };
        let mut module = random::module(seed);
        if self.output_directory.is_some() {
            save_module(&module, "spv")?;
        }
        match suppress_panic_output(|| plan.run_passes(&mut module, None)) {
            Ok(summary) => save_module(&module, "out.spv").map(|()| summary.verification),
            Err(error) => {
                let input = text::print(&random::module(seed));
                let failed_run = FailedRun {
                    command: self.command,
                    plan,
                    input: input.as_bytes(),
                    error: &error,
                };
                Err(failed_run.save_reproducer(get_path("spv").as_deref()))
            }
        }
    }
}

fn build_fuzzer<'a>(
    command: &'a Command,
    matches: &'a ArgMatches,
) -> Result<Fuzzer<'a>, CommandError> {
    let build_plan = |flags: &OptimizerFlags| -> Result<Plan, CommandError> {
        Ok(Plan {
            checks: Checks {
                check: true,
                verify: true,
            },
            ..Plan::from_flags(command, flags, matches)?
        })
    };
    let mut flags = collect_optimizer_flags(command, matches)?;
    let plan = build_plan(&flags)?;
    flags.options.exact_floats = true;
    let output_directory = matches.get_one::<PathBuf>("output").map(PathBuf::as_path);
    if let Some(directory) = output_directory {
        std::fs::create_dir_all(directory)
            .map_err(|error| format_path_message(directory, error))?;
    }
    let pipeline_source = plan
        .arguments
        .is_empty()
        .then(|| PipelineSource::new(command))
        .transpose()?;
    Ok(Fuzzer {
        command,
        plan,
        exact_plan: build_plan(&flags)?,
        pipeline_source,
        output_directory,
    })
}

pub(super) fn run_command(command: &Command, matches: &ArgMatches) -> Result<(), CommandError> {
    let fuzzer = build_fuzzer(command, matches)?;
    let seeds = matches
        .get_one::<Range<u64>>("seeds")
        .expect("it has a default")
        .clone();
    let counts = Mutex::new(VerificationCounts::default());
    let failure_count = AtomicUsize::new(0);
    let test_seed = |seed: u64| match catch_panic(|| Ok(fuzzer.test_seed(seed)))
        .unwrap_or_else(|error| Err(error.to_string()))
    {
        Ok(None) => {}
        Ok(Some(result)) => {
            // Random programs are short, so this suggests that a pass made a loop infinite.
            if let VerificationResult::Inconclusive(InconclusiveReason::Limit { .. }) = result {
                print_stderr(&format!("warning: seed {seed}: {result}\n"));
            }
            counts.lock().expect("counting does not panic").add(&result);
        }
        Err(error) => {
            print_stderr(&format!("error: seed {seed}: {error}\n"));
            failure_count.fetch_add(1, Ordering::Relaxed);
        }
    };
    let seed_count = usize::try_from(seeds.end - seeds.start).unwrap_or(usize::MAX);
    let remaining_seeds =
        seeds.take_while(|_| failure_count.load(Ordering::Relaxed) < MAX_FAILURE_COUNT);
    ThreadPool::new(matches, seed_count)?.run_tasks(remaining_seeds, test_seed);
    let failure_count = failure_count.into_inner();
    print_stderr(
        &counts
            .into_inner()
            .expect("counting does not panic")
            .format_summary(failure_count),
    );
    match failure_count {
        0 => Ok(()),
        MAX_FAILURE_COUNT.. => Err(format!("stopped after {failure_count} failures").into()),
        _ => Err(format!("{failure_count} of the seeds failed").into()),
    }
}
