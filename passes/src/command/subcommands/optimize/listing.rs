//! The `.spv` files under a directory.

use crate::command::error::format_path_message;
use crate::command::io::output::TEMPORARY_PREFIX;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub(super) struct Listing {
    /// Relative to the input. Sorted by descending size, which balances the load between threads.
    pub files: Vec<PathBuf>,
    pub errors: Vec<String>,
}

pub(super) fn list_modules(input: &Path, output: Option<&Path>) -> Listing {
    // An output directory inside the input contains the results of an earlier run.
    let nested_output = output.and_then(|output| {
        Some(
            input.join(
                output
                    .canonicalize()
                    .ok()?
                    .strip_prefix(input.canonicalize().ok()?)
                    .ok()?,
            ),
        )
    });
    let is_excluded = |entry: &DirEntry| {
        let is_temporary = entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(TEMPORARY_PREFIX.as_bytes());
        entry.file_type().is_dir()
            && (is_temporary || Some(entry.path()) == nested_output.as_deref())
    };
    let mut entries = Vec::new();
    let mut errors = Vec::new();
    for entry in WalkDir::new(input)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| !is_excluded(entry))
    {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_name().as_encoded_bytes().ends_with(b".spv") => {
                entries.push(entry)
            }
            Ok(_) => {}
            Err(error) => errors.push(match error.io_error() {
                Some(cause) => format_path_message(error.path().unwrap_or(input), cause),
                None => error.to_string(),
            }),
        }
    }
    entries
        .sort_by_cached_key(|entry| Reverse(entry.metadata().map_or(0, |metadata| metadata.len())));
    let make_relative = |entry: &DirEntry| {
        entry
            .path()
            .strip_prefix(input)
            .expect("the walk starts at `input`")
            .to_path_buf()
    };
    Listing {
        files: entries.iter().map(make_relative).collect(),
        errors,
    }
}
