//! Atomic writes: each file is written under a temporary name, and then renamed.

use super::input::is_stream;
use crate::ir::Module;
use crate::{Error, Optimizer, text};
use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::ops::Deref;
use std::path::Path;
use tempfile::{Builder, TempDir};

/// The prefix of the names of temporary files and directories.
pub(in crate::command) const TEMPORARY_PREFIX: &str = ".shadewright-";
/// The maximum length of a chain of symbolic links, as in Linux.
const MAX_SYMLINK_DEPTH: usize = 40;

/// The contents of an output file.
pub(in crate::command) enum Encoded {
    Text(String),
    /// Little-endian.
    Words(Vec<u32>),
}

impl Deref for Encoded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Encoded::Text(text) => text.as_bytes(),
            Encoded::Words(words) => bytemuck::cast_slice(words),
        }
    }
}

/// The module in the format that the extension of `name` selects.
pub(in crate::command) fn encode_module(
    optimizer: &Optimizer,
    module: &Module,
    name: &Path,
) -> Result<Encoded, Error> {
    if name.as_os_str().as_encoded_bytes().ends_with(b".swir") {
        return Ok(Encoded::Text(text::print(module)));
    }
    let mut words = optimizer.write(module)?;
    words.iter_mut().for_each(|word| *word = word.to_le());
    Ok(Encoded::Words(words))
}

/// Writes to standard output, and ignores a closed pipe.
pub(in crate::command) fn write_to_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Writes a file that does not exist yet, and removes it if the write fails.
pub(in crate::command) fn create_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let write_result = File::create_new(path)?.write_all(bytes);
    write_result.inspect_err(|_| _ = fs::remove_file(path))
}

fn create_temporary_builder() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(TEMPORARY_PREFIX).suffix(".tmp");
    builder
}

/// Replaces a file, or the target of a symbolic link, and preserves its permissions. A device or a
/// pipe is written directly.
pub(in crate::command) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        let make_terminal_error = || {
            Err(io::Error::other(
                "this is a terminal; redirect it, or write a .swir file to read",
            ))
        };
        return if io::stdout().is_terminal() {
            make_terminal_error()
        } else {
            write_to_stdout(bytes)
        };
    }
    let mut target = path.to_path_buf();
    let mut existing = path.symlink_metadata().ok();
    for _ in 0..MAX_SYMLINK_DEPTH {
        // Links in those directories denote open file descriptors, which must be written directly.
        let is_link = existing.as_ref().is_some_and(fs::Metadata::is_symlink);
        if !is_link || target.starts_with("/proc") || target.starts_with("/dev/fd") {
            break;
        }
        target = target.with_file_name(target.read_link()?);
        existing = target.symlink_metadata().ok();
    }
    if existing
        .as_ref()
        .is_some_and(|existing| !existing.is_file())
    {
        return fs::write(path, bytes);
    }
    // Files that `tempfile` opens itself are readable only by their owner.
    let temporary = create_temporary_builder()
        .make_in(target.parent().unwrap_or(&target), |temporary| {
            create_file(temporary, bytes)
        })?;
    existing.map_or(Ok(()), |existing| {
        fs::set_permissions(temporary.path(), existing.permissions())
    })?;
    Ok(temporary.persist(&target)?)
}

/// An empty directory to be renamed to `path`, if `path` does not exist. Files in it can be written directly.
pub(in crate::command) fn create_temporary_directory(path: &Path) -> Option<TempDir> {
    path.file_name()
        .and(path.symlink_metadata().err())
        .filter(|error| error.kind() == ErrorKind::NotFound)?;
    let parent = path.parent()?;
    fs::create_dir_all(parent)
        .and_then(|()| create_temporary_builder().tempdir_in(parent))
        .ok()
}
