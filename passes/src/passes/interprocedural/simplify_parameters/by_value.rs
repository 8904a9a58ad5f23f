//! Passing a value instead of a pointer to a local variable, which is how glslang passes every
//! argument.

use crate::deref::{get_constant_index, is_non_volatile_access, visit_transitive_uses};
use crate::prelude::*;

/// Whether `callee` behaves the same with a copy of `param`, and that copy can be promoted to a
/// value.
pub fn can_pass_by_value(
    callee: View<'_>,
    param: Instr,
    position: usize,
    callers: &[(View<'_>, Instr)],
) -> bool {
    let is_non_opaque = callee
        .get_pointee_type(param)
        .is_some_and(|ty| callee.globals.is_non_opaque_type(ty));
    if callee.get_modes(param) != Modes::FUNCTION
        || !is_non_opaque
        || callee.flags(param).contains(Flags::NON_UNIFORM)
    {
        return false;
    }
    let mut is_written = false;
    let mut is_promotable_use = |used: Use| {
        is_written |= callee.get_op(used.user) == Op::Store;
        is_non_volatile_access(callee, used)
            || callee.is_element_deref(used.user) && get_constant_index(callee, used.user).is_some()
    };
    let mut is_promotable_cast = |cast| {
        callee.get_op(cast) == Op::DerefCast
            && callee.get_type(cast) == callee.get_type(param)
            && visit_transitive_uses(callee, cast, &mut is_promotable_use)
    };
    callee.iter_users(param).all(&mut is_promotable_cast)
        && callers.iter().all(|&(caller, call)| {
            if is_written {
                is_temporary_argument(caller, call, position)
            } else {
                is_unaliased_argument(caller, call, position)
            }
        })
}

/// Whether the argument at `position` is a local variable that no other argument aliases.
fn is_unaliased_argument(caller: View<'_>, call: Instr, position: usize) -> bool {
    let root = caller.get_deref_root(caller.get_arg(call, position));
    let aliasing_arg_count = caller
        .iter_args(call)
        .filter(|&arg| caller.get_deref_root(arg) == root)
        .count();
    let is_traceable = |arg: Value| {
        let root = caller.get_deref_root(arg);
        let source = caller
            .get_def_with_op(root, Op::DerefCast)
            .map_or(root, |cast| caller.get_arg(cast, 0));
        caller.get_modes(arg) != Modes::FUNCTION
            || matches!(
                caller.get_def_op(source),
                Op::DerefVar | Op::FunctionParameter
            )
    };
    caller.get_def_op(root) == Op::DerefVar
        && aliasing_arg_count == 1
        && caller.iter_args(call).all(is_traceable)
}

/// Whether the argument is a variable that is set just before the call and never read after it.
fn is_temporary_argument(caller: View<'_>, call: Instr, position: usize) -> bool {
    let Some(root) = caller.get_def_with_op(caller.get_arg(call, position), Op::DerefVar) else {
        return false;
    };
    let mut other_uses = caller.iter_uses(root).filter(|used| {
        *used
            != Use {
                user: call,
                position,
            }
    });
    let (
        Some(Use {
            user: store,
            position: 0,
        }),
        None,
    ) = (other_uses.next(), other_uses.next())
    else {
        return false;
    };
    let preceding_instrs = std::iter::successors(Some(call), |&instr| caller.get_prev_instr(instr));
    caller.get_op(store) == Op::Store
        && preceding_instrs
            .take(MAX_STORE_DISTANCE)
            .any(|instr| instr == store)
}

/// How many instructions before a call are searched for the store of an argument, which keeps the
/// pass linear.
const MAX_STORE_DISTANCE: usize = 256;

/// Replaces the memory that `param` points to with a new local variable of the current function.
#[helper]
pub fn pass_by_value(b: &mut Editor, param: Instr) {
    let ty = b
        .get_pointee_type(param)
        .expect("only a typed pointer is passed by value");
    let value = b.add_parameter(param, ty);
    let local = b.add_local(ty, None, AnnotationList::NONE);
    b.set_flags(value, b.flags(param));
    b.set_cursor_at_start(b.get_entry_block());
    b.store(local, value);
    while let Some(cast) = b.get_newest_user(param) {
        b.replace_instr(cast, local);
    }
    b.replace_instr(param, local);
}
