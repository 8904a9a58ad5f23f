//! Random programs and pipelines, which are deterministic for a seed on every platform.
//!
//! A program is a valid Vulkan shader that terminates, stays within its arrays and has no data
//! race. It has nested loops of several shapes, switches that fall through, early exits, calls,
//! aggregates, phis as well as variables, volatile accesses, and buffers that may alias. Two of
//! every five seeds generate a workgroup of several invocations, with subgroup operations,
//! barriers, locks, and break blocks that store to shared memory.
//!
//! ```
//! use shadewright::prelude::*;
//! use shadewright::{interpret, pipelines, random};
//!
//! let manager = PassManager::new(pipelines::OPTIMIZE);
//! for seed in 0..2 {
//!     interpret::verify(&manager, &mut random::module(seed), true, &mut ())?;
//! }
//! # Ok::<(), shadewright::manager::PassError>(())
//! ```

mod control;
mod loops;
mod memory;
mod pipeline;
mod program;
mod rng;
mod stages;
mod types;
mod values;
mod workgroup;

pub use pipeline::pipeline;
pub use stages::generate_stages;

use crate::ir::Module;
use fastrand::Rng;
use rng::RngExt;

/// The program of this seed as `.swir`, with about `statements` statements of about eight
/// instructions each.
pub fn source(seed: u64, statements: usize) -> String {
    program::Generator::new(Rng::with_seed(seed)).generate_program(statements)
}

/// A program of a few hundred instructions or, for one seed in 128, a few thousand. For an odd seed its floats are exact.
pub fn module(seed: u64) -> Module {
    let statement_count = if seed % 256 >= 254 {
        300
    } else {
        Rng::with_seed(!seed).pick_element(&[3, 6, 10, 16, 24])
    };
    let source = source(seed, statement_count);
    let mut module = crate::text::parse(&source)
        .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{source}"));
    if has_exact_floats(seed) {
        module.protect_all_floats();
    }
    module
}

/// Whether [`module`] protects every float operation for this seed.
pub fn has_exact_floats(seed: u64) -> bool {
    seed % 2 == 1
}
