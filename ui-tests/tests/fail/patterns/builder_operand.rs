use shadewright::prelude::*;

#[instr_pass]
fn scale(b: &mut Editor, instr: Instr) {
    b.fmul(instr, "half");
}

fn main() {}
