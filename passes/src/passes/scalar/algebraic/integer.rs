use crate::prelude::*;

rules! {
    /// Integer arithmetic, which wraps.
    pub set INTEGER;

    add_zero: F(x, 0) => x for F in [IAdd, ISub];
    subtract_from_zero: ISub(0, x) => SNegate(x);
    subtract_self: ISub(x, x) => 0;
    add_negated_self: IAdd(x, SNegate(x)) => 0;
    add_negation: F(x, SNegate(y)) => G(x, y) for (F, G) in [(IAdd, ISub), (ISub, IAdd)];
    negate_twice: SNegate(SNegate(x)) => x;
    negate_difference: SNegate(ISub(x, y)) => ISub(y, x);
    negate_constant_sum: SNegate(IAdd(x, Const(a))) => ISub(SNegate(a), x);
    negation_minus_constant: ISub(SNegate(x), Const(a)) => ISub(SNegate(a), x);

    add_subtrahend: IAdd(ISub(x, y), y) => x;
    subtract_addend: ISub(IAdd(x, y), y) => x;
    subtract_sum_with_self: ISub(x, IAdd(x, y)) => SNegate(y);
    subtract_difference_from_self: ISub(x, ISub(x, y)) => y;
    subtract_minuend: ISub(ISub(x, y), x) => SNegate(y);
    subtract_sums: ISub(IAdd(x, y), IAdd(x, z)) => ISub(y, z);
    add_differences: IAdd(ISub(x, y), ISub(y, z)) => ISub(x, z);

    offset_sum: F(IAdd(x, Const(a)), Const(b)) => IAdd(x, F(a, b)) for F in [IAdd, ISub];
    offset_difference: F(ISub(x, Const(a)), Const(b)) => ISub(x, G(a, b)) for (F, G) in [(IAdd, ISub), (ISub, IAdd)];
    offset_complement: F(ISub(Const(a), x), Const(b)) => ISub(F(a, b), x) for F in [IAdd, ISub];
    constant_minus_sum: ISub(Const(b), IAdd(x, Const(a))) => ISub(ISub(b, a), x);
    constant_minus_difference: ISub(Const(b), ISub(x, Const(a))) => ISub(IAdd(b, a), x);
    constant_minus_complement: ISub(Const(b), ISub(Const(a), x)) => IAdd(x, ISub(b, a));
    add_offset_sums: IAdd(IAdd(x, Const(a)), IAdd(y, Const(b))) => IAdd(IAdd(x, y), IAdd(a, b));
    offset_outer_sum: F(IAdd(IAdd(x, Const(a)), y), Const(b)) => IAdd(IAdd(x, y), F(a, b)) for F in [IAdd, ISub];
    offset_scaled_sum: IAdd(F(IAdd(x, Const(a)), Const(b)), Const(c)) => IAdd(F(x, b), IAdd(F(a, b), c))
        for F in [IMul, ShiftLeftLogical];

    multiply_by_zero: IMul(_, 0) => 0;
    multiply_by_one: F(x, 1) => x for F in [IMul, UDiv, SDiv];
    multiply_by_minus_one: F(x, -1) => SNegate(x) for F in [IMul, SDiv];
    multiply_negations: IMul(SNegate(x), SNegate(y)) => IMul(x, y);
    scale_negation: IMul(SNegate(x), Const(a)) => IMul(x, SNegate(a));
    negate_scaled: SNegate(IMul(x, Const(a))) => IMul(x, SNegate(a));
    scale_twice: IMul(IMul(x, Const(a)), Const(b)) => IMul(x, IMul(a, b));
    scale_shifted: IMul(ShiftLeftLogical(x, Const(a)), Const(b)) => IMul(x, ShiftLeftLogical(b, a));
    shift_scaled: ShiftLeftLogical(IMul(x, Const(a)), Const(b)) => IMul(x, ShiftLeftLogical(a, b));
    offset_factor: F(IMul(x, Const(a)), x) => IMul(x, F(a, 1)) for F in [IAdd, ISub];
    common_factor: F(IMul(x, y), IMul(x, z)) => IMul(x, F(y, z)) for F in [IAdd, ISub];

    divide_zero: F(0, _) => 0 for F in [UDiv, SDiv, UMod, SRem, SMod];
    divide_twice: UDiv(UDiv(x, Const(a)), Const(b)) => UDiv(x, IMul(a, b)) if ULessThanEqual(a, UDiv(-1, b));
    remainder_of_one: F(_, 1) => 0 for F in [UMod, SRem, SMod];
    remainder_twice: F(inner @ F(_, y), y) => inner for F in [UMod, SRem, SMod];
    remainder_of_remainder: UMod(UMod(x, Const(a)), Const(b)) => UMod(x, b) if IEqual(UMod(a, b), 0);
    expanded_remainder: ISub(x, IMul(UDiv(x, y), y)) => UMod(x, y);
    quotient_plus_remainder: IAdd(IMul(F(x, y), y), G(x, y)) => x for (F, G) in [(UDiv, UMod), (SDiv, SRem)];

    abs_of_negation: SAbs(SNegate(x)) => SAbs(x);
    abs_twice: F(inner @ F(_)) => inner for F in [SAbs, SSign];
    min_max_of_self: F(x, x) => x for F in [UMin, UMax, SMin, SMax];
    min_max_twice: F(inner @ F(x, _), x) => inner for F in [UMin, UMax, SMin, SMax];
    min_max_of_constants: F(F(x, Const(a)), Const(b)) => F(x, F(a, b)) for F in [UMin, UMax, SMin, SMax];
    unsigned_max_with_zero: UMax(x, 0) => x;
    unsigned_min_with_all_ones: UMin(x, -1) => x;
    unsigned_min_with_zero: UMin(_, 0) => 0;
    clamp_from_zero: UClamp(x, 0, high) => UMin(x, high);
    clamp_equal_bounds: F(_, x, x) => x for F in [UClamp, SClamp];
    clamp_twice: F(inner @ F(_, low, high), low, high) => inner for F in [UClamp, SClamp];
    min_of_max: Min(Max(x, Const(low)), Const(high)) => Clamp(x, low, high) if AtMost(low, high)
        for (Min, Max, Clamp, AtMost) in [(UMin, UMax, UClamp, ULessThanEqual), (SMin, SMax, SClamp, SLessThanEqual)];
    max_of_min: Max(Min(x, Const(high)), Const(low)) => Clamp(x, low, high) if AtMost(low, high)
        for (Min, Max, Clamp, AtMost) in [(UMin, UMax, UClamp, ULessThanEqual), (SMin, SMax, SClamp, SLessThanEqual)];
}
