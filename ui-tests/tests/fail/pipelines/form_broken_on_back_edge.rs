use shadewright::prelude::*;

#[instr_pass(matches(Deref))]
fn widen_modes(b: &mut Editor, instr: Instr) {
    b.set_modes(instr, Modes::all());
}

#[function_pass(requires(deref_modes))]
fn reads_modes(_b: &mut Editor) {}

const INVALID_PIPELINE: Pipeline = pipeline![fixpoint(reads_modes, widen_modes)];

fn main() {}
