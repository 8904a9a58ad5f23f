use shadewright::prelude::*;

rules! {
    pass simplify;
    negate: ISub(0, x) => SNegate(0, x);
}

fn main() {}
