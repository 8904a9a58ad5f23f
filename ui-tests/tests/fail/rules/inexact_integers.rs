use shadewright::prelude::*;

rules! {
    pass simplify;
    #[inexact] halve: SDiv(IMul(x, 2), 2) => x;
}

fn main() {}
