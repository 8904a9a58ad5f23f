use shadewright::prelude::*;

#[instr_pass(preserves(dominators))]
fn simplify(b: &mut Editor, instr: Instr) {
    b.remove(instr);
}

fn main() {}
