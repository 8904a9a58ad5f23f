use shadewright::prelude::*;

#[helper(effects(insert))]
fn delete(b: &mut Editor, instr: Instr) {
    b.remove(instr);
}

fn main() {}
