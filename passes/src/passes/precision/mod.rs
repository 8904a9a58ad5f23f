//! Passes that lower the precision of floats on request.

mod convert_relaxed_to_half;
mod relax_floats;

pub use convert_relaxed_to_half::convert_relaxed_to_half;
pub use relax_floats::relax_floats;
