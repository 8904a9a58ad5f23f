use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    if let Fadd(x, 0.0) = instr {
        b.replace_with(x);
    }
}

fn main() {}
