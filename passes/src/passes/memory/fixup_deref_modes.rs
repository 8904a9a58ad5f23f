use crate::prelude::*;

/// Sets the mode of each deref to that of its variable or its parent, after the modes of variables
/// have changed.
///
/// A deref is unchanged if its parent does not have exactly one mode, or if it is a cast of a
/// pointer that is not a deref.
#[instr_pass(ensures(deref_modes), function_local)]
pub fn fixup_deref_modes(b: &mut Editor, instr: Instr) {
    match instr {
        DerefVar(var) => b.set_modes(instr, b.get_globals().get_mode(var)),
        Deref(parent @ Deref(..), ..) if b.get_modes(parent).is_single_mode() => {
            b.set_modes(instr, b.get_modes(parent))
        }
        _ => {}
    }
}
