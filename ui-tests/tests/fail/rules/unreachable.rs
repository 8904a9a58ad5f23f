use shadewright::prelude::*;

rules! {
    pass simplify;
    add_zero: IAdd(x, 0) => x;
    zero_plus_product: IAdd(0, product @ IMul(_, _)) => product;
}

fn main() {}
