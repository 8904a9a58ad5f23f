//! Detects whether a module has changed, independently of what the editor recorded.

use crate::ir::{Body, DebugRecord, Module};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Default)]
pub(super) struct Fingerprint {
    hash: u64,
    /// Interning a type or a constant is not a change, so later declarations count only once they
    /// are referenced.
    decl_count: usize,
}

impl Fingerprint {
    pub fn from_module(module: &Module) -> Fingerprint {
        Fingerprint {
            hash: hash_module(module, module.get_decl_count()),
            decl_count: module.get_decl_count(),
        }
    }

    pub fn matches(self, module: &Module) -> bool {
        self.hash == hash_module(module, self.decl_count)
    }
}

fn hash_module(module: &Module, decl_count: usize) -> u64 {
    let state = &mut FxHasher::default();
    let header = module.get_header();
    (
        header.version.minor,
        &header.capabilities,
        &header.extensions,
        header.addressing,
        header.memory_model,
    )
        .hash(state);
    header
        .entry_points
        .iter()
        .for_each(|entry| (entry.model, entry.func, entry.name, &entry.interface).hash(state));
    header
        .execution_modes
        .iter()
        .chain(&header.records)
        .for_each(|record| (record.op, &record.operands).hash(state));
    for (decl, data) in module.iter_decls().zip(&module.decls).take(decl_count) {
        (
            data.op,
            data.flags.bits(),
            data.ty,
            data.annotations,
            data.payload,
            module.get_operands(decl),
        )
            .hash(state);
    }
    (module.iter_variables().count(), module.bodies.len()).hash(state);
    module
        .iter_functions()
        .for_each(|func| hash_body(module.get_body(func), state));
    state.finish()
}

fn hash_body(body: &Body, state: &mut FxHasher) {
    for block in body.iter_all_blocks() {
        (
            block,
            body.get_merge(block),
            body.get_block_annotations(block),
            body.get_successors(block),
        )
            .hash(state);
        for instr in body.instrs(block) {
            let data = body.get_data(instr);
            body.get_written_register(instr).hash(state);
            (
                instr,
                data.op,
                data.flags,
                data.ty,
                data.modes,
                data.loc,
                data.annotations,
                body.get_operands(instr),
            )
                .hash(state);
        }
    }
    body.debug.records.iter().for_each(
        |DebugRecord {
             before,
             loc,
             operands,
         }| (before, loc, operands).hash(state),
    );
}
