use shadewright::prelude::*;

macro_rules! delete {
    ($editor:ident, $instr:ident) => {
        $editor.remove($instr)
    };
}

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    delete!(b, instr);
}

fn main() {}
