use crate::prelude::*;

/// Makes the writer derive ids and the order of declarations from content, so that similar modules compress well
/// together. Later passes do not undo it.
#[module_pass(without(ssa))]
pub fn canonicalize_ids(b: &mut Editor) {
    b.set_canonical_ids(true);
}

/// Makes the writer number ids from 1, as it does unless `canonicalize_ids` has run.
#[module_pass(without(ssa))]
pub fn compact_ids(b: &mut Editor) {
    b.set_canonical_ids(false);
}
