//! Per-function analyses, computed on demand and cached until an edit invalidates them.

mod block_index;
mod cache;
mod call_graph;
mod divergence;
mod dominance;
mod float_protection;
mod frontier;
mod instr_index;
mod live_defs;
mod loops;
mod scopes;
mod semi_nca;
mod static_uses;
mod trip_count;

pub use block_index::BlockIndex;
pub use cache::{Analysis, get_invalidating_effects};
pub use call_graph::{CallEdge, CallGraph};
pub use divergence::Divergence;
pub use dominance::Dominance;
pub(crate) use float_protection::{FLOAT_CONTROLS, protect_floats};
pub use frontier::DominanceFrontiers;
pub use instr_index::InstrIndex;
pub use live_defs::{LiveDefs, LiveRange, LivenessWalker};
pub use loops::{Exit, Induction, Loop, LoopAnalysis};
pub use scopes::DominatorScopes;
pub use semi_nca::compute_immediate_dominators;
pub use static_uses::collect_static_uses;
pub use trip_count::TripCount;
