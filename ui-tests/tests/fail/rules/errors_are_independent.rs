use shadewright::prelude::*;

rules! {
    pass simplify;
    IAdd(x, 0) => x;
    times_one: IMul(x, 1) => x;
    #[fast] times_zero: IMul(_, 0) => 0;
}

const STILL_A_PASS: Pipeline = pipeline![simplify];

fn main() {}
