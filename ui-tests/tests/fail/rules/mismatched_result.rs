use shadewright::prelude::*;

rules! {
    pass simplify;
    differs: INotEqual(x, y) => BitwiseXor(x, y);
}

fn main() {}
