use shadewright::prelude::*;

#[form]
fn is_small(_module: &Module) -> bool {
    true
}

fn main() {}
