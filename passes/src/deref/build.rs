//! Builders for rebased derefs, and for accesses through any deref.

use super::Path;
use crate::prelude::*;
use smallvec::SmallVec;

/// Builds a deref that applies the operation of `template` to `parent`.
#[helper]
pub fn follow(b: &mut Editor, parent: Value, template: Instr) -> Value {
    match b.get_op(template) {
        _ if b.get_arg(template, 0) == parent => template.into(),
        Op::DerefStruct => b.deref_member(parent, b.get_literal(template, 1)),
        Op::DerefArray => b.deref_element(parent, b.get_arg(template, 1)),
        Op::DerefWildcard => b.deref_wildcard(parent),
        Op::DerefPtrAsArray => b.deref_ptr_as_array(parent, b.get_arg(template, 1)),
        _ => b.deref_cast(parent, b.get_type(template)),
    }
}

/// Builds `pattern` with its wildcards replaced, in order, by the selectors of the derefs in
/// `replacements`. The chain before the first wildcard is reused, so it may contain casts.
#[helper]
pub fn substitute(b: &mut Editor, pattern: Value, replacements: &[Instr]) -> Value {
    let links = Path::from_pointer(b.as_view(), pattern).links;
    let Some(first_wildcard_index) = links
        .iter()
        .position(|&link| b.get_op(link) == Op::DerefWildcard)
    else {
        return pattern;
    };
    let mut deref = b.get_arg(links[first_wildcard_index], 0);
    let mut replacements = replacements.iter().copied();
    for &link in &links[first_wildcard_index..] {
        let replacement = if b.get_op(link) == Op::DerefWildcard {
            replacements.next()
        } else {
            None
        };
        deref = follow(b, deref, replacement.unwrap_or(link));
    }
    deref
}

/// Removes `deref` if it is unused, and then each ancestor that becomes unused.
#[helper]
pub fn remove_deref_if_dead(b: &mut Editor, deref: Value) {
    let mut current = deref.as_instr();
    while let Some(deref) = current.filter(|&instr| {
        !b.is_removed(instr) && b.get_op(instr).get_kind() == Kind::Deref && !b.is_used(instr)
    }) {
        current = b.get_operands(deref)[0].as_instr();
        b.remove(deref);
    }
}

/// Returns the operands of an access: `leading`, then the alignment that is required if one of its
/// first `pointer_count` values is a physical pointer.
pub fn build_access_operands(
    ir: View<'_>,
    leading: &[Value],
    pointer_count: usize,
) -> SmallVec<Operand, 4> {
    let mut operands: SmallVec<Operand, 4> = leading.iter().map(|&value| value.into()).collect();
    let physical_pointer = leading[..pointer_count]
        .iter()
        .find(|&&pointer| ir.get_modes(pointer).contains(Modes::GLOBAL));
    if let Some(ty) = physical_pointer.and_then(|&pointer| ir.get_pointee_type(pointer)) {
        operands.extend(
            [
                MemoryAccess::Aligned.0,
                get_scalar_alignment(ir.globals, ty),
            ]
            .map(Operand::from_small_literal),
        );
    }
    operands
}

/// The size of the largest scalar in a type, to which every layout aligns it.
fn get_scalar_alignment(globals: &Globals, ty: Type) -> u32 {
    let mut pending: SmallVec<Type, 8> = SmallVec::from([ty]);
    let mut visited = rustc_hash::FxHashSet::default();
    let mut max_size = 1;
    while let Some(ty) = pending.pop() {
        match globals.get_type_kind(ty) {
            TypeKind::Int { bits, .. } | TypeKind::Float { bits } => {
                max_size = max_size.max(u32::from(bits) / 8)
            }
            TypeKind::Pointer { .. } => max_size = 8,
            _ => pending.extend(
                globals
                    .get_operands(ty)
                    .iter()
                    .filter_map(|operand| operand.as_type())
                    .filter(|&element_type| visited.insert(element_type)),
            ),
        }
    }
    max_size
}

/// Builds a load through any typed pointer, including a physical one.
#[helper]
pub fn build_aligned_load(b: &mut Editor, pointer: Value) -> Value {
    let ty = b.get_pointee_type(pointer).expect("the pointer is typed");
    b.build_instr(
        Op::Load,
        ty,
        &build_access_operands(b.as_view(), &[pointer], 1),
    )
    .into()
}

/// Builds a store through any pointer, including a physical one.
#[helper]
pub fn build_aligned_store(b: &mut Editor, pointer: Value, value: Value) -> Instr {
    b.build_instr(
        Op::Store,
        Type::VOID,
        &build_access_operands(b.as_view(), &[pointer, value], 1),
    )
}

/// Builds one copy for each scalar, vector or matrix in the type of `target`, with wildcards for
/// its arrays, and appends them to `copies`.
///
/// The two pointers may differ in their layouts.
#[helper]
pub fn split_copy(b: &mut Editor, target: Value, source: Value, copies: &mut Vec<Instr>) {
    match b
        .get_pointee_type(target)
        .map(|ty| b.get_globals().get_type_kind(ty))
    {
        Some(TypeKind::Struct { members }) => {
            for member in 0..members {
                split_copy(
                    b,
                    b.deref_member(target, member),
                    b.deref_member(source, member),
                    copies,
                );
            }
        }
        Some(TypeKind::Array { .. }) => split_copy(
            b,
            b.deref_wildcard(target),
            b.deref_wildcard(source),
            copies,
        ),
        _ => {
            let copy = b.copy_memory(target, source);
            b.set_operands(
                copy,
                &build_access_operands(b.as_view(), &[target, source], 2),
            );
            copies.push(copy);
        }
    }
}

/// Adds `Volatile` to the memory operands of a load, a store or a copy.
#[helper]
pub fn add_volatile_operand(b: &mut Editor, access: Instr) {
    let specs = b.get_op(access).get_operand_specs();
    let position = specs
        .iter()
        .position(|spec| spec.kind == OperandKind::MemoryAccess);
    let position = position.expect("an access takes memory operands");
    let mut operands: SmallVec<Operand, 6> = b.get_operands(access).into();
    if operands.len() == position {
        operands.push(Operand::from_small_literal(0));
    }
    let mask = b
        .get_globals()
        .get_literal_word(operands[position])
        .expect("a mask is a literal");
    operands[position] = b.encode_literal(mask | MemoryAccess::Volatile.0);
    b.set_operands(access, &operands);
}
