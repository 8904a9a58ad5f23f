use crate::deref::remove_deref_if_dead;
use crate::prelude::*;

/// Deletes the derefs that nothing uses, and no other instruction.
#[instr_pass(without(ssa))]
pub fn remove_dead_derefs(b: &mut Editor, instr: Instr) {
    if let Deref(..) = instr {
        remove_deref_if_dead(b, instr.into());
    }
}
