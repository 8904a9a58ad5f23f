use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) -> bool {
    b.remove(instr);
    true
}

fn main() {}
