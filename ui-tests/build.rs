//! Concatenates the Rust blocks of each page into one source file, which `tests/guide.rs` includes.

use std::{env, fs, path::Path};

fn main() -> std::io::Result<()> {
    for name in ["writing-passes", "library"] {
        let path = format!("../docs/{name}.md");
        println!("cargo::rerun-if-changed={path}");
        let page = fs::read_to_string(path)?;
        let blocks = page
            .split("```")
            .filter_map(|block| block.strip_prefix("rust"));
        let code: String = blocks
            .filter(|block| !block.starts_with(",ignore"))
            .collect();
        fs::write(
            Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join(format!("{name}.rs")),
            code,
        )?;
    }
    Ok(())
}
