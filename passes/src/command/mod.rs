//! The `shadewright` command as a library, so that a crate with its own passes has all of its flags.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     shadewright::command::Command::new("my-opt").run()
//! }
//! ```

// Each module imports only those above it.
mod definition;

mod error;

mod io;

mod args;

mod plan;

mod reproducer;

mod instrument;

mod subcommands;

pub use definition::Command;

use error::CommandError;
use io::terminal::{is_color_enabled, print_stderr};
use std::ffi::OsString;
use std::process::ExitCode;

const FILE_ERROR_STATUS: u8 = 1;
const USAGE_ERROR_STATUS: u8 = 2;

impl Command {
    /// Runs on the program's arguments.
    pub fn run(&self) -> ExitCode {
        self.run_with(std::env::args_os())
    }

    /// Runs on `arguments`, of which the first is the program's name.
    pub fn run_with(&self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        let arguments = match args::expand_arguments(arguments.into_iter().skip(1).map(Into::into))
        {
            Ok(arguments) => arguments,
            Err(message) => {
                return report_error(CommandError::Usage(message), is_color_enabled(None));
            }
        };
        let cli = subcommands::build_cli(self, |name| {
            arguments.first().is_some_and(|first| first == name)
        });
        let matches = match cli.try_get_matches_from(arguments) {
            Ok(matches) => matches,
            Err(error) => {
                _ = error.print();
                return ExitCode::from(if error.use_stderr() {
                    USAGE_ERROR_STATUS
                } else {
                    0
                });
            }
        };
        match subcommands::run_subcommand(self, &matches) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => report_error(error, is_color_enabled(matches.get_one("color"))),
        }
    }
}

fn report_error(error: CommandError, has_color: bool) -> ExitCode {
    let label = if has_color {
        "\x1b[1;31merror\x1b[0m"
    } else {
        "error"
    };
    let print_message = |message: &String| print_stderr(&format!("{label}: {message}\n"));
    match error {
        CommandError::Usage(message) => {
            print_message(&message);
            ExitCode::from(USAGE_ERROR_STATUS)
        }
        CommandError::Files { messages, summary } => {
            messages.iter().for_each(print_message);
            print_stderr(&summary);
            ExitCode::from(FILE_ERROR_STATUS)
        }
    }
}
