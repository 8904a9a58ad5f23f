use shadewright::prelude::*;

#[instr_pass]
fn record_last_instr(_b: &mut Editor, instr: Instr, last: &mut Instr) {
    *last = instr;
}

fn main() {}
