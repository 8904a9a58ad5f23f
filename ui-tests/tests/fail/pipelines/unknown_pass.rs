use shadewright::prelude::*;

#[function_pass]
fn simplify(_b: &mut Editor) {}

const INVALID_PIPELINE: Pipeline = pipeline![simplify, simplfy];

fn main() {}
