use crate::prelude::*;

/// Passes the input or image itself to interpolation and image atomics, instead of a local copy.
///
/// The copy first moves to a separate variable, so that the shader's variables can be promoted.
#[instr_pass]
pub fn forward_pointer_operands(b: &mut Editor, instr: Instr) {
    let (ImageTexelPointer(pointer, ..)
    | InterpolateAtCentroid(pointer)
    | InterpolateAtSample(pointer, _)
    | InterpolateAtOffset(pointer, _)) = instr
    else {
        return;
    };
    let is_copy = |var| {
        b.get_globals()
            .get_mode(var)
            .intersects(Modes::FUNCTION | Modes::PRIVATE)
    };
    let Some(ty) = b.get_pointee_type(pointer) else {
        return;
    };
    if !b.get_root_variable(pointer).is_some_and(is_copy) {
        return;
    }
    match get_only_stored_value(b.as_view(), pointer, instr) {
        Some(stored_value) => {
            if let Some(original) = build_source_pointer(b, stored_value) {
                b.set_operand(instr, 0, original);
            }
        }
        None => {
            let stored_value = b.load(pointer);
            let temporary = b.add_local(ty, None, AnnotationList::NONE);
            b.store(temporary, stored_value);
            b.set_operand(instr, 0, temporary);
        }
    }
}

/// Returns the value stored to the local variable `pointer` just before `user`, if the variable has
/// no other user.
fn get_only_stored_value(ir: View<'_>, pointer: Value, user: Instr) -> Option<Value> {
    let root = ir.get_def_with_op(pointer, Op::DerefVar)?;
    if ir.get_modes(pointer) != Modes::FUNCTION {
        return None;
    }
    let store = ir
        .get_prev_instr(user)
        .filter(|&store| ir.get_op(store) == Op::Store && ir.get_arg(store, 0) == pointer)?;
    ir.iter_users(root)
        .all(|other| other == store || other == user)
        .then(|| ir.get_arg(store, 1))
}

/// Builds a pointer to the input or descriptor that `value` was loaded from.
#[helper]
fn build_source_pointer(b: &mut Editor, mut value: Value) -> Option<Value> {
    let mut path = Vec::new();
    while let Some(extract) = b.get_def_with_op(value, Op::CompositeExtract) {
        path.extend(
            b.get_operands(extract)[1..]
                .iter()
                .rev()
                .filter_map(|index| index.as_literal()),
        );
        value = b.get_arg(extract, 0);
    }
    let load = b.get_def_with_op(value, Op::Load)?;
    let mut pointer =
        Some(b.get_arg(load, 0)).filter(|&pointer| b.get_pointee_type(pointer).is_some())?;
    if !(Modes::INPUT | Modes::SYSTEM_VALUE | Modes::UNIFORM).contains(b.get_modes(pointer)) {
        return None;
    }
    for &index in path.iter().rev() {
        pointer = b.deref_constituent(pointer, index);
    }
    Some(pointer)
}
