//! Tests of linking, and the builders of stages that they share.

mod constraints;
mod elimination;
mod normalization;
mod packing;
mod pipelines;

use crate::common::{format_entry_point, parse_source, round_trip};
use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;
use shadewright::{InterfaceStats, LinkError, link_modules, text};

/// A module with one entry point. `header` has its execution modes and variables.
fn build_stage(model: &str, header: &str, body: &str) -> Module {
    let capabilities = [
        "Shader",
        "Geometry",
        "Tessellation",
        "Float64",
        "StorageInputOutput16",
    ]
    .map(|name| format!("Capability {name}\n"));
    let interface: Vec<&str> = header
        .lines()
        .filter_map(|line| line.trim().strip_prefix("var ")?.split_once(':'))
        .map(|(name, _)| name)
        .collect();
    parse_source(&format!(
        "{}{}{header}\nfn @main() {{\n{body}\nReturn\n}}",
        capabilities.concat(),
        format_entry_point(model, &interface)
    ))
}

fn link_checked(
    modules: &mut [Module],
    passes: Pipeline,
) -> Result<Vec<InterfaceStats>, LinkError> {
    let manager = PassManager::new(passes);
    link_modules(modules, |module| manager.run_checked(module).map(drop))
}

/// The variables and the code of each stage after linking.
fn format_linked(mut modules: Vec<Module>) -> String {
    link_checked(&mut modules, OPTIMIZE).unwrap();
    let printed: String = modules
        .iter()
        .map(|module| text::print(&round_trip(module)))
        .collect();
    let is_relevant = |line: &&str| {
        !line.is_empty()
            && !["swir", "spirv", "Capability", "ExecutionMode"]
                .iter()
                .any(|prefix| line.starts_with(prefix))
    };
    printed
        .lines()
        .filter(is_relevant)
        .map(|line| format!("{line}\n"))
        .collect()
}

/// A vertex and a fragment stage that pass each of `varyings`, a type and decorations, from a vertex input to a
/// fragment output.
fn build_passthrough(varyings: &[(&str, &str)]) -> Vec<Module> {
    let build_for_model = |model, [input_decorations, output_decorations]: [bool; 2]| {
        let mut header = String::new();
        let mut body = String::new();
        for (index, (ty, decorations)) in varyings.iter().enumerate() {
            let format_decorations = |is_used| {
                if is_used && !decorations.is_empty() {
                    format!(", {decorations}")
                } else {
                    String::new()
                }
            };
            header += &format!(
                "var @in{index}: Input {ty} [Location {}{}]\n",
                index * 2,
                format_decorations(input_decorations)
            );
            header += &format!(
                "var @out{index}: Output {ty} [Location {}{}]\n",
                index * 2,
                format_decorations(output_decorations)
            );
            body += &format!("CopyMemory @out{index}, @in{index}\n");
        }
        build_stage(model, &header, &body)
    };
    vec![
        build_for_model("Vertex", [false, true]),
        build_for_model("Fragment", [true, false]),
    ]
}
