use shadewright::prelude::*;

rules! {
    pass simplify;
    mixed: FAdd(x, SNegate(y)) => FSub(x, y);
}

fn main() {}
