use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor) {}

fn main() {}
