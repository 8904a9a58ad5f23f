use shadewright::prelude::*;

#[instr_pass]
fn simplify(instr: Instr) {}

fn main() {}
