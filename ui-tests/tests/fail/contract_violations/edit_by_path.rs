use shadewright::prelude::*;

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    Editor::remove(&mut *b, instr);
}

fn main() {}
