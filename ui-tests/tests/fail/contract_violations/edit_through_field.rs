use shadewright::prelude::*;

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    let pair = (b, instr);
    pair.0.remove(pair.1);
}

fn main() {}
