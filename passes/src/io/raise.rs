//! Converting one lowered access to an access through a deref.

use crate::prelude::*;

/// The lowered accesses of a function, oldest first.
pub fn get_lowered_accesses(ir: View<'_>) -> Vec<(Instr, IoAccess)> {
    if !IoAccess::OPS.iter().any(|&op| ir.may_contain_op(op)) {
        return Vec::new();
    }
    ir.iter_all_instrs()
        .filter_map(|instr| Some((instr, IoAccess::of(ir, instr)?)))
        .collect()
}

/// Replaces the lowered access `instr` with an access to its variable, and returns the loaded
/// value.
#[helper]
pub fn raise_access(
    b: &mut Editor,
    instr: Instr,
    interface: &Interface,
) -> Result<Option<Value>, Diagnostic> {
    let access =
        IoAccess::of(b.as_view(), instr).ok_or("the instruction is not a lowered I/O access")?;
    let location = interface.locate_access(b.get_globals(), b.get_func(), &access);
    let (element, component, extra_offset) = location.ok_or_else(|| {
        Diagnostic::new(format!("no variable matches {:?}", access.base)).with_instr(instr)
    })?;
    b.set_cursor_at(instr);
    let mut pointer = b.deref_var(element.var);
    let mut remaining_offset = access.offset;
    if extra_offset > 0 {
        remaining_offset = build_offset_operation(b, Op::IAdd, remaining_offset, extra_offset);
    }
    let last_array_position = element
        .path
        .iter()
        .rposition(|link| matches!(link, IoPathSegment::Element { .. }));
    for (position, &link) in element.path.iter().enumerate() {
        pointer = match link {
            IoPathSegment::Vertex => {
                b.deref_element(pointer, access.vertex.unwrap_or(remaining_offset))
            }
            IoPathSegment::Member(member) => b.deref_member(pointer, member),
            IoPathSegment::Element { stride } => {
                let index = if stride == 1 {
                    remaining_offset
                } else {
                    build_offset_operation(b, Op::UDiv, remaining_offset, stride)
                };
                if Some(position) != last_array_position {
                    remaining_offset =
                        build_offset_operation(b, Op::UMod, remaining_offset, stride);
                }
                b.deref_element(pointer, index)
            }
        };
    }
    let loaded = access_components(b, pointer, component, &access);
    match loaded {
        Some(value) => b.replace_with(value),
        None => b.remove(instr),
    }
    Ok(loaded)
}

#[helper]
fn build_offset_operation(b: &mut Editor, op: Op, mut value: Value, operand: u32) -> Value {
    let word_type = b.intern_int_type(32, false);
    match (op, b.get_bits(value).map(|bits| bits as u32)) {
        (Op::IAdd, Some(constant)) => b.intern_uint(constant.wrapping_add(operand)).into(),
        (Op::UDiv, Some(constant)) => b.intern_uint(constant / operand).into(),
        (Op::UMod, Some(constant)) => b.intern_uint(constant % operand).into(),
        _ => {
            if b.get_type(value) != word_type {
                value = b
                    .build_instr(Op::Bitcast, word_type, &[value.into()])
                    .into();
            }
            b.build_instr(
                op,
                word_type,
                &[value.into(), b.intern_uint(operand).into()],
            )
            .into()
        }
    }
}

/// Applies `access` to the scalar or vector at `pointer`, starting at `first_component`.
#[helper]
pub(super) fn access_components(
    b: &mut Editor,
    pointer: Value,
    first_component: u32,
    access: &IoAccess,
) -> Option<Value> {
    if b.get_pointee_type(pointer) == Some(access.ty) {
        return match IoAccess::INTERPOLATIONS
            .iter()
            .find(|row| row.1 == access.op)
        {
            Some(row) => {
                let operands: Vec<Operand> = [pointer]
                    .into_iter()
                    .chain(access.argument)
                    .map(Operand::from)
                    .collect();
                Some(b.build_instr(row.0, access.ty, &operands).into())
            }
            None if let Some(value) = access.argument => {
                b.store(pointer, value);
                None
            }
            None => Some(b.load(pointer)),
        };
    }
    let Some(count) = b.get_globals().get_element_count(access.ty) else {
        return access_components(b, b.deref_constituent(pointer, first_component), 0, access);
    };
    let ty = b.get_globals().get_scalar_type(access.ty);
    let is_store = access.op == Op::StoreOutput;
    let mut components = Vec::new();
    for component in 0..count {
        let argument = access.argument.map(|vector| {
            if is_store {
                b.extract(vector, &[component])
            } else {
                vector
            }
        });
        components.extend(access_components(
            b,
            pointer,
            first_component + component,
            &IoAccess {
                ty,
                argument,
                ..*access
            },
        ));
    }
    (!is_store).then(|| b.construct(access.ty, &components))
}
