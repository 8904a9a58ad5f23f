use shadewright::prelude::*;

#[instr_pass(effects(remove))]
fn remove_instr(b: &mut Editor, instr: Instr) {
    b.remove(instr);
}

fn main() {}
