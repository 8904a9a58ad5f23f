//! The error type of the command.

use std::fmt::Display;
use std::path::Path;

pub(super) enum CommandError {
    /// The command line is invalid.
    Usage(String),
    /// Files could not be processed. `summary`, which may be empty, is printed after `messages`.
    Files {
        messages: Vec<String>,
        summary: String,
    },
}

impl CommandError {
    pub fn from_usage_message(message: impl ToString) -> CommandError {
        CommandError::Usage(message.to_string())
    }
}

impl From<String> for CommandError {
    fn from(message: String) -> CommandError {
        CommandError::Files {
            messages: vec![message],
            summary: String::new(),
        }
    }
}

/// Succeeds if `messages` is empty.
pub(super) fn check_no_errors(messages: Vec<String>) -> Result<(), CommandError> {
    if messages.is_empty() {
        Ok(())
    } else {
        Err(CommandError::Files {
            messages,
            summary: String::new(),
        })
    }
}

pub(super) fn format_path_message(path: &Path, message: impl Display) -> String {
    format!("{}: {message}", path.display())
}
