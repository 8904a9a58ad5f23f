//! Helpers for the tests that build, run or write a module without [`Test`](shadewright::testing::Test).

use shadewright::prelude::Module;
use shadewright::testing::Passes;
use shadewright::{spirv, text};

/// Parses `source`, which may omit the line `swir 1`.
#[track_caller]
pub fn parse_source(source: &str) -> Module {
    let header = if source.starts_with("swir ") {
        ""
    } else {
        "swir 1\n"
    };
    text::parse(&format!("{header}{source}"))
        .unwrap_or_else(|error| panic!("{error}\n{header}{source}"))
}

/// Formats the `EntryPoint` line of the function `@main`, which lists the variables in `interface`.
pub fn format_entry_point(model: &str, interface: &[&str]) -> String {
    let variables: String = interface.iter().map(|name| format!(", {name}")).collect();
    format!("EntryPoint {model}, @main, \"main\"{variables}\n")
}

/// Writes `module` as SPIR-V and reads it again, which validates it.
#[track_caller]
pub fn round_trip(module: &Module) -> Module {
    spirv::read(&spirv::write(module).unwrap()).unwrap()
}

/// Returns the message of the error with which `passes` fail on `source`.
#[track_caller]
pub fn get_error_message(passes: &str, source: &str) -> String {
    let result = passes.into_manager().run(&mut parse_source(source));
    result.unwrap_err().to_string()
}
