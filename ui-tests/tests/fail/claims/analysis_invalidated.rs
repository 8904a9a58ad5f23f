use shadewright::prelude::*;

#[instr_pass]
fn split(b: &mut Editor, instr: Instr, dom: &Dominance) {
    if dom.get_depth(b.block_of(instr)) > 2 {
        b.split_block(instr);
    }
}

fn main() {}
