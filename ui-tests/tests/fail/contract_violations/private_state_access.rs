use shadewright::effects::AllEffects;
use shadewright::prelude::*;

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    b.state.get_editor::<AllEffects>().remove(instr);
}

fn main() {}
