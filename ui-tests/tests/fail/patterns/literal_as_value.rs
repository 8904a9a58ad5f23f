use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    if let CompositeExtract(x, IAdd(..)) = instr {
        b.replace_with(x);
    }
}

fn main() {}
