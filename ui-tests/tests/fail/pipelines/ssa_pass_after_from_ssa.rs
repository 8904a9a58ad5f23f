use shadewright::passes::{cse, from_ssa};
use shadewright::prelude::*;

const INVALID_PIPELINE: Pipeline = pipeline![from_ssa, cse];

fn main() {}
