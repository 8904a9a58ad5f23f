use shadewright::prelude::*;

#[helper]
fn delete(b: &mut Editor, instr: Instr) {
    b.remove(instr);
}

macro_rules! simplify {
    ($editor:ident, $instr:ident) => {
        delete(&mut $editor.narrow_contract(), $instr)
    };
}

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    simplify!(b, instr);
}

fn main() {}
