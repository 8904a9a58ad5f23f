use shadewright::prelude::*;

rules! {
    pass simplify;
    smaller: UMin(x, y) => x if ULessThan(x, y);
}

fn main() {}
