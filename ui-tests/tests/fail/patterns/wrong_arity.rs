use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    if let FAdd(x) = instr {
        b.replace_with(x);
    }
}

fn main() {}
