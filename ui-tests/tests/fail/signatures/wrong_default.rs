use shadewright::prelude::*;

#[function_pass]
fn unroll(_b: &mut Editor, #[option(default = "eight")] _limit: u32) {}

fn main() {}
