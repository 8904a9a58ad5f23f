use shadewright::prelude::*;

rules! {
    pass simplify;
    times_one: IMull(x, 1) => x;
}

fn main() {}
