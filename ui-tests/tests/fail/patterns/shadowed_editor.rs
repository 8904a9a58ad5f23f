use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    if let FAdd(a, b) = instr {}
}

fn main() {}
