use shadewright::effects::AllEffects;
use shadewright::prelude::*;

trait Delete {
    fn delete(&mut self, instr: Instr);
}

impl Delete for Editor<'_, AllEffects> {
    fn delete(&mut self, instr: Instr) {
        self.remove(instr);
    }
}

#[instr_pass]
fn bypass_contract(b: &mut Editor, instr: Instr) {
    b.delete(instr);
}

fn main() {}
