//! Passes that simplify control flow.

mod fold_branches;
mod if_to_select;
mod merge_blocks;
mod merge_conditions;
mod simplify_constructs;
mod sink_instrs;
mod thread_jumps;

pub use fold_branches::fold_branches;
pub use if_to_select::if_to_select;
pub use merge_blocks::merge_blocks;
pub use merge_conditions::merge_conditions;
pub use simplify_constructs::simplify_constructs;
pub use sink_instrs::sink_instrs;
pub use thread_jumps::thread_jumps;
