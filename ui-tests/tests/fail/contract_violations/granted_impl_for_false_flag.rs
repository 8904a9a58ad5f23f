use shadewright::effects::{Flag, Granted};

impl Granted for Flag<false> {}

fn main() {}
