//! The checks that the `spirv` and `swir` targets run on an accepted module.

use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;
use shadewright::{spirv, validate};
use std::sync::LazyLock;

static MANAGER: LazyLock<PassManager> = LazyLock::new(|| PassManager::new(OPTIMIZE));

pub fn assert_no_panic(mut module: Module) {
    MANAGER
        .run(&mut module)
        .unwrap_or_else(|error| panic!("the passes failed: {error}"));
    validate::validate_deeply(&module)
        .unwrap_or_else(|error| panic!("the passes produced invalid IR: {error}"));
    _ = spirv::write(&module);
}
