//! Passes that simplify scalar and componentwise computation.

mod algebraic;
mod cse;
mod dead_code;
mod fold_constants;
mod merge_operations;
mod propagate_conditions;
mod propagate_constants;
mod propagate_copies;
mod reduce_powers;
mod remove_sign_casts;
mod remove_unused;

pub use algebraic::{ALGEBRAIC_RULES, algebraic};
pub use cse::{cse, hoist_duplicates};
pub use dead_code::dead_code;
pub use fold_constants::fold_constants;
pub use merge_operations::merge_operations;
pub use propagate_conditions::propagate_conditions;
pub use propagate_constants::propagate_constants;
pub use propagate_copies::propagate_copies;
pub use reduce_powers::reduce_powers;
pub use remove_sign_casts::remove_sign_casts;
pub use remove_unused::remove_unused;
