//! `-Oconfig` files: flags separated by white space, with quotes and `#` comments.

use crate::Format;
use crate::command::io::input::read_file_into;
use std::path::Path;

pub(super) fn read_config_file(path: &Path) -> Result<Vec<String>, String> {
    let mut bytes = Vec::new();
    read_file_into(path, &mut bytes).map_err(|error| error.to_string())?;
    if Format::from_bytes(&bytes) == Format::Utf16 || bytes.contains(&0) {
        return Err("the file is UTF-16 or binary; save the flags as UTF-8".to_string());
    }
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let mut words = Vec::new();
    for (line, line_number) in text
        .trim_start_matches('\u{feff}')
        .split(['\n', '\r'])
        .zip(1..)
    {
        words
            .extend(split_words(line).map_err(|message| format!("line {line_number}: {message}"))?);
    }
    Ok(words)
}

/// Splits `line` into words. A backslash is not an escape character here, so that Windows paths
/// need no quotes. It is passed to shlex as NUL, which `line` does not contain.
fn split_words(line: &str) -> Result<Vec<String>, &'static str> {
    let words = shlex::split(&line.replace('\\', "\0")).ok_or("a quote is not closed")?;
    if words
        .iter()
        .any(|word| word.contains(char::REPLACEMENT_CHARACTER))
    {
        return Err("a flag is not UTF-8");
    }
    Ok(words.iter().map(|word| word.replace('\0', "\\")).collect())
}
