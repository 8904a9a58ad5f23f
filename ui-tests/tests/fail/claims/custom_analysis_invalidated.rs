use shadewright::prelude::*;

#[derive(PartialEq)]
struct Count(usize);

impl Analysis for Count {
    fn compute(ir: View<'_>) -> Self {
        Count(ir.instr_count())
    }
}

#[function_pass]
fn split_entry(b: &mut Editor, _count: &Count) {
    b.split_block(b.get_jump(b.get_entry_block()));
}

fn main() {}
