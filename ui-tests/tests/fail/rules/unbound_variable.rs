use shadewright::prelude::*;

rules! {
    pass simplify;
    add_zero: IAdd(x, 0) => y;
}

fn main() {}
