//! Reading and writing the inputs and outputs of a stage, whether they are variables or lowered.

mod raise;
mod stage;

pub use raise::{get_lowered_accesses, raise_access};
pub use stage::{Stage, build_io_access, find_output, get_stage, is_output_written};
