//! Rewrites the syntax of spirv-opt that clap does not have: `-Os`, `-Oconfig=FILE` and aliases.

use super::config::read_config_file;
use crate::api::flag_table::{FlagAction, find_flag};
use crate::api::flags::{check_flag_support, split_flag};
use std::ffi::OsString;
use std::path::Path;

pub(in crate::command) fn expand_arguments(
    mut arguments: impl Iterator<Item = OsString>,
) -> Result<Vec<OsString>, String> {
    let mut expanded = Vec::new();
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            expanded.push(argument);
            expanded.extend(arguments);
            break;
        }
        let Some(("Oconfig", value)) = argument.to_str().and_then(split_flag) else {
            expanded.push(normalize_argument(argument)?);
            continue;
        };
        let path = value
            .map(OsString::from)
            .or_else(|| arguments.next())
            .ok_or("-Oconfig needs a value")?;
        let words = read_config_file(Path::new(&path)).and_then(|words| {
            words
                .into_iter()
                .map(|word| normalize_argument(word.into()))
                .collect::<Result<Vec<_>, _>>()
        });
        expanded.extend(words.map_err(|error| format!("{}: {error}", path.display()))?);
    }
    Ok(expanded)
}

fn normalize_argument(argument: OsString) -> Result<OsString, String> {
    let Some(flag) = argument.to_str() else {
        return Ok(argument);
    };
    let Some((name, value)) = split_flag(flag) else {
        return Ok(argument);
    };
    check_flag_support(name).map_err(|error| error.to_string())?;
    match (find_flag(name), value) {
        _ if name == "Oconfig" => Err("-Oconfig cannot name another file".to_string()),
        (Some(FlagAction::Alias(replacement)), None) => Ok(replacement.into()),
        _ if flag.starts_with("-O") => Ok(format!("-{flag}").into()),
        _ => Ok(argument),
    }
}
