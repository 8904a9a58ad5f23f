//! Integer arithmetic and bit operations.

use super::{COMMUTATIVE_ALU, COMPONENTWISE_ALU, Props, Row, make_row};
use crate::eval::Eval::{Aggregate, Bits, Pair, Signed, Unsigned};
use crate::signature::{Domain::Ints, Slot::*, make_signature};
use crate::{ConstantValue, Evaluation, Op::*, Scalar, ScalarValue, Signature, Signedness};

const UNARY: Signature = make_signature(Ints, &[T], T);
const BINARY: Signature = make_signature(Ints, &[T, T], T);
const TERNARY: Signature = make_signature(Ints, &[T, T, T], T);
const UNSIGNED: Signature = BINARY.with_signedness(Signedness::Unsigned);
const SHIFT: Signature = make_signature(Ints, &[T, IntComponents], T);
const EXTRACT: Signature =
    make_signature(Ints, &[T, IntScalar, IntScalar], T).with_signedness(Signedness::Same);
const INSERT: Signature =
    make_signature(Ints, &[T, T, IntScalar, IntScalar], T).with_signedness(Signedness::Same);
const DOT: Signature = make_signature(Ints, &[T, T], IntScalar);
const DOT_ADD: Signature = make_signature(Ints, &[T, T, IntScalar], IntScalar);

/// Dividing by zero is undefined behaviour, so a division is not speculated.
const DIVISION: Props = Props::COMPONENTWISE;
const SPECULATABLE: Props = Props::SPECULATABLE;
const COMMUTATIVE: Props = SPECULATABLE.union(Props::COMMUTATIVE);

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    make_row(SNegate, "ineg", UNARY, COMPONENTWISE_ALU, Signed(|x, _| x.wrapping_neg())),
    make_row(SAbs, "iabs", UNARY, COMPONENTWISE_ALU, Signed(|x, _| x.wrapping_abs())),
    make_row(SSign, "isign", UNARY, COMPONENTWISE_ALU, Signed(|x, _| x.signum())),
    make_row(IAdd, "iadd", BINARY, COMMUTATIVE_ALU, Unsigned(u64::wrapping_add)),
    make_row(ISub, "isub", BINARY, COMPONENTWISE_ALU, Unsigned(u64::wrapping_sub)),
    make_row(IMul, "imul", BINARY, COMMUTATIVE_ALU, Unsigned(u64::wrapping_mul)),
    make_row(UDiv, "udiv", UNSIGNED, DIVISION, Bits(|[x, y, ..], _| x.bits.checked_div(y.bits))),
    make_row(UMod, "umod", UNSIGNED, DIVISION, Bits(|[x, y, ..], _| x.bits.checked_rem(y.bits))),
    make_row(SDiv, "sdiv", BINARY, DIVISION, Bits(|[x, y, ..], _| divide_signed(x, y, |x, y| x / y))),
    make_row(SRem, "srem", BINARY, DIVISION, Bits(|[x, y, ..], _| divide_signed(x, y, |x, y| x % y))),
    make_row(SMod, "smod", BINARY, DIVISION, Bits(|[x, y, ..], _| divide_signed(x, y, compute_floored_remainder))),
    make_row(UMin, "umin", BINARY, COMMUTATIVE_ALU, Unsigned(u64::min)),
    make_row(UMax, "umax", BINARY, COMMUTATIVE_ALU, Unsigned(u64::max)),
    make_row(SMin, "smin", BINARY, COMMUTATIVE_ALU, Signed(i64::min)),
    make_row(SMax, "smax", BINARY, COMMUTATIVE_ALU, Signed(i64::max)),
    make_row(UClamp, "uclamp", TERNARY, COMPONENTWISE_ALU, Bits(|args, _| compute_clamp(args.map(|arg| arg.bits.into())))),
    make_row(SClamp, "sclamp", TERNARY, COMPONENTWISE_ALU, Bits(|args, _| compute_clamp(args.map(|arg| arg.to_signed().into())))),

    make_row(IAddCarry, "iadd_carry", UNSIGNED.with_second(T), COMMUTATIVE, Pair(|x, y| split_halves(x, to_u128(x) + to_u128(y)))),
    make_row(ISubBorrow, "isub_borrow", UNSIGNED.with_second(T), SPECULATABLE,
        Pair(|x, y| Some((x.bits.wrapping_sub(y.bits), (x.bits < y.bits).into())))),
    make_row(UMulExtended, "umul_extended", UNSIGNED.with_second(T), COMMUTATIVE, Pair(|x, y| split_halves(x, to_u128(x) * to_u128(y)))),
    make_row(SMulExtended, "smul_extended", BINARY.with_second(T), COMMUTATIVE,
        Pair(|x, y| split_halves(x, (i128::from(x.to_signed()) * i128::from(y.to_signed())) as u128))),

    make_row(Not, "not", UNARY, COMPONENTWISE_ALU, Unsigned(|x, _| !x)),
    make_row(BitwiseAnd, "and", BINARY, COMMUTATIVE_ALU, Unsigned(|x, y| x & y)),
    make_row(BitwiseOr, "or", BINARY, COMMUTATIVE_ALU, Unsigned(|x, y| x | y)),
    make_row(BitwiseXor, "xor", BINARY, COMMUTATIVE_ALU, Unsigned(|x, y| x ^ y)),
    make_row(ShiftLeftLogical, "shl", SHIFT, COMPONENTWISE_ALU, Bits(|[x, y, ..], _| Some(x.bits << get_shift_amount(x, y)?))),
    make_row(ShiftRightLogical, "ushr", SHIFT, COMPONENTWISE_ALU, Bits(|[x, y, ..], _| Some(x.bits >> get_shift_amount(x, y)?))),
    make_row(ShiftRightArithmetic, "sshr", SHIFT, COMPONENTWISE_ALU,
        Bits(|[x, y, ..], _| Some((x.to_signed() >> get_shift_amount(x, y)?) as u64))),
    make_row(BitFieldInsert, "bitfield_insert", INSERT, COMPONENTWISE_ALU, Bits(insert_field)),
    make_row(BitFieldUExtract, "bitfield_uextract", EXTRACT, COMPONENTWISE_ALU, Bits(|args, _| Some(extract_field(args)?.bits))),
    make_row(BitFieldSExtract, "bitfield_sextract", EXTRACT, COMPONENTWISE_ALU, Bits(|args, _| Some(extract_field(args)?.to_signed() as u64))),
    make_row(BitReverse, "bit_reverse", UNARY.with_signedness(Signedness::Same), COMPONENTWISE_ALU,
        Bits(|[x, ..], scalar| Some(x.bits.reverse_bits() >> (64 - scalar.get_bit_width())))),
    make_row(BitCount, "bit_count", make_signature(Ints, &[T], IntComponents), COMPONENTWISE_ALU, Unsigned(|x, _| x.count_ones().into())),
    make_row(FindILsb, "find_lsb", UNARY, COMPONENTWISE_ALU, Unsigned(|x, _| find_highest_bit(x.isolate_lowest_one()))),
    make_row(FindUMsb, "find_umsb", UNARY, COMPONENTWISE_ALU, Unsigned(|x, _| find_highest_bit(x))),
    make_row(FindSMsb, "find_smsb", UNARY, COMPONENTWISE_ALU, Signed(|x, _| find_highest_bit(x.max(!x) as u64) as i64)),

    make_row(SDot, "sdot", DOT, COMMUTATIVE, Aggregate(compute_dot::<true, true>)),
    make_row(UDot, "udot", DOT.with_signedness(Signedness::UnsignedResult), COMMUTATIVE, Aggregate(compute_dot::<false, false>)),
    make_row(SUDot, "sudot", DOT, SPECULATABLE, Aggregate(compute_dot::<true, false>)),
    make_row(SDotAccSat, "sdot_acc_sat", DOT_ADD, COMMUTATIVE, Aggregate(compute_dot::<true, true>)),
    make_row(UDotAccSat, "udot_acc_sat", DOT_ADD.with_signedness(Signedness::UnsignedResult), COMMUTATIVE, Aggregate(compute_dot::<false, false>)),
    make_row(SUDotAccSat, "sudot_acc_sat", DOT_ADD, SPECULATABLE, Aggregate(compute_dot::<true, false>)),
];

fn divide_signed(x: ScalarValue, y: ScalarValue, operation: fn(i64, i64) -> i64) -> Option<u64> {
    let overflows = y.to_signed() == -1 && x.bits == 1 << (x.scalar.get_bit_width() - 1);
    (y.bits != 0 && !overflows).then(|| operation(x.to_signed(), y.to_signed()) as u64)
}

fn compute_floored_remainder(x: i64, y: i64) -> i64 {
    let remainder = x % y;
    if remainder != 0 && (remainder < 0) != (y < 0) {
        remainder + y
    } else {
        remainder
    }
}

fn compute_clamp([x, low, high, _]: [i128; 4]) -> Option<u64> {
    (low <= high).then(|| x.clamp(low, high) as u64)
}

fn to_u128(x: ScalarValue) -> u128 {
    x.bits.into()
}

fn split_halves(operand: ScalarValue, value: u128) -> Option<(u64, u64)> {
    Some((
        value as u64,
        (value >> operand.scalar.get_bit_width()) as u64,
    ))
}

fn get_shift_amount(x: ScalarValue, amount: ScalarValue) -> Option<u64> {
    (amount.bits < x.scalar.get_bit_width().into()).then_some(amount.bits)
}

/// The offset and type of a bit field, if it lies within `base`.
fn get_field_bounds(
    base: ScalarValue,
    offset: ScalarValue,
    count: ScalarValue,
) -> Option<(u32, Scalar)> {
    let is_in_bounds = offset.bits.checked_add(count.bits)? <= base.scalar.get_bit_width().into();
    is_in_bounds.then_some((offset.bits as u32, Scalar::Int(count.bits as u8)))
}

fn extract_field([base, offset, count, _]: [ScalarValue; 4]) -> Option<ScalarValue> {
    let (offset, scalar) = get_field_bounds(base, offset, count)?;
    Some(if count.bits == 0 {
        ScalarValue::new(base.scalar, 0)
    } else {
        ScalarValue::new(scalar, base.bits >> offset)
    })
}

fn insert_field([base, insert, offset, count]: [ScalarValue; 4], _: Scalar) -> Option<u64> {
    let (offset, scalar) = get_field_bounds(base, offset, count)?;
    let mask = scalar.get_mask().unbounded_shl(offset);
    Some(base.bits & !mask | insert.bits.unbounded_shl(offset) & mask)
}

fn find_highest_bit(x: u64) -> u64 {
    x.checked_ilog2().map_or(u64::MAX, u64::from)
}

/// A scalar operand packs four bytes. With an accumulator the last addition saturates, and any earlier overflow is
/// undefined.
fn compute_dot<const FIRST_SIGNED: bool, const SECOND_SIGNED: bool>(
    args: &[ConstantValue],
    out: &mut Evaluation,
) {
    let is_packed = args[0].get_shape().rows == 1;
    let extend = |component: ScalarValue, is_signed: bool| {
        if is_signed {
            i128::from(component.to_signed())
        } else {
            component.bits.into()
        }
    };
    let get_component = |vector: &ConstantValue, index: usize| {
        if is_packed {
            ScalarValue::new(Scalar::Int(8), vector.get_bits()[0] >> (8 * index))
        } else {
            vector.get_component(index)
        }
    };
    let products = (0..if is_packed {
        4
    } else {
        args[0].get_shape().get_component_count()
    })
        .map(|index| {
            extend(get_component(&args[0], index), FIRST_SIGNED)
                .overflowing_mul(extend(get_component(&args[1], index), SECOND_SIGNED))
        });

    let mask = i128::from(out.value.get_shape().scalar.get_mask());
    let (min, max) = if FIRST_SIGNED {
        (-(mask / 2) - 1, mask / 2)
    } else {
        (0, mask)
    };
    let mut sum = 0i128;
    let mut overflowed = false;
    for (product, wrapped) in products {
        sum = sum.wrapping_add(product);
        overflowed |= wrapped || !(min..=max).contains(&product) || !(min..=max).contains(&sum);
    }
    let result = match args.get(2) {
        Some(addend) => (!overflowed)
            .then(|| (sum + extend(addend.get_component(0), FIRST_SIGNED)).clamp(min, max)),
        None => Some(sum),
    };
    out.set_component(0, result.map(|result| result as u64));
}
