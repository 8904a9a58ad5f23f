use shadewright::prelude::*;

#[helper]
fn build_double(b: &mut Editor, x: Instr) -> Value {
    b.fadd(x, x)
}

#[instr_pass(preserves(instr_index))]
fn double_results(b: &mut Editor, instr: Instr) {
    build_double(b, instr);
}

fn main() {}
