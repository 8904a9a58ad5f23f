use crate::prelude::*;

/// Removes casts between signed and unsigned integers next to an operation whose signedness depends
/// only on its opcode.
#[instr_pass(function_local)]
pub fn remove_sign_casts(b: &mut Editor, instr: Instr) {
    if let Bitcast(source) = instr
        && differ_in_sign(b.as_view(), source, instr)
    {
        for used in b
            .iter_uses(instr)
            .filter(|&used| ignores_sign(b.as_view(), used))
            .collect::<smallvec::SmallVec<Use, 4>>()
        {
            b.set_operand(used.user, used.position, source);
        }
        if let Some(def) = source
            .as_instr()
            .filter(|&def| b.is_used(instr) && can_change_sign(b.as_view(), def, instr))
        {
            b.set_type(def, b.get_type(instr));
            b.replace_with(def);
        }
    }
}

fn differ_in_sign(ir: View<'_>, source: Value, cast: Instr) -> bool {
    let is_integer = ir
        .get_shape(cast)
        .is_some_and(|shape| matches!(shape.scalar, Scalar::Int(_)));
    // With `RelaxedPrecision`, signed and unsigned integers have different ranges.
    is_integer
        && ir.get_shape(source) == ir.get_shape(cast)
        && ir.get_type(source) != ir.get_type(cast)
        && (ir.flags(cast) - Flags::EXACT).is_empty()
}

/// Whether the operation has the same meaning for signed and unsigned types, in SPIR-V and in the
/// translators. For a shift, a division or a conversion, naga takes the sign from the operand's type.
fn is_sign_agnostic(ir: View<'_>, instr: Instr) -> bool {
    let op = ir.get_op(instr);
    let is_agnostic = matches!(
        op,
        Op::IAdd | Op::ISub | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor
    ) || (Op::IEqual..=Op::SLessThanEqual).contains(&op);
    is_agnostic && !ir.flags(instr).contains(Flags::RELAXED)
}

fn ignores_sign(ir: View<'_>, Use { user, .. }: Use) -> bool {
    ir.get_op(user) == Op::DerefArray
        && ir
            .get_shape(ir.get_arg(user, 1))
            .is_some_and(|shape| shape.scalar.get_bit_width() == 32)
        || is_sign_agnostic(ir, user)
}

fn can_change_sign(ir: View<'_>, def: Instr, cast: Instr) -> bool {
    is_sign_agnostic(ir, def)
        && ir
            .iter_uses(def)
            .all(|used| used.user == cast || ignores_sign(ir, used))
}
