use shadewright::prelude::*;

#[helper(effects(insert))]
trait Target {
    fn lower(&self, b: &mut Editor, instr: Instr);
}

struct Gpu;

#[helper]
impl Target for Gpu {
    fn lower(&self, b: &mut Editor, instr: Instr) {
        b.remove(instr);
    }
}

fn main() {}
