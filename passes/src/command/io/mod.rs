//! Files and standard streams.

pub(super) mod input;
pub(super) mod output;
pub(super) mod terminal;
