//! Messages for the user.

use super::output::write_to_stdout;
use std::io::Write;

pub(in crate::command) fn print_stdout(text: &str) -> Result<(), String> {
    write_to_stdout(text.as_bytes()).map_err(|error| format!("standard output: {error}"))
}

/// Writes `text` in one call, so that the lines of different threads do not interleave.
pub(in crate::command) fn print_stderr(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// `color_mode` is the value of `--color`.
pub(in crate::command) fn is_color_enabled(color_mode: Option<&String>) -> bool {
    match color_mode.map(String::as_str) {
        Some("always") => true,
        Some("never") => false,
        _ => console::colors_enabled_stderr(),
    }
}
