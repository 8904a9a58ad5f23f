use shadewright::prelude::*;

#[instr_pass(preserves(dominance))]
fn split(b: &mut Editor, instr: Instr) {
    b.set_flags(instr, Flags::empty());
    b.split_block(instr);
}

fn main() {}
