use crate::prelude::*;
use crate::transform::copies::rebuild_with_type;

/// An aggregate with more elements than this, at all depths, is not converted elementwise, which
/// bounds the code growth.
const MAX_CONVERTED_ELEMENT_COUNT: u32 = 1 << 12;

/// Makes the users of a pointer that was passed as another type use its actual type.
///
/// A phi or a select of pointers gets the storage class of its sources, and a loaded or stored
/// value is converted between the layouts.
#[instr_pass]
pub fn fix_pointer_types(b: &mut Editor, instr: Instr) {
    match instr {
        Phi(..) | Select(..) if b.get_pointee_type(instr).is_some() => {
            propagate_source_type(b, instr)
        }
        DerefStruct(parent, member)
            if let Some(uncast_pointer) = strip_layout_cast(b.as_view(), parent) =>
        {
            let element = b.deref_member(uncast_pointer, member);
            replace_element_deref(b, instr, element);
        }
        DerefArray(parent, index)
            if let Some(uncast_pointer) = strip_layout_cast(b.as_view(), parent) =>
        {
            let element = b.deref_element(uncast_pointer, index);
            replace_element_deref(b, instr, element);
        }
        Load(pointer, ..)
            if let Some(uncast_pointer) = get_convertible_pointer(b.as_view(), pointer) =>
        {
            let loaded = b.load(uncast_pointer);
            b.replace_with(convert_layout(b, loaded, b.get_type(instr)));
        }
        Store(pointer, value, ..)
            if let Some(uncast_pointer) = get_convertible_pointer(b.as_view(), pointer) =>
        {
            let converted = convert_layout(
                b,
                value,
                b.get_pointee_type(uncast_pointer)
                    .expect("a convertible pointer is typed"),
            );
            b.set_operand(instr, 0, uncast_pointer);
            b.set_operand(instr, 1, converted);
        }
        _ => {}
    }
}

#[helper]
fn propagate_source_type(b: &mut Editor, phi_or_select: Instr) {
    let ir = b.as_view();
    let iter_source_types = || {
        ir.iter_args(phi_or_select)
            .filter(|&source| source != phi_or_select && ir.get_pointee_type(source).is_some())
            .map(|source| ir.get_type(source))
    };
    let common_type = iter_source_types()
        .next()
        .filter(|&first| iter_source_types().all(|ty| ty == first));
    if let Some(ty) = common_type {
        b.set_type(phi_or_select, ty);
    }
}

/// Returns the operand of `pointer`, if that is a cast that only changes the layout of the pointee.
fn strip_layout_cast(ir: View<'_>, pointer: Value) -> Option<Value> {
    let uncast_pointer = ir.get_arg(ir.get_def_with_op(pointer, Op::DerefCast)?, 0);
    let (cast_type, actual) = ir
        .get_pointee_type(pointer)
        .zip(ir.get_pointee_type(uncast_pointer))?;
    (cast_type != actual
        && ir.get_modes(uncast_pointer) != Modes::GLOBAL
        && ir.globals.is_logical_match(cast_type, actual))
    .then_some(uncast_pointer)
}

fn get_convertible_pointer(ir: View<'_>, pointer: Value) -> Option<Value> {
    let uncast_pointer = strip_layout_cast(ir, pointer)?;
    let mut pending = vec![ir.get_pointee_type(uncast_pointer)?];
    let mut budget = MAX_CONVERTED_ELEMENT_COUNT;
    while let Some(ty) = pending.pop() {
        if ir.globals.is_aggregate(ty) && ir.globals.get_header().version < Version::V1_4 {
            let count = ir.globals.get_element_count(ty)?;
            budget = budget.checked_sub(count)?;
            pending.extend((0..count).filter_map(|index| ir.globals.get_element_type(ty, index)));
        }
    }
    Some(uncast_pointer)
}

#[helper]
fn replace_element_deref(b: &mut Editor, link: Instr, element: Value) {
    element
        .as_instr()
        .into_iter()
        .for_each(|element| b.set_flags(element, b.flags(element) | b.flags(link)));
    let is_same = b.get_pointee_type(element) == b.get_pointee_type(link);
    let replacement = if is_same {
        element
    } else {
        b.deref_cast(element, b.get_type(link))
    };
    b.replace_instr(link, replacement);
}

/// Converts `value` to `ty`, which matches its type logically.
#[helper]
fn convert_layout(b: &mut Editor, value: Value, ty: Type) -> Value {
    if b.get_type(value) != ty && b.get_globals().get_header().version >= Version::V1_4 {
        return b.build_instr(Op::CopyLogical, ty, &[value.into()]).into();
    }
    rebuild_with_type(b, value, ty)
}
