use shadewright::prelude::*;

#[instr_pass(matches(Deref))]
fn generalize(b: &mut Editor, instr: Instr) {
    b.set_modes(instr, Modes::all());
}

#[function_pass(requires(deref_modes))]
fn reads_modes(_b: &mut Editor) {}

const WRONG: Pipeline = pipeline![generalize, reads_modes];

fn main() {}
