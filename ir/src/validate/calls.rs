//! Checks that the call graph has no cycles.

use super::ErrorLocation;
use super::error::{ValidationResult, WithLocation, create_error};
use crate::analysis::CallGraph;
use crate::ir::Module;

pub(super) fn check_acyclic(module: &Module) -> ValidationResult {
    let call_graph = CallGraph::from_module(module);
    match call_graph.sort_bottom_up(module.iter_functions()) {
        Ok(_) => Ok(()),
        Err(edge) => Err(create_error(format_args!("the call is recursive")))
            .with_location(ErrorLocation::Instr(edge.caller, edge.instr)),
    }
}
