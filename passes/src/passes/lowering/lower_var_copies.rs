use crate::deref::remove_deref_if_dead;
use crate::prelude::*;
use crate::transform::copies::lower_copy;

/// Turns each copy into loads and stores, one pair for each element that its wildcards expand to.
#[instr_pass(ensures(no_copies), preserves(dominance))]
pub fn lower_var_copies(b: &mut Editor, instr: Instr) -> Result<(), Diagnostic> {
    match instr {
        CopyMemory(..) => lower_copy(b, instr)?,
        DerefWildcard(..) => remove_dead_deref_tree(b, instr),
        _ => {}
    }
    Ok(())
}

#[helper]
fn remove_dead_deref_tree(b: &mut Editor, deref: Instr) {
    for user in b
        .iter_users(deref)
        .filter(|&user| b.get_op(user).get_kind() == Kind::Deref)
        .collect::<Vec<_>>()
    {
        remove_dead_deref_tree(b, user);
    }
    remove_deref_if_dead(b, deref.into());
}
