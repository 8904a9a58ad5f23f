use shadewright::prelude::*;

#[helper]
fn double_number(x: u32) -> u32 {
    x * 2
}

fn main() {}
