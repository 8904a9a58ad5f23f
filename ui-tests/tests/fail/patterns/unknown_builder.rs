use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    if let FAdd(x, FNegate(y)) = instr {
        b.replace_with(b.fsubb(x, y));
    }
}

fn main() {}
