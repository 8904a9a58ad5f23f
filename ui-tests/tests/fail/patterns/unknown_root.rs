use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    match instr {
        OpFAdd(x, 0.0) => b.replace_with(x),
        _ => {}
    }
}

fn main() {}
