use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    if let FAdd(x, FNegat(y)) = instr {
        b.replace_with(b.fsub(x, y));
    }
}

fn main() {}
