//! Passes and pipelines as data: what the pass attributes and `pipeline!` produce.
//!
//! A [`Pass`] reads its effects from the contract type of its function's editor, so its metadata
//! always matches the edits that it may make. Passes are run by the [manager](crate::manager).

mod form;
mod info;
mod listing;
mod options;
mod order;
mod parameters;
mod pipeline;
mod registry;
mod text;

pub use form::{Form, Forms};
pub use info::{Pass, PassBody, PassInfo, PassMetadata, Scope};
pub use options::{OptionSpec, Options};
pub use parameters::{Diagnostic, Outcome, Snapshot, walk_instrs};
pub use pipeline::{Pipeline, Step};
pub use registry::{Registry, RegistryError};
pub use text::PipelineError;

pub(crate) use info::{Code, Visit};
pub(crate) use listing::list_flag_names;
pub(crate) use options::Settings;
pub(crate) use order::{OrderViolation, check_order};
pub(crate) use parameters::{collect_instrs, collect_matching_instrs};
pub(crate) use text::parse_pipeline;

/// What generated code needs beyond the public items.
#[doc(hidden)]
pub mod generated {
    pub use super::options::{OptionParser, WithoutTextForm, get_options_mut};
    pub use super::parameters::record_result;
    pub use super::pipeline::{PipelineElement, count_steps, find_order_violation, join_steps};
    pub use super::registry::{LinkedPass, find_duplicate};
}
