use shadewright::effects::AllEffects;
use shadewright::prelude::*;

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    b.narrow_contract::<AllEffects>().remove(instr);
}

fn main() {}
