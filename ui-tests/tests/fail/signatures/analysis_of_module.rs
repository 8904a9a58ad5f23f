use shadewright::prelude::*;

#[module_pass]
fn visit_module(b: &mut Editor, dom: &Dominance) {}

fn main() {}
