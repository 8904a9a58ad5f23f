use crate::prelude::*;

rules! {
    /// Conversions and reinterpretations.
    pub set CONVERSION;

    cast_to_same: Bitcast(x) => x;
    cast_round_trip: Bitcast(Bitcast(x)) => x;
    cast_twice: Bitcast(Bitcast(x)) => Bitcast(x);
    widen_and_narrow: F(wide @ G(x)) => x if UGreaterThan(Bits(wide), Bits(x))
        for (F, G) in [(UConvert, UConvert), (UConvert, SConvert), (SConvert, UConvert), (SConvert, SConvert),
        (FConvert, FConvert)];
    widen_and_convert: F(wide @ G(x)) => F(x) if UGreaterThan(Bits(wide), Bits(x)) for (F, G) in [
        (UConvert, UConvert), (SConvert, SConvert), (FConvert, FConvert), (ConvertUToF, UConvert),
        (ConvertSToF, SConvert),
    ];
    truncate_before_conversion: F(Trunc(x)) => F(x) for F in [ConvertFToS, ConvertFToU];
    round_converted: F(integral @ G(_)) => integral for (F, G) in [
        (Floor, ConvertSToF), (Floor, ConvertUToF), (Ceil, ConvertSToF), (Ceil, ConvertUToF),
        (Trunc, ConvertSToF), (Trunc, ConvertUToF), (RoundEven, ConvertSToF), (RoundEven, ConvertUToF),
    ];
    abs_of_unsigned: FAbs(inner @ ConvertUToF(_)) => inner;
    repack_double: F(G(x)) => x for (F, G) in [(PackDouble2x32, UnpackDouble2x32), (UnpackDouble2x32, PackDouble2x32)];
    quantize_twice: QuantizeToF16(inner @ QuantizeToF16(_)) => inner;
}
