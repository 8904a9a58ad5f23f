//! Comparisons, operations on booleans, and selection.

use super::{COMMUTATIVE_ALU, COMPONENTWISE_ALU, EXACT, Props, Row, make_row};
use crate::eval::Eval::{Aggregate, Bits, Compare, Signed, Unsigned};
use crate::signature::{Domain::*, Slot::*, make_signature};
use crate::{Op::*, Signature};

const LOGICAL: Signature = make_signature(Bools, &[T, T], T);
const REDUCE: Signature = make_signature(BoolVector, &[T], Component);
const INTS: Signature = make_signature(Ints, &[T, T], BoolComponents);
const FLOATS: Signature = make_signature(Floats, &[T, T], BoolComponents);
const CLASSIFY: Signature = make_signature(Floats, &[T], BoolComponents);
const EQUALITY: Props = EXACT.union(Props::COMMUTATIVE);

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    make_row(LogicalNot, "logical_not", make_signature(Bools, &[T], T), COMPONENTWISE_ALU, Unsigned(|x, _| !x)),
    make_row(LogicalAnd, "logical_and", LOGICAL, COMMUTATIVE_ALU, Unsigned(|x, y| x & y)),
    make_row(LogicalOr, "logical_or", LOGICAL, COMMUTATIVE_ALU, Unsigned(|x, y| x | y)),
    make_row(LogicalEqual, "logical_eq", LOGICAL, COMMUTATIVE_ALU, Unsigned(|x, y| !(x ^ y))),
    make_row(LogicalNotEqual, "logical_ne", LOGICAL, COMMUTATIVE_ALU, Unsigned(|x, y| x ^ y)),
    make_row(Any, "any", REDUCE, Props::SPECULATABLE, Aggregate(|x, out| out.set_component(0, x[0].get_bits().iter().copied().max()))),
    make_row(All, "all", REDUCE, Props::SPECULATABLE, Aggregate(|x, out| out.set_component(0, x[0].get_bits().iter().copied().min()))),
    make_row(Select, "select", make_signature(AnyShape, &[Condition, T, T], T), COMPONENTWISE_ALU,
        Bits(|[condition, x, y, _], _| Some(if condition.bits != 0 { x.bits } else { y.bits }))),

    make_row(IEqual, "ieq", INTS, COMMUTATIVE_ALU, Unsigned(|x, y| (x == y).into())),
    make_row(INotEqual, "ine", INTS, COMMUTATIVE_ALU, Unsigned(|x, y| (x != y).into())),
    make_row(ULessThan, "ult", INTS, COMPONENTWISE_ALU, Unsigned(|x, y| (x < y).into())),
    make_row(ULessThanEqual, "ule", INTS, COMPONENTWISE_ALU, Unsigned(|x, y| (x <= y).into())),
    make_row(UGreaterThan, "ugt", INTS, COMPONENTWISE_ALU, Unsigned(|x, y| (x > y).into())),
    make_row(UGreaterThanEqual, "uge", INTS, COMPONENTWISE_ALU, Unsigned(|x, y| (x >= y).into())),
    make_row(SLessThan, "slt", INTS, COMPONENTWISE_ALU, Signed(|x, y| (x < y).into())),
    make_row(SLessThanEqual, "sle", INTS, COMPONENTWISE_ALU, Signed(|x, y| (x <= y).into())),
    make_row(SGreaterThan, "sgt", INTS, COMPONENTWISE_ALU, Signed(|x, y| (x > y).into())),
    make_row(SGreaterThanEqual, "sge", INTS, COMPONENTWISE_ALU, Signed(|x, y| (x >= y).into())),

    make_row(FOrdEqual, "feq", FLOATS, EQUALITY, Compare(|x, y| x == y)),
    make_row(FOrdNotEqual, "fne", FLOATS, EQUALITY, Compare(|x, y| !is_unordered(x, y) && x != y)),
    make_row(FOrdLessThan, "flt", FLOATS, EXACT, Compare(|x, y| x < y)),
    make_row(FOrdLessThanEqual, "fle", FLOATS, EXACT, Compare(|x, y| x <= y)),
    make_row(FOrdGreaterThan, "fgt", FLOATS, EXACT, Compare(|x, y| x > y)),
    make_row(FOrdGreaterThanEqual, "fge", FLOATS, EXACT, Compare(|x, y| x >= y)),
    make_row(FUnordEqual, "feq_unordered", FLOATS, EQUALITY, Compare(|x, y| is_unordered(x, y) || x == y)),
    make_row(FUnordNotEqual, "fne_unordered", FLOATS, EQUALITY, Compare(|x, y| x != y)),
    make_row(FUnordLessThan, "flt_unordered", FLOATS, EXACT, Compare(|x, y| is_unordered(x, y) || x < y)),
    make_row(FUnordLessThanEqual, "fle_unordered", FLOATS, EXACT, Compare(|x, y| is_unordered(x, y) || x <= y)),
    make_row(FUnordGreaterThan, "fgt_unordered", FLOATS, EXACT, Compare(|x, y| is_unordered(x, y) || x > y)),
    make_row(FUnordGreaterThanEqual, "fge_unordered", FLOATS, EXACT, Compare(|x, y| is_unordered(x, y) || x >= y)),
    make_row(Ordered, "ordered", FLOATS, EQUALITY, Compare(|x, y| !is_unordered(x, y))),
    make_row(Unordered, "unordered", FLOATS, EQUALITY, Compare(is_unordered)),
    make_row(IsNan, "is_nan", CLASSIFY, EXACT, Compare(|x, _| x.is_nan())),
    make_row(IsInf, "is_inf", CLASSIFY, EXACT, Compare(|x, _| x.is_infinite())),
    make_row(IsFinite, "is_finite", CLASSIFY, EXACT, Compare(|x, _| x.is_finite())),
    make_row(SignBitSet, "sign_bit_set", CLASSIFY, EXACT, Signed(|x, _| (x < 0).into())),
];

fn is_unordered(x: f64, y: f64) -> bool {
    x.is_nan() || y.is_nan()
}
