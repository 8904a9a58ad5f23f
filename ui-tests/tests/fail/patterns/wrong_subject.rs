use shadewright::prelude::*;

#[instr_pass]
fn simplify(b: &mut Editor, instr: Instr) {
    if let CopyObject(x) = b.block_of(instr) {
        b.replace_with(x);
    }
}

fn main() {}
