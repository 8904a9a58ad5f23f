//! Reads one file, runs the passes on it, and writes the result.

use crate::command::definition::Command;
use crate::command::error::format_path_message;
use crate::command::instrument::Instrumentation;
use crate::command::io::input::{is_stream, read_module};
use crate::command::io::output::encode_module;
use crate::command::io::terminal::{print_stderr, print_stdout};
use crate::command::plan::Plan;
use crate::command::reproducer::FailedRun;
use crate::ir::Module;
use crate::manager::{PassError, catch_panic};
use std::io;
use std::path::Path;

pub(super) struct FileProcessor<'a> {
    pub command: &'a Command,
    pub plan: Plan,
    /// Absent if only errors are printed.
    pub instrumentation: Option<Instrumentation>,
}

/// Why a file failed. It is formatted once the output has its final path.
pub(super) enum FileError {
    Message(String),
    Pass {
        error: Box<PassError>,
        input: Vec<u8>,
    },
    Output(io::Error),
}

#[derive(Clone, Copy, Default)]
pub(super) struct FileSizes {
    pub input_bytes: usize,
    pub output_bytes: usize,
}

pub(super) type WriteFile = fn(&Path, &[u8]) -> io::Result<()>;

impl FileProcessor<'_> {
    /// An error leaves `output` unchanged.
    pub fn process_file(
        &self,
        input: &Path,
        output: Option<&Path>,
        write_file: WriteFile,
    ) -> Result<FileSizes, FileError> {
        // A panic in the reader or the writer must not affect other files.
        catch_panic(|| Ok(self.convert_file(input, output, write_file)))
            .unwrap_or_else(|panic| Err(FileError::Message(format_path_message(input, panic))))
    }

    fn convert_file(
        &self,
        input: &Path,
        output: Option<&Path>,
        write_file: WriteFile,
    ) -> Result<FileSizes, FileError> {
        let mut bytes = Vec::new();
        let mut module =
            read_module(&self.plan.optimizer, input, &mut bytes).map_err(FileError::Message)?;
        let mut sizes = FileSizes {
            input_bytes: bytes.len(),
            output_bytes: 0,
        };
        let result = match &self.instrumentation {
            Some(instrumentation) => instrumentation
                .run_plan(&self.plan, input, &mut module)
                .map_err(FileError::Message)?,
            None => self.plan.run_passes(&mut module, None).map(drop),
        };
        result.map_err(|error| FileError::Pass {
            error: Box::new(error),
            input: bytes,
        })?;
        print_results(&module, input, output)?;
        if let Some(output) = output {
            let encoded = encode_module(&self.plan.optimizer, &module, output)
                .map_err(|error| FileError::Message(format_path_message(input, error)))?;
            write_file(output, &encoded).map_err(FileError::Output)?;
            sizes.output_bytes = encoded.len();
        }
        Ok(sizes)
    }

    /// Returns the message for `error`, after saving a reproducer if a pass failed.
    pub fn report_error(
        &self,
        error: FileError,
        input_path: &Path,
        output: Option<&Path>,
    ) -> String {
        let output = output.filter(|&output| !is_stream(output));
        match error {
            FileError::Message(message) => message,
            FileError::Pass { error, input } => {
                let failed_run = FailedRun {
                    command: self.command,
                    plan: &self.plan,
                    input: &input,
                    error: &error,
                };
                format_path_message(input_path, failed_run.save_reproducer(output))
            }
            FileError::Output(error) => {
                format_path_message(output.unwrap_or(Path::new("standard output")), error)
            }
        }
    }
}

/// Prints one line of JSON for each value that a pass returned: to standard output, unless the
/// module is written there.
fn print_results(module: &Module, input: &Path, output: Option<&Path>) -> Result<(), FileError> {
    for result in module.get_all_results() {
        let value = serde_json::to_value(&*result.value).map_err(|error| {
            FileError::Message(format_path_message(
                input,
                format!("the result of `{}` is not JSON: {error}", result.pass),
            ))
        })?;
        let line = format!(
            "{}\n",
            serde_json::json!({ "file": input.to_string_lossy(), "pass": result.pass, "result": value })
        );
        if output.is_some_and(is_stream) {
            print_stderr(&line);
        } else {
            print_stdout(&line).map_err(FileError::Message)?;
        }
    }
    Ok(())
}
