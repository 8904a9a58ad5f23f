//! Passes that work across calls.

mod copy_element_arguments;
mod inline;
mod remove_dead_functions;
mod simplify_parameters;

pub use copy_element_arguments::copy_element_arguments;
pub use inline::{inline, inline_small, merge_returns};
pub use remove_dead_functions::remove_dead_functions;
pub use simplify_parameters::simplify_parameters;
