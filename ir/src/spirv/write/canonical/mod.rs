//! Renumbers and reorders a written module, so that similar modules share byte sequences and compress well together.
//!
//! Sequential ids make one extra declaration change every later instruction. Here a declaration's id and position
//! depend only on its content, and the ids in a function only on the nearby code.

mod binary;
mod content;
mod ids;
mod order;

use binary::Binary;

/// The module `words`, which the writer produced, with canonical ids and order.
pub(super) fn canonicalize_module(words: &[u32]) -> Vec<u32> {
    let binary = Binary::parse(words);
    let content = content::Content::new(&binary);
    let order = order::sort_instructions(&binary, &content);
    binary.encode(&order, &ids::assign_ids(&binary, &order, &content))
}
