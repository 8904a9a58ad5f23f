use shadewright::prelude::*;

#[function_pass]
fn unroll(_b: &mut Editor, #[option] _limit: u32) {}

const INVALID_PIPELINE: Pipeline = pipeline![unroll { _limt: 4 }];

fn main() {}
