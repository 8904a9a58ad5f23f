//! Compiles `src/blur.wgsl`, and writes the optimized SPIR-V to `OUT_DIR`.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use shadewright::Options;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/blur.wgsl");
    let module = naga::front::wgsl::parse_str(&fs::read_to_string("src/blur.wgsl")?)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module)?;

    let words = naga::back::spv::write_vec(&module, &info, &Default::default(), None)?;
    let options = Options { strip_debug: true, preserve_bindings: true, ..Options::default() };
    let optimized = shadewright::optimize(&words, &options)?;

    let bytes: Vec<u8> = optimized.into_iter().flat_map(u32::to_le_bytes).collect();
    fs::write(Path::new(&env::var("OUT_DIR")?).join("blur.spv"), bytes)?;
    println!("cargo::rustc-env=UNOPTIMIZED_BYTES={}", words.len() * 4);
    Ok(())
}
