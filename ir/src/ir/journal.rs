//! The record of a function's edits, from which the pass manager decides what to revisit.

use super::Instr;

#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    /// Incremented by every edit.
    pub(crate) revision: u64,
    /// Instructions that were built or changed, in order and with duplicates.
    pub(crate) changed: Vec<Instr>,
    /// Instructions that lost a use, in order and with duplicates.
    pub(crate) lost_uses: Vec<Instr>,
}
