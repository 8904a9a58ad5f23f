use crate::prelude::*;

rules! {
    /// Selects between two values.
    pub set SELECT;

    select_true: Select(true, x, _) => x;
    select_false: Select(false, _, y) => y;
    select_same: Select(_, x, x) => x;
    select_by_not: Select(LogicalNot(c), x, y) => Select(c, y, x);
    select_nested_then: Select(c, Select(c, x, _), y) => Select(c, x, y);
    select_nested_else: Select(c, x, Select(c, _, y)) => Select(c, x, y);
    merge_selects_with_and: Select(c, Select(d, x, y), y) => Select(LogicalAnd(c, d), x, y);
    merge_selects_with_or: Select(c, x, Select(d, x, y)) => Select(LogicalOr(c, d), x, y);

    select_to_condition: Select(c, true, false) => c;
    select_to_negated_condition: Select(c, false, true) => LogicalNot(c);
    select_true_to_or: Select(c, true, y) => LogicalOr(c, y);
    select_false_to_and: Select(c, x, false) => LogicalAnd(c, x);
    select_condition_to_or: Select(c, c, y) => LogicalOr(c, y);
    select_condition_to_and: Select(c, x, c) => LogicalAnd(c, x);

    select_if_equal: Select(IEqual(x, y), x, y) => y;
    select_if_unequal: Select(INotEqual(x, y), x, y) => x;
    select_first: Select(F(x, y), x, y) => G(x, y) for (F, G) in [
        (ULessThan, UMin), (ULessThanEqual, UMin), (UGreaterThan, UMax), (UGreaterThanEqual, UMax),
        (SLessThan, SMin), (SLessThanEqual, SMin), (SGreaterThan, SMax), (SGreaterThanEqual, SMax),
    ];
    select_second: Select(F(x, y), y, x) => G(x, y) for (F, G) in [
        (ULessThan, UMax), (ULessThanEqual, UMax), (UGreaterThan, UMin), (UGreaterThanEqual, UMin),
        (SLessThan, SMax), (SLessThanEqual, SMax), (SGreaterThan, SMin), (SGreaterThanEqual, SMin),
    ];
    negate_if_negative: Select(SLessThan(x, 0), SNegate(x), x) => SAbs(x);
    #[inexact] negate_float_if_negative: Select(F(x, 0), FNegate(x), x) => FAbs(x)
        for F in [FOrdLessThan, FOrdLessThanEqual];
    #[inexact] negate_float_unless_positive: Select(F(x, 0), x, FNegate(x)) => FAbs(x)
        for F in [FOrdGreaterThan, FOrdGreaterThanEqual];
    #[inexact] select_step: Select(FOrdLessThan(x, edge), 0, 1) => Step(edge, x);
}
