use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    if let IAdd(x, 0) | IMul(y, 1) = instr {
        b.replace_with(x);
    }
}

fn main() {}
