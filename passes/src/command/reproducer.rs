//! Saves the input and the command line that reproduce the failure of a pass.

use super::definition::Command;
use super::io::input::decode_module;
use super::io::output::replace_file;
use super::plan::{Checks, Plan};
use crate::ir::Module;
use crate::manager::{Observer, PassError, Stage};
use crate::{spirv, text};
use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;

/// Runs `action` without printing its panics, which are expected. Other threads' panics are still
/// printed.
pub(super) fn suppress_panic_output<T>(action: impl FnOnce() -> T) -> T {
    thread_local! {
        static IS_QUIET: Cell<bool> = const { Cell::new(false) };
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IS_QUIET.get() {
                previous_hook(panic);
            }
        }));
    });
    let was_quiet = IS_QUIET.replace(true);
    let result = action();
    IS_QUIET.set(was_quiet);
    result
}

/// The stage that started last, as pipeline text, and its input.
#[derive(Default)]
struct LastStage(Option<(String, Module)>);

impl Observer for LastStage {
    fn before(&mut self, stage: &Stage, module: &Module) -> Result<(), PassError> {
        self.0 = Some((stage.to_text(), module.clone()));
        Ok(())
    }
}

/// One failed run.
pub(super) struct FailedRun<'a> {
    pub command: &'a Command,
    pub plan: &'a Plan,

    /// The input file's contents.
    pub input: &'a [u8],
    pub error: &'a PassError,
}

impl FailedRun<'_> {
    /// The error and, if it is a bug in a pass, how to reproduce it. The input is saved next to
    /// `output`, or as a temporary file.
    pub fn save_reproducer(&self, output: Option<&Path>) -> String {
        if matches!(
            self.error,
            PassError::Failed { .. } | PassError::MissingForms(_) | PassError::InvalidInput(_)
        ) {
            return self.error.to_string();
        }
        let isolated = suppress_panic_output(|| self.isolate_stage());
        let (plan, bytes) = isolated
            .as_ref()
            .map_or((self.plan, self.input), |(plan, source)| {
                (plan, source.as_bytes())
            });
        let is_binary = spirv::has_magic(bytes);
        let path = match create_reproducer_path(
            output,
            if is_binary { "crash.spv" } else { "crash.swir" },
        ) {
            Ok(path) => path,
            Err(error) => {
                return format!("{}\n  the input could not be saved: {error}", self.error);
            }
        };
        let line = self.format_command_line(plan, &path);
        let comment = if is_binary {
            String::new()
        } else {
            format!("// {}\n", line.replace(['\n', '\r'], " "))
        };
        let bytes = [
            comment.as_bytes(),
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes),
        ]
        .concat();
        match replace_file(&path, &bytes) {
            Ok(()) => format!(
                "{}\n  the input is saved; to repeat this, run\n    {line}",
                self.error
            ),
            Err(error) => format!(
                "{}\n  the input could not be saved as {}: {error}",
                self.error,
                path.display()
            ),
        }
    }

    /// The failing stage and its input, if running only that stage causes the same failure. The
    /// failure may instead depend on the stage's options or on earlier stages.
    fn isolate_stage(&self) -> Option<(Plan, String)> {
        let mut last = LastStage::default();
        self.plan
            .run_passes(&mut decode_module(self.input).ok()?, Some(&mut last))
            .err()?;
        let (stage, module) = last.0?;
        let plan = self.plan.with_pipeline_text(self.command, &stage)?;
        let source = text::print(&module);
        let repeated_error = plan
            .run_passes(&mut text::parse(&source).ok()?, None)
            .err()?;
        repeated_error
            .is_same_failure(self.error)
            .then_some((plan, source))
    }

    fn format_command_line(&self, plan: &Plan, path: &Path) -> String {
        let Checks { check, verify } = plan.checks;
        let options = plan.optimizer.options();
        let format_path = |path: &Path| match path.to_string_lossy() {
            name if name.starts_with('-') => format!("./{name}"),
            name => name.into_owned(),
        };
        let mut words = vec![self.command.name.to_string(), format_path(path)];
        words.extend(plan.arguments.iter().cloned());
        let switches = [
            (options.exact_floats, "--exact-floats"),
            (options.preserve_bindings, "--preserve-bindings"),
            (options.preserve_interface, "--preserve-interface"),
            (check, "--check"),
            (verify, "--verify"),
        ];
        words.extend(
            switches
                .iter()
                .filter(|(is_set, _)| *is_set)
                .map(|(_, flag)| flag.to_string()),
        );
        words.extend(
            plan.sampling
                .seeds
                .as_ref()
                .map(|seeds| format!("--verify-seeds={seeds:?}")),
        );
        if !check && !verify {
            words.extend([
                "-o".to_string(),
                format_path(&path.with_extension("out.swir")),
            ]);
        }
        // Only NUL cannot be quoted, and no argument contains it.
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }
}

/// Returns a path next to `output` if that is a regular file, and otherwise the path of a new
/// temporary file.
fn create_reproducer_path(output: Option<&Path>, extension: &str) -> io::Result<PathBuf> {
    let is_file = |path: &&Path| {
        path.symlink_metadata()
            .ok()
            .is_none_or(|existing| existing.is_file())
    };
    if let Some(output) = output.filter(is_file) {
        return Ok(output.with_added_extension(extension));
    }
    let file = tempfile::Builder::new()
        .prefix("shadewright-")
        .suffix(&format!(".{extension}"))
        .tempfile()?;
    Ok(file.into_temp_path().keep()?)
}
