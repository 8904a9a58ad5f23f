use shadewright::prelude::*;

const INVALID_PIPELINE: Pipeline = pipeline![shadewright::passes::if_to_select(limit = 4)];

fn main() {}
