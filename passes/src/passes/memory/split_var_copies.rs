use crate::deref::split_copy;
use crate::prelude::*;
use crate::transform::copies::can_split_copy;

/// Splits each copy of a struct or an array into copies of scalars, vectors and matrices, with wildcards for arrays.
#[instr_pass(preserves(dominance))]
pub fn split_var_copies(b: &mut Editor, instr: Instr) {
    if let CopyMemory(target, source, ..) = instr
        && b.get_pointee_type(target)
            .is_some_and(|ty| b.get_globals().is_aggregate(ty))
        && b.is_ordinary_access(instr)
        && can_split_copy(b.as_view(), target, source)
    {
        split_copy(b, target, source, &mut Vec::new());
        b.remove(instr);
    }
}
