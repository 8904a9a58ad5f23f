//! The standard passes' tests, one module for each. `UPDATE_EXPECT=1` refreshes their snapshots.

mod algebraic;
mod cse;
mod fixup_deref_modes;
mod fold_branches;
mod hoist_invariants;
mod merge_blocks;
mod reference;
mod remove_splats;
mod simplify_constructs;
mod simplify_parameters;
