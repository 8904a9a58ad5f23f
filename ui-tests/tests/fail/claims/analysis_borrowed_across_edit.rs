use shadewright::prelude::*;

#[instr_pass]
fn split(b: &mut Editor, instr: Instr) {
    let dom = b.dominance();
    let block = b.split_block(instr);
    dom.get_depth(block);
}

fn main() {}
