//! Compiles the source of every standard pass in an outside crate, where `crate::` reaches only the
//! public API. It has no harness, so that the generated tests of the rules do not run twice.
#![allow(missing_docs, dead_code, unused_imports)]

pub use shadewright::*;

#[path = "../../passes/src/passes/mod.rs"]
pub mod passes;

fn main() {
    let input = spirv::read_bytes(include_bytes!("../../examples/shaders/terrain.spv")).unwrap();
    let run_pipeline = |pipeline: pass::Pipeline| {
        let mut module = input.clone();
        assert!(pipeline.run(&mut module).unwrap());
        spirv::write(&module).unwrap()
    };
    const OUTSIDE: pass::Pipeline = pipeline![passes::inline, passes::vars_to_ssa, passes::cse];
    const STANDARD: pass::Pipeline = pipeline![
        shadewright::passes::inline,
        shadewright::passes::vars_to_ssa,
        shadewright::passes::cse
    ];
    assert_eq!(run_pipeline(OUTSIDE), run_pipeline(STANDARD));
}
