use shadewright::prelude::*;

rules! {
    add_zero: IAdd(x, 0) => x;
}

fn main() {}
