use crate::prelude::*;

rules! {
    /// Bitwise operations, shifts and bit fields.
    pub set BITS;

    and_zero: BitwiseAnd(_, 0) => 0;
    and_ones: BitwiseAnd(x, -1) => x;
    or_zero: F(x, 0) => x for F in [BitwiseOr, BitwiseXor];
    or_ones: BitwiseOr(_, -1) => -1;
    xor_ones: BitwiseXor(x, -1) => Not(x);
    bits_with_self: F(x, x) => x for F in [BitwiseAnd, BitwiseOr];
    xor_self: BitwiseXor(x, x) => 0;
    and_inverse: BitwiseAnd(x, Not(x)) => 0;
    or_inverse: F(x, Not(x)) => -1 for F in [BitwiseOr, BitwiseXor];
    invert_twice: F(F(x)) => x for F in [Not, BitReverse];
    twos_complement: IAdd(Not(x), 1) => SNegate(x);
    xor_twice: BitwiseXor(BitwiseXor(x, y), y) => x;
    bitwise_repeated_operand: F(inner @ F(x, _), x) => inner for F in [BitwiseAnd, BitwiseOr];
    absorb_bits: F(G(x, _), x) => x for (F, G) in [(BitwiseAnd, BitwiseOr), (BitwiseOr, BitwiseAnd)];
    de_morgan_bitwise: F(Not(x), Not(y)) => Not(G(x, y)) for (F, G) in [(BitwiseAnd, BitwiseOr), (BitwiseOr, BitwiseAnd)];
    xor_inverses: BitwiseXor(Not(x), Not(y)) => BitwiseXor(x, y);

    mask_twice: F(F(x, Const(a)), Const(b)) => F(x, F(a, b)) for F in [BitwiseAnd, BitwiseOr, BitwiseXor];
    mask_clears_modified_bits: BitwiseAnd(F(x, Const(a)), Const(b)) => BitwiseAnd(x, b) if IEqual(BitwiseAnd(a, b), 0)
        for F in [BitwiseOr, BitwiseXor];
    mask_set_bits: BitwiseAnd(BitwiseOr(_, Const(a)), Const(b)) => b if IEqual(BitwiseAnd(a, b), b);
    set_cleared_bits: BitwiseOr(BitwiseAnd(x, Const(a)), Const(b)) => BitwiseOr(x, b) if IEqual(BitwiseOr(a, b), -1);
    mask_clears_field: BitwiseAnd(BitwiseOr(x, BitwiseAnd(_, Const(a))), Const(b)) => BitwiseAnd(x, b)
        if IEqual(BitwiseAnd(a, b), 0);
    mask_clears_shifted_operand: BitwiseAnd(F(x, ShiftLeftLogical(_, Const(a))), Const(b)) => BitwiseAnd(x, b)
        if IEqual(ShiftRightLogical(b, a), 0) for F in [BitwiseOr, BitwiseXor, IAdd];
    common_mask: F(BitwiseAnd(x, y), BitwiseAnd(x, z)) => BitwiseAnd(x, F(y, z)) for F in [BitwiseOr, BitwiseXor];

    shift_by_zero: F(x, 0) => x for F in [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
    shift_zero: F(0, _) => 0 for F in [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
    shift_twice: F(F(x, Const(a)), Const(b)) => F(x, IAdd(a, b)) if ULessThan(IAdd(a, b), Bits(x))
        for F in [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
    shift_beyond_width: F(F(x, Const(a)), Const(b)) => 0
        if ULessThan(UMax(a, b), Bits(x)) && UGreaterThanEqual(IAdd(a, b), Bits(x))
        for F in [ShiftLeftLogical, ShiftRightLogical];
    shift_round_trip: F(G(x, Const(a)), a) => BitwiseAnd(x, F(-1, a)) for (F, G) in [
        (ShiftRightLogical, ShiftLeftLogical), (ShiftLeftLogical, ShiftRightLogical),
        (ShiftLeftLogical, ShiftRightArithmetic)
    ];
    shift_out_mask: F(BitwiseAnd(x, Const(a)), Const(b)) => F(x, b) if IEqual(F(Not(a), b), 0)
        for F in [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
    shift_out_field: F(BitwiseAnd(_, Const(a)), Const(b)) => 0 if IEqual(F(a, b), 0)
        for F in [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
    redundant_mask_of_shift: BitwiseAnd(shifted @ F(_, Const(a)), Const(b)) => shifted
        if IEqual(BitwiseAnd(F(-1, a), Not(b)), 0)
        for F in [ShiftLeftLogical, ShiftRightLogical];
    mask_shifted_zeros: BitwiseAnd(F(_, Const(a)), Const(b)) => 0 if IEqual(BitwiseAnd(F(-1, a), b), 0)
        for F in [ShiftLeftLogical, ShiftRightLogical];
    common_shift: F(ShiftLeftLogical(x, amount), ShiftLeftLogical(y, amount)) => ShiftLeftLogical(F(x, y), amount)
        for F in [BitwiseAnd, BitwiseOr, BitwiseXor, IAdd, ISub];

    // Vulkan has bit fields only in 32-bit integers.
    shift_then_mask: BitwiseAnd(F(x, Const(offset)), Const(mask)) => BitFieldUExtract(x, offset, BitCount(mask))
        if IEqual(Bits(x), 32) && IEqual(BitwiseAnd(mask, IAdd(mask, 1)), 0)
        && ULessThan(offset, 32) && ULessThan(IAdd(offset, BitCount(mask)), 32)
        for F in [ShiftRightLogical, ShiftRightArithmetic];
    mask_then_shift: ShiftRightLogical(BitwiseAnd(x, Const(mask)), Const(offset))
        => BitFieldUExtract(x, offset, BitCount(ShiftRightLogical(mask, offset)))
        if IEqual(Bits(x), 32)
        && IEqual(BitwiseAnd(ShiftRightLogical(mask, offset), IAdd(ShiftRightLogical(mask, offset), 1)), 0);
    mask_clears_sign_extension: BitwiseAnd(ShiftRightArithmetic(x, Const(offset)), Const(mask)) => ShiftRightLogical(x, offset)
        if IEqual(mask, ShiftRightLogical(-1, offset));
    empty_field: F(_, _, 0) => 0 for F in [BitFieldUExtract, BitFieldSExtract];
    full_width_field: F(x, 0, Const(count)) => x if IEqual(count, Bits(x)) for F in [BitFieldUExtract, BitFieldSExtract];
    insert_empty_field: BitFieldInsert(x, _, _, 0) => x;
    extract_inserted: F(BitFieldInsert(_, x, offset, count), offset, count) => F(x, 0, count)
        for F in [BitFieldUExtract, BitFieldSExtract];
}
