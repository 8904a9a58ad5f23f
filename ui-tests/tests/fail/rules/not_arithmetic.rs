use shadewright::prelude::*;

rules! {
    pass simplify;
    forward: Load(pointer) => pointer;
}

fn main() {}
