use shadewright::prelude::*;

rules! {
    pass simplify;
    lower: ISub(x, y) => IAdd(x, SNegate(y));
}

fn main() {}
