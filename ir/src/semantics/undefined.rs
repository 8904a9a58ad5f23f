//! Undefined behaviour and poison in arithmetic.

use crate::ir::{Flags, Inspect, Instr, Modes, Value, View};
use shadewright_ops::{Kind, Op, Props};
use smallvec::SmallVec;

/// The maximum number of definitions that are searched for a source of poison, which keeps the
/// query constant-time. A larger expression is assumed to have one.
const MAX_POISON_SEARCH_COUNT: usize = 48;

#[inline]
pub(super) fn is_safe_on_any_operand(ir: View<'_>, instr: Instr) -> bool {
    match ir.get_op(instr) {
        // A zero divisor is undefined behaviour, and so is `MIN / -1`.
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => {
            let minus_one = ir.get_shape(instr).map(|shape| shape.scalar.get_mask());
            let divisor = ir.get_splat_bits(ir.get_arg(instr, 1));
            divisor.is_some_and(|divisor| divisor != 0 && Some(divisor) != minus_one)
        }
        // Converting a value outside the range of the result type is undefined behaviour.
        Op::ConvertFToU | Op::ConvertFToS => false,
        op => {
            op.get_kind() == Kind::Alu
                && op
                    .get_props()
                    .intersects(Props::SPECULATABLE | Props::FLOAT)
        }
    }
}

pub(super) fn may_be_poison(ir: View<'_>, value: Value) -> bool {
    let mut defs: SmallVec<Instr, 16> = value.as_instr().into_iter().collect();
    let mut searched_count = 0;
    while let Some(&def) = defs.get(searched_count) {
        searched_count += 1;
        if defs.len() > MAX_POISON_SEARCH_COUNT || may_create_poison(ir, def) {
            return true;
        }
        if matches!(ir.get_op(def).get_kind(), Kind::Alu | Kind::Phi) {
            for arg in ir
                .iter_args(def)
                .filter_map(Value::as_instr)
                .take(MAX_POISON_SEARCH_COUNT + 1)
            {
                if !defs.contains(&arg) {
                    defs.push(arg);
                }
            }
        }
    }
    false
}

/// Whether the result can be poison although no operand is.
fn may_create_poison(ir: View<'_>, instr: Instr) -> bool {
    let get_width = || {
        ir.get_shape(instr)
            .map(|shape| u64::from(shape.scalar.get_bit_width()))
    };
    let get_constant = |position| ir.get_splat_bits(ir.get_arg(instr, position));
    let fits_field = |offset_position| {
        let end = get_constant(offset_position)?.checked_add(get_constant(offset_position + 1)?)?;
        Some(end <= get_width()?)
    };
    match ir.get_op(instr) {
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            get_constant(1).is_none_or(|shift_amount| Some(shift_amount) >= get_width())
        }
        Op::BitFieldUExtract | Op::BitFieldSExtract => fits_field(1) != Some(true),
        Op::BitFieldInsert => fits_field(2) != Some(true),
        Op::UClamp | Op::SClamp | Op::FClamp | Op::NClamp => ir
            .iter_args(instr)
            .skip(1)
            .any(|limit| limit.as_instr().is_some()),
        Op::FRem | Op::FMod => get_constant(1).is_none(),
        Op::Pow
        | Op::Sqrt
        | Op::InverseSqrt
        | Op::Log
        | Op::Log2
        | Op::Asin
        | Op::Acos
        | Op::Acosh
        | Op::Atanh
        | Op::Atan2
        | Op::Ldexp
        | Op::SmoothStep
        | Op::MatrixInverse
        | Op::VectorExtractDynamic
        | Op::VectorInsertDynamic => true,
        // Reading an inactive invocation gives poison.
        Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor
        | Op::GroupNonUniformShuffleUp
        | Op::GroupNonUniformShuffleDown
        | Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformQuadBroadcast
        | Op::GroupNonUniformQuadSwap
        | Op::GroupNonUniformRotateKHR => true,
        // Searching an empty ballot gives poison.
        Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => true,
        // These forward a value that is defined in another function.
        Op::FunctionParameter | Op::FunctionCall => true,
        Op::Load => ir
            .get_modes(ir.get_arg(instr, 0))
            .intersects(Modes::FUNCTION | Modes::PRIVATE),
        _ => ir
            .flags(instr)
            .intersects(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP),
    }
}
