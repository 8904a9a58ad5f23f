use shadewright::prelude::*;

#[function_pass(requires(inlined))]
fn require_inlined(_b: &mut Editor) {}

const INVALID_PIPELINE: Pipeline = pipeline![require_inlined, shadewright::passes::inline];

fn main() {}
