use crate::prelude::*;

rules! {
    /// Rules that follow from the value range of a type or an operation.
    pub set RANGES;

    unsigned_less_than_zero: ULessThan(_, 0) => false;
    zero_greater_than_unsigned: UGreaterThan(0, _) => false;
    unsigned_greater_equal_zero: UGreaterThanEqual(_, 0) => true;
    zero_less_equal_unsigned: ULessThanEqual(0, _) => true;
    greater_than_unsigned_max: UGreaterThan(_, -1) => false;
    less_equal_unsigned_max: ULessThanEqual(_, -1) => true;
    less_than_signed_min: SLessThan(_, MIN) => false;
    greater_equal_signed_min: SGreaterThanEqual(_, MIN) => true;
    greater_than_signed_max: SGreaterThan(_, MAX) => false;
    less_equal_signed_max: SLessThanEqual(_, MAX) => true;

    // The result of each `Bounded` is at most its constant, so the comparison is that of the constants.
    bounded_less_than: F(Bounded(_, Const(a)), Const(b)) => true if G(a, b) for (F, Bounded, G) in [
        (ULessThan, BitwiseAnd, ULessThan), (ULessThan, UMin, ULessThan), (ULessThan, UMod, ULessThanEqual),
        (ULessThanEqual, BitwiseAnd, ULessThanEqual), (ULessThanEqual, UMin, ULessThanEqual),
        (SLessThan, SMin, SLessThan), (SLessThanEqual, SMin, SLessThanEqual),
    ];
    bounded_greater_than: F(Bounded(_, Const(a)), Const(b)) => false if G(a, b) for (F, Bounded, G) in [
        (UGreaterThanEqual, BitwiseAnd, ULessThan), (UGreaterThanEqual, UMin, ULessThan),
        (UGreaterThanEqual, UMod, ULessThanEqual),
        (UGreaterThan, BitwiseAnd, ULessThanEqual), (UGreaterThan, UMin, ULessThanEqual),
    ];
    masked_never_equal: IEqual(BitwiseAnd(_, Const(a)), Const(b)) => false if INotEqual(BitwiseAnd(a, b), b);
    masked_always_unequal: INotEqual(BitwiseAnd(_, Const(a)), Const(b)) => true if INotEqual(BitwiseAnd(a, b), b);
    masked_not_negative: SLessThan(BitwiseAnd(_, Const(a)), 0) => false if SGreaterThanEqual(a, 0);
    shifted_less_than: ULessThan(F(_, Const(a)), Const(b)) => true
        if ULessThan(F(-1, a), b) for F in [ShiftRightLogical, UDiv];

    min_of_masked: UMin(inner @ BitwiseAnd(_, Const(a)), Const(b)) => inner if ULessThanEqual(a, b);
    min_of_remainder: UMin(inner @ UMod(_, Const(a)), Const(b)) => inner if ULessThanEqual(ISub(a, 1), b);
    min_of_shifted: UMin(inner @ F(_, Const(a)), Const(b)) => inner if ULessThanEqual(F(-1, a), b)
        for F in [ShiftRightLogical, UDiv];
    remainder_of_bounded: UMod(inner @ F(_, Const(a)), Const(b)) => inner
        if ULessThan(a, b) for F in [BitwiseAnd, UMin, UMod];
    quotient_of_bounded: UDiv(F(_, Const(a)), Const(b)) => 0 if G(a, b)
        for (F, G) in [(BitwiseAnd, ULessThan), (UMin, ULessThan), (UMod, ULessThanEqual)];
    mask_remainder: BitwiseAnd(inner @ UMod(_, Const(a)), Const(b)) => inner
        if IEqual(BitwiseAnd(b, IAdd(b, 1)), 0) && ULessThanEqual(ISub(a, 1), b);
    mask_field: BitwiseAnd(inner @ BitFieldUExtract(_, _, Const(count)), Const(b)) => inner
        if IEqual(BitFieldUExtract(Not(b), 0, count), 0);
}
