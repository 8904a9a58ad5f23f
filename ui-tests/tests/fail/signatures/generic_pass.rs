use shadewright::prelude::*;

#[function_pass]
fn simplify<T>(b: &mut Editor) {}

fn main() {}
