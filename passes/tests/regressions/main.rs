//! Shaders that each reproduce one kind of error. A shader's opening comment states the rule and
//! the expected result. `build` compiles `shaders/` into `built/`.

mod false_positives;
mod gpu_cost;
mod invalid_output;
mod rejected_input;
mod semantics;
mod translators;

use shadewright::prelude::*;

/// The words of `built/{name}.spv`.
fn load_shader(name: &str) -> Vec<u32> {
    let path = format!(
        "{}/tests/regressions/built/{name}.spv",
        env!("CARGO_MANIFEST_DIR")
    );
    let bytes = std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}

/// The module `built/{name}.spv` after `-O --check`, written and read again.
fn optimize_shader(name: &str) -> Module {
    use shadewright::{pipelines::OPTIMIZE, spirv};
    let mut module = spirv::read(&load_shader(name)).unwrap();
    PassManager::new(OPTIMIZE).run_checked(&mut module).unwrap();
    spirv::read(&spirv::write(&module).unwrap()).unwrap()
}

fn get_entry_point(module: &Module) -> View<'_> {
    module.get_view(module.get_header().entry_points[0].func)
}

fn find_instrs(ir: View<'_>, op: Op) -> Vec<Instr> {
    ir.iter_all_instrs()
        .filter(|&instr| ir.get_op(instr) == op)
        .collect()
}
