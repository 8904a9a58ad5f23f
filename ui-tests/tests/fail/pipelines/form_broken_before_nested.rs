use shadewright::prelude::*;

#[instr_pass(matches(Deref))]
fn widen_modes(b: &mut Editor, instr: Instr) {
    b.set_modes(instr, Modes::all());
}

#[function_pass(requires(deref_modes))]
fn reads_modes(_b: &mut Editor) {}

const INNER: Pipeline = pipeline![reads_modes];
const INVALID_PIPELINE: Pipeline = pipeline![widen_modes, INNER];

fn main() {}
