use shadewright::prelude::*;

#[instr_pass]
fn remove_instr(b: &mut Editor<shadewright::effects::AllEffects>, instr: Instr) {
    b.remove(instr);
}

fn main() {}
