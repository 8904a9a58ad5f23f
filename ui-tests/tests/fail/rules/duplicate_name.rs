use shadewright::prelude::*;

rules! {
    pass simplify;
    neutral: IAdd(x, 0) => x;
    neutral: IMul(x, 1) => x;
}

fn main() {}
