use shadewright::prelude::*;

#[instr_pass(preserves(dominance))]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    let editor = b;
    editor.split_block(instr);
}

fn main() {}
