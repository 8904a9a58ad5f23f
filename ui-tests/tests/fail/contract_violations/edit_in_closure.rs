use shadewright::prelude::*;

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    let delete = |editor: &mut Editor| editor.remove(instr);
    delete(b);
}

fn main() {}
