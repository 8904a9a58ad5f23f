use shadewright::prelude::*;

#[function_pass(preserve(dominance))]
fn simplify(b: &mut Editor) {}

fn main() {}
