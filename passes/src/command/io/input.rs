//! Reading files and standard input, within the size limit.

use crate::command::error::format_path_message;
use crate::ir::Module;
use crate::{Format, Optimizer, spirv, text};
use std::error::Error;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MAX_BYTES: u64 = spirv::MAX_WORDS as u64 * 4;

/// Whether `path` denotes standard input or output.
pub(in crate::command) fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Replaces the contents of `bytes` by those of `path`.
pub(in crate::command) fn read_file_into(path: &Path, bytes: &mut Vec<u8>) -> io::Result<()> {
    bytes.clear();

    let size = if is_stream(path) {
        io::stdin().take(MAX_BYTES + 1).read_to_end(bytes)? as u64
    } else {
        let file = &File::open(path)?;
        match file.metadata()?.len() {
            size @ ..=MAX_BYTES => {
                // With a spare byte, finding the end of the file needs no reallocation.
                bytes.reserve(size as usize + 1);
                file.take(MAX_BYTES + 1).read_to_end(bytes)? as u64
            }
            size => size,
        }
    };
    if size > MAX_BYTES {
        Err(io::Error::other(spirv::ReadProblem::TooLarge))
    } else {
        Ok(())
    }
}

/// Reads and decodes the module at `path`, and stores the file's contents in `bytes`.
pub(in crate::command) fn read_module(
    optimizer: &Optimizer,
    path: &Path,
    bytes: &mut Vec<u8>,
) -> Result<Module, String> {
    let name = if is_stream(path) {
        Path::new("standard input")
    } else {
        path
    };
    read_file_into(path, bytes).map_err(|error| format_path_message(name, error))?;
    let module = decode_module(bytes).map_err(|error| format_path_message(name, error))?;
    optimizer
        .check_target_env(&module)
        .map_err(|error| format_path_message(name, error))?;
    Ok(module)
}

pub(in crate::command) fn decode_module(bytes: &[u8]) -> Result<Module, Box<dyn Error>> {
    match Format::from_bytes(bytes) {
        Format::Spirv => Ok(spirv::read_bytes(bytes)?),
        Format::Swir => Ok(text::parse(str::from_utf8(bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()]
                .split(|&byte| byte == b'\n')
                .count();
            format!("line {line}: the text is not UTF-8")
        })?)?),
        other => Err(other.get_advice().into()),
    }
}
