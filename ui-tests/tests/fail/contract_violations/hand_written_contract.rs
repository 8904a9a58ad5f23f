use shadewright::prelude::*;

struct AttributesOnly;
shadewright::contract!(AttributesOnly = Effects::ATTRIBUTES);

fn split(b: &mut Editor<'_, AttributesOnly>, instr: Instr) {
    b.split_block(instr);
}

fn main() {}
