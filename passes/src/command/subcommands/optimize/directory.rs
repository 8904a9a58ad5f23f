//! Every `.spv` file under a directory, in parallel.

use super::file::{FileError, FileProcessor, FileSizes, WriteFile};
use super::listing::{Listing, list_modules};
use super::progress::{create_progress_bar, format_summary};
use crate::command::error::format_path_message;
use crate::command::io::output::{create_file, create_temporary_directory, replace_file};
use crate::command::subcommands::thread_pool::ThreadPool;
use clap::ArgMatches;

use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

pub(super) struct DirectoryResult {
    /// Sorted by path.
    pub errors: Vec<String>,
    pub summary: String,
}

type FileResults<'a> = Vec<(&'a PathBuf, Result<FileSizes, FileError>)>;

struct Batch<'a> {
    processor: &'a FileProcessor<'a>,
    input: &'a Path,
    files: &'a [PathBuf],
    thread_pool: ThreadPool,
    shows_progress: bool,
}

/// Writes each file to the same relative path under `output`.
pub(super) fn process_directory(
    processor: &FileProcessor<'_>,
    matches: &ArgMatches,
    input: &Path,
    output: Option<&Path>,
) -> Result<DirectoryResult, String> {
    let Listing { files, mut errors } = list_modules(input, output);
    if files.is_empty() && errors.is_empty() {
        return Err(format_path_message(
            input,
            "there is no .spv file in this directory",
        ));
    } else if files.is_empty() {
        return Ok(DirectoryResult {
            errors,
            summary: String::new(),
        });
    }
    let start_time = Instant::now();
    let batch = Batch {
        processor,
        input,
        files: &files,
        thread_pool: ThreadPool::new(matches, files.len())?,
        shows_progress: !matches.get_flag("quiet") && processor.instrumentation.is_none(),
    };
    let results = match output {
        Some(output) => batch.write_directory(output)?,
        None => batch.process_files(None, replace_file),
    };
    let duration = start_time.elapsed();
    let mut sizes = Vec::new();
    for (file, result) in results {
        match result {
            Ok(size) => sizes.push(size),
            Err(error) => {
                let output_file = output.map(|output| output.join(file));
                errors.push(processor.report_error(
                    error,
                    &input.join(file),
                    output_file.as_deref(),
                ));
            }
        }
    }
    errors.sort();
    Ok(DirectoryResult {
        errors,
        summary: format_summary(
            &sizes,
            files.len() - sizes.len(),
            duration,
            output.is_some(),
        ),
    })
}

impl<'a> Batch<'a> {
    /// A new `output` is written under a temporary name, and then renamed atomically.
    fn write_directory(&self, output: &Path) -> Result<FileResults<'a>, String> {
        if let Some(temporary) = create_temporary_directory(output) {
            let results = self.process_files(Some(temporary.path()), create_file);
            // This fails if another process has created `output` in the meantime.
            if fs::rename(&temporary, output).is_ok() {
                _ = temporary.keep();
                return Ok(results);
            }
        }
        fs::create_dir_all(output).map_err(|error| format_path_message(output, error))?;
        Ok(self.process_files(Some(output), replace_file))
    }

    fn process_files(&self, output: Option<&Path>, write_file: WriteFile) -> FileResults<'a> {
        let mut created_directories = FxHashMap::default();
        if let Some(output) = output {
            for directory in self.files.iter().filter_map(|file| file.parent()) {
                created_directories
                    .entry(directory)
                    .or_insert_with(|| fs::create_dir_all(output.join(directory)));
            }
        }
        let progress_bar = create_progress_bar(self.files.len(), self.shows_progress);
        let process_file = |file: &'a PathBuf| {
            let output_file = output.map(|output| output.join(file));
            let result = match file
                .parent()
                .and_then(|directory| created_directories.get(directory))
            {
                Some(Err(error)) => Err(FileError::Output(io::Error::other(format!(
                    "its directory cannot be created: {error}"
                )))),
                _ => self.processor.process_file(
                    &self.input.join(file),
                    output_file.as_deref(),
                    write_file,
                ),
            };
            progress_bar.inc(1);
            (file, result)
        };
        self.thread_pool.run_tasks(self.files.iter(), process_file)
    }
}
