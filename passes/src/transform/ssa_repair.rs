//! Repairing uses that their definitions no longer dominate after edges were added.

use crate::analysis::components::can_compute_with;
use crate::prelude::*;
use smallvec::SmallVec;

/// Whether a value may be a phi source or be stored in a local variable. Pointers and handles may
/// not, nor a narrow number that the module can only load, store and convert, nor a conversion with
/// a rounding mode, which may only be stored.
#[inline]
pub fn fits_in_phi(ir: View<'_>, value: impl Into<Value>) -> bool {
    let value = value.into();
    let globals = ir.globals;
    let is_rounded = |conversion| {
        globals
            .iter_annotations(ir.get_annotations(conversion))
            .any(|annotation| annotation.get_decoration() == Some(Decoration::FPRoundingMode))
    };
    globals.is_non_opaque_type(ir.get_type(value))
        && can_compute_with(globals, ir.get_type(value))
        && !ir
            .get_def_with_op(value, Op::FConvert)
            .is_some_and(is_rounded)
}

/// Makes every definition dominate its uses again, after edges were added on which those uses are never reached.
///
/// A non-opaque value is spilled to a new local variable, for `vars_to_ssa` to promote. A value
/// that a variable cannot store, such as a pointer or a handle, is rematerialized at its use.
#[helper]
pub fn repair_ssa(b: &mut Editor) {
    b.prune_blocks();
    let dom = b.dominance().clone();
    let mut spills = Table::<Instr, Option<Instr>>::default();
    let mut users: Vec<Instr> = b.iter_all_instrs().collect();
    while let Some(user) = users.pop() {
        for position in 0..b.get_operands(user).len() {
            let Some(def) = b.get_operands(user)[position].as_instr() else {
                continue;
            };
            let incoming = b
                .get_operands(user)
                .get(position + 1)
                .and_then(|from| from.as_block());
            if dom.dominates(b.block_of(def), incoming.unwrap_or(b.block_of(user))) {
                continue;
            }
            let insertion_point = incoming.map_or(user, |from| b.get_jump(from));
            let repaired = if b.is_repeatable(def)
                && (b.get_op(def).get_kind() == Kind::Deref || !fits_in_phi(b.as_view(), def))
            {
                let operands: SmallVec<Operand, 4> = b.get_operands(def).into();
                b.set_cursor_before(insertion_point);
                let rematerialized = b.duplicate_instr(def, &operands);
                users.push(rematerialized);
                rematerialized.into()
            } else {
                let variable = match spills.get_or_default(def) {
                    Some(variable) => variable,
                    None => *spills.entry(def).insert(spill_value(b, def)),
                };
                b.set_cursor_before(insertion_point);
                convert_width(b, b.load(variable), b.get_type(def))
            };
            b.set_operand(user, position, repaired);
        }
    }
}

/// Returns the type in which the result of `def` is spilled to a phi or a variable: the result
/// type, widened to 32 bits if it is a narrow number that the module can only load, store and
/// convert.
#[helper]
pub fn get_spill_type(b: &mut Editor, def: Instr) -> Type {
    match b
        .get_shape(def)
        .filter(|shape| shape.columns == 1 && !can_compute_with(b.get_globals(), b.get_type(def)))
    {
        Some(Shape {
            scalar: Scalar::Float(_),
            rows,
            ..
        }) => b.intern_vector_type(b.intern_float_type(32), rows.into()),
        Some(Shape { rows, .. }) => b.intern_vector_type(b.intern_int_type(32, true), rows.into()),
        None => b.get_type(def),
    }
}

#[helper]
fn spill_value(b: &mut Editor, def: Instr) -> Instr {
    let ty = get_spill_type(b, def);
    let variable = b.add_local(ty, None, AnnotationList::NONE);
    b.set_cursor_after(def);
    b.store(variable, convert_width(b, def.into(), ty));
    variable
}

/// Converts `value` to or from its [spill type](get_spill_type) `ty`.
#[helper]
pub fn convert_width(b: &mut Editor, value: Value, ty: Type) -> Value {
    if b.get_type(value) == ty {
        return value;
    }
    match b.get_shape(value).map(|shape| shape.scalar) {
        Some(Scalar::Float(_)) => b.build_instr(Op::FConvert, ty, &[value.into()]).into(),
        Some(_) => b.build_instr(Op::SConvert, ty, &[value.into()]).into(),
        None => value,
    }
}
