use shadewright::prelude::*;

#[function_pass]
fn cse(_b: &mut Editor) {}

fn passes() -> shadewright::pass::Registry {
    shadewright::registry![cse, shadewright::passes::cse]
}

fn main() {}
