use crate::prelude::*;

rules! {
    /// Comparisons. A comparison of a float with itself is a NaN test, and is preserved.
    pub set COMPARISON;

    equal_to_self: F(x, x) => true
        for F in [IEqual, LogicalEqual, ULessThanEqual, UGreaterThanEqual, SLessThanEqual, SGreaterThanEqual];
    unequal_to_self: F(x, x) => false
        for F in [INotEqual, LogicalNotEqual, ULessThan, UGreaterThan, SLessThan, SGreaterThan];
    not_of_comparison: LogicalNot(F(x, y)) => G(x, y) for (F, G) in [
        (IEqual, INotEqual), (INotEqual, IEqual), (LogicalEqual, LogicalNotEqual), (LogicalNotEqual, LogicalEqual),
        (ULessThan, UGreaterThanEqual), (UGreaterThanEqual, ULessThan),
        (UGreaterThan, ULessThanEqual), (ULessThanEqual, UGreaterThan),
        (SLessThan, SGreaterThanEqual), (SGreaterThanEqual, SLessThan),
        (SGreaterThan, SLessThanEqual), (SLessThanEqual, SGreaterThan),
    ];
    not_of_float_comparison: LogicalNot(F(x, y)) => G(x, y) for (F, G) in [
        (FOrdEqual, FUnordNotEqual), (FUnordNotEqual, FOrdEqual), (FOrdNotEqual, FUnordEqual),
        (FUnordEqual, FOrdNotEqual),
        (FOrdLessThan, FUnordGreaterThanEqual), (FUnordGreaterThanEqual, FOrdLessThan),
        (FOrdGreaterThan, FUnordLessThanEqual), (FUnordLessThanEqual, FOrdGreaterThan),
        (FOrdLessThanEqual, FUnordGreaterThan), (FUnordGreaterThan, FOrdLessThanEqual),
        (FOrdGreaterThanEqual, FUnordLessThan), (FUnordLessThan, FOrdGreaterThanEqual),
    ];
    less_or_equal: LogicalOr(F(x, y), Equal(x, y)) => G(x, y) for (F, Equal, G) in [
        (ULessThan, IEqual, ULessThanEqual), (UGreaterThan, IEqual, UGreaterThanEqual),
        (SLessThan, IEqual, SLessThanEqual), (SGreaterThan, IEqual, SGreaterThanEqual),
        (FOrdLessThan, FOrdEqual, FOrdLessThanEqual), (FOrdGreaterThan, FOrdEqual, FOrdGreaterThanEqual),
    ];

    difference_is_zero: F(G(x, y), 0) => F(x, y)
        for (F, G) in [(IEqual, ISub), (INotEqual, ISub), (IEqual, BitwiseXor), (INotEqual, BitwiseXor)];
    solve_for_operand: F(G(x, Const(a)), Const(b)) => F(x, Inverse(b, a)) for (F, G, Inverse) in [
        (IEqual, IAdd, ISub), (IEqual, ISub, IAdd), (IEqual, BitwiseXor, BitwiseXor),
        (INotEqual, IAdd, ISub), (INotEqual, ISub, IAdd), (INotEqual, BitwiseXor, BitwiseXor),
    ];
    cancel_addend: F(IAdd(x, y), IAdd(x, z)) => F(y, z) for F in [IEqual, INotEqual];
    both_zero: F(G(x, 0), G(y, 0)) => G(BitwiseOr(x, y), 0)
        for (F, G) in [(LogicalAnd, IEqual), (LogicalOr, INotEqual)];
    test_shifted_bits: F(BitwiseAnd(ShiftRightLogical(x, Const(a)), Const(b)), 0)
        => F(BitwiseAnd(x, ShiftLeftLogical(b, a)), 0)
        for F in [IEqual, INotEqual];
    signed_index_in_range: LogicalAnd(SGreaterThanEqual(x, 0), F(x, Const(a))) => G(x, a) if SGreaterThanEqual(a, 0)
        for (F, G) in [(SLessThan, ULessThan), (SLessThanEqual, ULessThanEqual)];
    signed_index_out_of_range: LogicalOr(SLessThan(x, 0), F(x, Const(a))) => G(x, a) if SGreaterThanEqual(a, 0)
        for (F, G) in [(SGreaterThan, UGreaterThan), (SGreaterThanEqual, UGreaterThanEqual)];

    compare_select_to_condition: F(Select(c, Const(a), Const(b)), Const(k)) => c
        if F(a, k) && LogicalNot(F(b, k)) for F in [
        IEqual, INotEqual, ULessThan, UGreaterThan, SLessThan, SGreaterThan,
        FOrdEqual, FOrdNotEqual, FUnordNotEqual, FOrdLessThan, FOrdGreaterThan,
    ];
    compare_select_to_negated_condition: F(Select(c, Const(a), Const(b)), Const(k)) => LogicalNot(c)
        if LogicalNot(F(a, k)) && F(b, k) for F in [
        IEqual, INotEqual, ULessThan, UGreaterThan, SLessThan, SGreaterThan,
        FOrdEqual, FOrdNotEqual, FUnordNotEqual, FOrdLessThan, FOrdGreaterThan,
    ];
    compare_select_to_constant: F(Select(_, Const(a), Const(b)), Const(k)) => F(a, k)
        if LogicalEqual(F(a, k), F(b, k)) for F in [
        IEqual, INotEqual, ULessThan, UGreaterThan, SLessThan, SGreaterThan,
        FOrdEqual, FOrdNotEqual, FUnordNotEqual, FOrdLessThan, FOrdGreaterThan,
    ];

    compare_negations: F(FNegate(x), FNegate(y)) => F(y, x)
        for F in [FOrdEqual, FUnordNotEqual, FOrdLessThan, FOrdLessThanEqual, FOrdGreaterThan, FOrdGreaterThanEqual];
    compare_negation_to_zero: F(FNegate(x), zero @ 0) => F(zero, x)
        for F in [FOrdEqual, FUnordNotEqual, FOrdLessThan, FOrdLessThanEqual, FOrdGreaterThan, FOrdGreaterThanEqual];
    compare_abs_to_zero: F(FAbs(x), zero @ 0) => G(x, zero) for (F, G) in [
        (FOrdEqual, FOrdEqual), (FUnordNotEqual, FUnordNotEqual), (FOrdNotEqual, FOrdNotEqual),
        (FOrdGreaterThan, FOrdNotEqual), (FOrdLessThanEqual, FOrdEqual),
    ];
}
