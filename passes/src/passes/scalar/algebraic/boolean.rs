use crate::prelude::*;

rules! {
    /// Operations on booleans.
    pub set BOOLEAN;

    not_twice: LogicalNot(LogicalNot(x)) => x;
    and_true: F(x, true) => x for F in [LogicalAnd, LogicalEqual];
    and_false: LogicalAnd(_, false) => false;
    or_false: F(x, false) => x for F in [LogicalOr, LogicalNotEqual];
    or_true: LogicalOr(_, true) => true;
    equals_false: LogicalEqual(x, false) => LogicalNot(x);
    differs_from_true: LogicalNotEqual(x, true) => LogicalNot(x);
    logical_with_self: F(x, x) => x for F in [LogicalAnd, LogicalOr];
    contradiction: F(x, LogicalNot(x)) => false for F in [LogicalAnd, LogicalEqual];
    tautology: F(x, LogicalNot(x)) => true for F in [LogicalOr, LogicalNotEqual];
    logical_repeated_operand: F(inner @ F(x, _), x) => inner for F in [LogicalAnd, LogicalOr];
    absorb_logical: F(G(x, _), x) => x for (F, G) in [(LogicalAnd, LogicalOr), (LogicalOr, LogicalAnd)];
    absorb_negation: F(G(LogicalNot(x), y), x) => F(x, y)
        for (F, G) in [(LogicalAnd, LogicalOr), (LogicalOr, LogicalAnd)];
    absorb_into_negation: F(G(x, y), not @ LogicalNot(x)) => F(not, y)
        for (F, G) in [(LogicalAnd, LogicalOr), (LogicalOr, LogicalAnd)];
    de_morgan_logical: F(LogicalNot(x), LogicalNot(y)) => LogicalNot(G(x, y))
        for (F, G) in [(LogicalAnd, LogicalOr), (LogicalOr, LogicalAnd)];
    cancel_nots: LogicalNot(F(LogicalNot(x), y)) => G(x, LogicalNot(y))
        for (F, G) in [(LogicalAnd, LogicalOr), (LogicalOr, LogicalAnd)];
    compare_not: F(LogicalNot(x), y) => G(x, y)
        for (F, G) in [(LogicalEqual, LogicalNotEqual), (LogicalNotEqual, LogicalEqual)];
    common_condition: F(G(x, y), G(x, z)) => G(x, F(y, z))
        for (F, G) in [(LogicalAnd, LogicalOr), (LogicalOr, LogicalAnd)];
    reduce_nots: LogicalNot(F(LogicalNot(x))) => G(x) for (F, G) in [(Any, All), (All, Any)];
    merge_reductions: F(G(x), G(y)) => G(F(x, y)) for (F, G) in [(LogicalAnd, All), (LogicalOr, Any)];
    not_reduced_equality: LogicalNot(F(H(x, y))) => G(I(x, y)) for (F, H, G, I) in [
        (All, IEqual, Any, INotEqual), (Any, INotEqual, All, IEqual),
        (All, FOrdEqual, Any, FUnordNotEqual), (Any, FUnordNotEqual, All, FOrdEqual),
    ];
}
