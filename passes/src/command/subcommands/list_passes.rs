//! `--list-passes`: each pass with its contract and options.

use crate::command::definition::Command;
use crate::command::error::CommandError;
use crate::command::io::terminal::print_stdout;
use crate::pass::{OptionSpec, PassInfo};
use serde_json::{Value, json};

/// `format` is `table` or `json`.
pub(super) fn print_passes(command: &Command, format: &str) -> Result<(), CommandError> {
    let registry = (command.load_registry)().map_err(CommandError::from_usage_message)?;
    if format == "json" {
        let passes: Value = registry
            .get_passes()
            .iter()
            .map(|pass| describe_pass(pass))
            .collect();
        return Ok(print_stdout(&format!("{passes:#}\n"))?);
    }
    Ok(print_stdout(&registry.to_table())?)
}

fn describe_pass(pass: &PassInfo) -> Value {
    let mut object = json!({ "name": pass.name, "summary": pass.summary });
    for (key, names) in pass.describe_contract() {
        object[key] = names.into();
    }
    object["options"] = pass.get_options().iter().map(describe_option).collect();
    object
}

fn describe_option(option: &OptionSpec) -> Value {
    let default = (!option.default.is_empty()).then_some(option.default);
    json!({ "name": option.name, "type": option.ty, "default": default, "summary": option.summary })
}
