use shadewright::prelude::*;

#[function_pass]
fn unroll(b: &mut Editor, limit: u32) {}

fn main() {}
