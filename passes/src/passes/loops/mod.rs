//! Passes on loops.

mod hoist_invariants;
mod unroll_loops;
mod unroll_loops_partially;
mod unswitch_loops;

pub use hoist_invariants::hoist_invariants;
pub use unroll_loops::unroll_loops;
pub use unroll_loops_partially::unroll_loops_partially;
pub use unswitch_loops::unswitch_loops;
