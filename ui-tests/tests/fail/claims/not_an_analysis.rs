use shadewright::prelude::*;

#[function_pass]
fn read_name(_b: &mut Editor, _name: &String) {}

fn main() {}
