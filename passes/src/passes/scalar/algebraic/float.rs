use crate::prelude::*;

rules! {
    /// Componentwise float arithmetic.
    ///
    /// No rule cancels terms: `x - x` and `x + y - x` are idioms that detect NaNs and rounding
    /// errors. An identity operation also converts a signaling NaN to a quiet NaN, so removing one
    /// is inexact. No rule changes what `min`, `max` or `clamp` returns for a NaN on hardware that
    /// returns the other operand.
    pub set FLOAT;

    #[inexact] float_add_zero: F(x, 0) => x for F in [FAdd, FSub];
    #[inexact] float_add_minus_zero: F(x, -0.0) => x for F in [FAdd, FSub];
    #[inexact] float_subtract_from_zero: FSub(0, x) => FNegate(x);
    #[inexact] float_subtract_from_minus_zero: FSub(-0.0, x) => FNegate(x);
    #[inexact] float_multiply_by_zero: FMul(_, 0) => 0;
    #[inexact] float_multiply_by_minus_zero: FMul(_, -0.0) => 0;
    #[inexact] float_multiply_by_one: F(x, 1) => x for F in [FMul, FDiv];
    #[inexact] float_multiply_by_minus_one: F(x, -1) => FNegate(x) for F in [FMul, FDiv];

    float_negate_twice: FNegate(FNegate(x)) => x;
    float_add_negation: F(x, FNegate(y)) => G(x, y) for (F, G) in [(FAdd, FSub), (FSub, FAdd)];
    float_multiply_negations: F(FNegate(x), FNegate(y)) => F(x, y) for F in [FMul, FDiv, Dot];
    float_scale_negation: F(FNegate(x), Const(a)) => F(x, FNegate(a)) for F in [FMul, FDiv];
    float_divide_by_negation: FDiv(Const(a), FNegate(x)) => FDiv(FNegate(a), x);
    float_negation_minus_constant: FSub(FNegate(x), Const(a)) => FSub(FNegate(a), x);
    #[inexact] float_negate_scaled: FNegate(F(x, Const(a))) => F(x, FNegate(a)) for F in [FMul, FDiv];
    #[inexact] float_negate_difference: FNegate(FSub(x, y)) => FSub(y, x);
    #[inexact] float_negate_constant_sum: FNegate(FAdd(x, Const(a))) => FSub(FNegate(a), x);
    #[inexact] float_add_negated_product: F(x, H(FNegate(y), z)) => G(x, H(y, z)) for (F, G, H) in [
        (FAdd, FSub, FMul), (FAdd, FSub, FDiv), (FAdd, FSub, VectorTimesScalar), (FAdd, FSub, Dot),
        (FSub, FAdd, FMul), (FSub, FAdd, FDiv), (FSub, FAdd, VectorTimesScalar), (FSub, FAdd, Dot),
    ];
    #[inexact] float_negate_negated_product: FNegate(F(FNegate(x), y)) => F(x, y)
        for F in [FMul, FDiv, VectorTimesScalar, Dot];
    #[inexact] float_multiply_negation_by_difference: FMul(FNegate(x), FSub(y, z)) => FMul(x, FSub(z, y));

    #[inexact] float_scale_twice: F(FMul(x, Const(a)), Const(b)) => FMul(x, F(a, b)) for F in [FMul, FDiv];
    #[inexact] float_scale_quotient: FMul(FDiv(x, Const(a)), Const(b)) => FMul(x, FDiv(b, a));
    #[inexact] float_divide_twice: FDiv(FDiv(x, Const(a)), Const(b)) => FDiv(x, FMul(a, b));
    #[inexact] float_scale_reciprocal: F(FDiv(Const(a), x), Const(b)) => FDiv(F(a, b), x) for F in [FMul, FDiv];
    #[inexact] float_divide_by_scaled: FDiv(Const(b), FMul(x, Const(a))) => FDiv(FDiv(b, a), x);
    #[inexact] float_multiply_by_reciprocal: FMul(x, FDiv(1, y)) => FDiv(x, y);
    #[inexact] float_divide_by_reciprocal: FDiv(x, FDiv(1, y)) => FMul(x, y);
    #[inexact] float_common_factor: F(G(x, z), G(y, z)) => G(F(x, y), z) for (F, G) in [
        (FAdd, FMul), (FAdd, FDiv), (FAdd, VectorTimesScalar), (FSub, FMul), (FSub, FDiv), (FSub, VectorTimesScalar),
    ];

    // Adding a large constant and subtracting a similar one is a rounding idiom, so `a` must be
    // small.
    #[inexact] float_offset_sum: F(FAdd(x, Const(a)), Const(b)) => FAdd(x, F(a, b))
        if FOrdLessThan(FAbs(a), 256) for F in [FAdd, FSub];
    #[inexact] float_offset_difference: F(FSub(x, Const(a)), Const(b)) => FSub(x, G(a, b))
        if FOrdLessThan(FAbs(a), 256) for (F, G) in [(FAdd, FSub), (FSub, FAdd)];
    #[inexact] float_offset_complement: F(FSub(Const(a), x), Const(b)) => FSub(F(a, b), x)
        if FOrdLessThan(FAbs(a), 256) for F in [FAdd, FSub];
    #[inexact] float_constant_minus_sum: FSub(Const(b), F(x, Const(a))) => FSub(G(b, a), x)
        if FOrdLessThan(FAbs(a), 256) for (F, G) in [(FAdd, FSub), (FSub, FAdd)];

    #[inexact] fma_by_zero: Fma(_, 0, z) => z;
    #[inexact] fma_by_minus_zero: Fma(_, -0.0, z) => z;
    #[inexact] fma_by_one: Fma(x, 1, z) => FAdd(x, z);
    #[inexact] fma_by_minus_one: Fma(x, -1, z) => FSub(z, x);
    fma_of_negation: Fma(FNegate(x), Const(a), z) => Fma(x, FNegate(a), z);
    #[inexact] fma_plus_zero: Fma(x, y, 0) => FMul(x, y);
    #[inexact] fma_plus_minus_zero: Fma(x, y, -0.0) => FMul(x, y);
    #[inexact] mix_weight_zero: FMix(x, _, 0) => x;
    #[inexact] mix_weight_one: FMix(_, y, 1) => y;
    #[inexact] mix_from_zero: FMix(0, y, t) => FMul(y, t);
    #[inexact] expanded_mix: FAdd(FMul(x, FSub(1, t)), FMul(y, t)) => FMix(x, y, t);

    abs_of_float_negation: F(G(x)) => F(x) for (F, G) in [(FAbs, FNegate), (Cos, FNegate), (Cos, FAbs)];
    square_of_abs: FMul(magnitude @ FAbs(x), magnitude) => FMul(x, x);
    abs_of_positive: FAbs(inner @ F(_)) => inner for F in [FAbs, Exp, Exp2, Length];
    abs_of_square: FAbs(square @ FMul(x, x)) => square;
    round_twice: F(inner @ F(_)) => inner for F in [Floor, Ceil, Trunc, Round, RoundEven, FSign];
    #[inexact] expanded_fract: FSub(x, Floor(x)) => Fract(x);
    #[inexact] power_of_one: Pow(x, 1) => x;
    #[inexact] power_of_two: Pow(x, 2) => FMul(x, x);
    #[inexact] power_of_half: Pow(x, 0.5) => Sqrt(x);
    #[inexact] two_to_the_power: Pow(2, x) => Exp2(x);
    #[inexact] reciprocal_root: FDiv(1, Sqrt(x)) => InverseSqrt(x);
    #[inexact] reciprocal_of_inverse_root: FDiv(1, InverseSqrt(x)) => Sqrt(x);

    float_min_max_of_self: F(x, x) => x for F in [FMin, FMax, NMin, NMax];
    float_min_max_twice: F(inner @ F(_, y), y) => inner for F in [FMin, FMax, NMin, NMax];
    float_min_max_of_constants: F(F(x, Const(a)), Const(b)) => F(x, F(a, b)) for F in [FMin, FMax];
    float_clamp_twice: F(inner @ F(_, low, high), low, high) => inner for F in [FClamp, NClamp];
    float_min_of_max: Min(Max(x, Const(low)), Const(high)) => Clamp(x, low, high) if FOrdLessThan(low, high)
        for (Min, Max, Clamp) in [(FMin, FMax, FClamp), (NMin, NMax, NClamp)];
    #[inexact] clamp_of_max: FClamp(FMax(x, low), low, high) => FClamp(x, low, high);
    #[inexact] max_of_clamp: FMax(inner @ FClamp(_, Const(low), _), Const(a)) => inner if FOrdLessThanEqual(a, low);
    #[inexact] min_of_clamp: FMin(inner @ FClamp(_, _, Const(high)), Const(a)) => inner if FOrdLessThanEqual(high, a);
    saturate_step: FClamp(inner @ Step(_, _), 0, 1) => inner;
    #[inexact] abs_of_max: FAbs(inner @ FMax(_, 0)) => inner;
    #[inexact] abs_of_clamp: FAbs(inner @ FClamp(_, 0, _)) => inner;
}
