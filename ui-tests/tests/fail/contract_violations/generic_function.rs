use shadewright::effects::Contract;
use shadewright::prelude::*;

fn delete<C: Contract>(b: &mut Editor<'_, C>, instr: Instr) {
    b.remove(instr);
}

fn main() {}
