use shadewright::prelude::*;

#[function_pass(requires(inline))]
fn require_inlined(_b: &mut Editor) {}

fn main() {}
