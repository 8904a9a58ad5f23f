//! The guarantees of the pass language hold for passes of another crate, and its features are open to them.
#![allow(missing_docs)]

mod features;
mod guarantees;
mod probes;
mod random_edits;

use shadewright::prelude::*;

fn read_input(name: &str) -> Module {
    let path = format!(
        "{}/tests/contracts/inputs/{name}.swir",
        env!("CARGO_MANIFEST_DIR")
    );
    shadewright::text::parse(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// The text of the output, which must not depend on whether the run is checked, or the error.
fn run_passes(input: &str, passes: &str) -> Result<String, String> {
    let manager = PassManager::parse(passes, &shadewright::linked!().unwrap())
        .map_err(|error| error.to_string())?;
    let mut module = read_input(input);
    let mut checked = module.clone();
    manager
        .run(&mut module)
        .map_err(|error| error.to_string())?;
    manager.run_checked(&mut checked).unwrap();
    let text = shadewright::text::print(&module);
    assert_eq!(text, shadewright::text::print(&checked));
    Ok(text)
}

#[track_caller]
fn assert_contains(text: &str, fragments: &[&str]) {
    for fragment in fragments {
        assert!(
            text.contains(fragment),
            "`{fragment}` is missing from:\n{text}"
        );
    }
}
