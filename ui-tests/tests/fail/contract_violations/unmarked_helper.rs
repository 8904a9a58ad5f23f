use shadewright::prelude::*;

fn delete(b: &mut Editor, instr: Instr) {
    b.remove(instr);
}

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    delete(b, instr);
}

fn main() {}
