//! Runs modules, and compares the behaviour of two.
//!
//! ```
//! use shadewright_interpret::{Inputs, Number, Start, run};
//!
//! let module = shadewright_ir::text::parse(
//!     "swir 1
//!      fn @double(%x: f32) -> f32 {
//!        %twice = FMul %x, 2.0
//!        ReturnValue %twice
//!      }",
//! )?;
//! let mut inputs = Inputs::from_seed(0);
//! inputs.set("arg0".parse()?, &[Number::Float(1.25)]);
//! let outcome = run(&module, Start::find_all(&module)[0], &inputs);
//! assert_eq!(outcome.to_string(), "result[0] = 2.5\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Invariants
//! - An input is a function of the seed and of its [`IoAddress`], never of when or how often it is
//!   read. A pass may therefore merge, move and delete reads.
//! - The invocations of a subgroup run in lockstep under maximal reconvergence, and a subgroup runs
//!   until it ends or waits. The schedule is deterministic, so even a data race has one result.
//! - Each component of each value is either defined or undefined. Where SPIR-V leaves the behaviour
//!   itself undefined, the run continues and records an [`UndefinedBehavior`].

mod arithmetic;
mod buffers;
mod compare;
mod difference;
mod inputs;
mod intrinsics;
mod io_address;
mod lowered;
mod machine;
mod memory;
mod outcome;
mod perturbation;
mod program;
mod races;
mod reconvergence;
mod result;
mod slot;
mod stage;
mod subgroup_operations;
mod test_suite;
mod types;
mod verify;
mod workgroup;

pub use inputs::{Inputs, Number};
pub use io_address::{IoAddress, IoAddressError, StorageLocation};
pub use outcome::{AbortReason, Observation, Outcome, UndefinedBehavior};
pub use result::{InconclusiveReason, Mismatch, VerificationResult};
pub use stage::Start;
pub use test_suite::{Sampling, compare};
pub use verify::{verify, verify_on};

use shadewright_ir::ir::Module;

/// Runs one workgroup of a compute shader, one invocation of any other stage, or one function.
pub fn run(module: &Module, start: Start, inputs: &Inputs) -> Outcome {
    let options = machine::RunOptions {
        is_recording: true,
        ..Default::default()
    };
    workgroup::run_program(
        &program::Program::new(module, inputs),
        start,
        inputs,
        options,
    )
}
