//! Conversions, reinterpretation, packing and unpacking.

use super::{COMPONENTWISE_ALU, EXACT, INEXACT, Props, Row, make_row};
use crate::eval::Eval::{Aggregate, Bits, Float, Signed, Unsigned};
use crate::eval::Real;
use crate::signature::{Domain::*, Slot::*, make_signature};
use crate::{ConstantValue, Evaluation, Op::*, Scalar, ScalarValue, Shape, Signature, Signedness};

const TO_INT: Signature = make_signature(Floats, &[T], IntComponents);
const TO_FLOAT: Signature = make_signature(Ints, &[T], FloatComponents);
const RESIZE: Signature = make_signature(Ints, &[T], IntComponents);
const PACKING: Props = Props::SPECULATABLE.union(Props::FLOAT);

const WORD: Shape = Shape::from_scalar(Scalar::Int(32));
const WORD_PAIR: Shape = Shape::new_vector(Scalar::Int(32), 2);
const DOUBLE: Shape = Shape::from_scalar(Scalar::Float(64));
const VEC2: Shape = Shape::new_vector(Scalar::Float(32), 2);
const VEC4: Shape = Shape::new_vector(Scalar::Float(32), 4);

const fn make_fixed_signature(from: Shape, to: Shape) -> Signature {
    make_signature(Exactly(from), &[T], Fixed(to))
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    make_row(ConvertFToU, "float_to_uint", TO_INT.with_signedness(Signedness::UnsignedResult), EXACT,
        Bits(|[x, ..], to| truncate_to_int(x, 0, to))),
    make_row(ConvertFToS, "float_to_sint", TO_INT, EXACT, Bits(|[x, ..], to| truncate_to_int(x, -1 << (to.get_bit_width() - 1), to))),
    make_row(ConvertUToF, "uint_to_float", TO_FLOAT, EXACT, Bits(|[x, ..], to| round_to_float(x.bits.into(), to))),
    make_row(ConvertSToF, "sint_to_float", TO_FLOAT, EXACT, Bits(|[x, ..], to| round_to_float(x.to_signed().into(), to))),
    make_row(UConvert, "uconvert", RESIZE.with_signedness(Signedness::UnsignedResult), COMPONENTWISE_ALU, Unsigned(|x, _| x)),
    make_row(SConvert, "sconvert", RESIZE, COMPONENTWISE_ALU, Signed(|x, _| x)),
    make_row(FConvert, "fconvert", make_signature(Floats, &[T], FloatComponents), EXACT,
        Bits(|[x, ..], to| Some(ScalarValue::from_float(to.get_bit_width() as u8, x.to_float()).bits))),
    make_row(QuantizeToF16, "quantize_to_f16", make_signature(Floats, &[T], T), INEXACT, Float(|x, _, _| quantize_to_half(x))),
    make_row(Bitcast, "bitcast", make_signature(Numbers, &[T], SameBits), Props::SPECULATABLE, Aggregate(reinterpret_bits)),

    make_row(PackSnorm4x8, "pack_snorm4x8", make_fixed_signature(VEC4, WORD), PACKING, Aggregate(|x, out| pack_vector(&x[0], out, to_snorm))),
    make_row(PackUnorm4x8, "pack_unorm4x8", make_fixed_signature(VEC4, WORD), PACKING, Aggregate(|x, out| pack_vector(&x[0], out, to_unorm))),
    make_row(PackSnorm2x16, "pack_snorm2x16", make_fixed_signature(VEC2, WORD), PACKING, Aggregate(|x, out| pack_vector(&x[0], out, to_snorm))),
    make_row(PackUnorm2x16, "pack_unorm2x16", make_fixed_signature(VEC2, WORD), PACKING, Aggregate(|x, out| pack_vector(&x[0], out, to_unorm))),
    make_row(PackHalf2x16, "pack_half2x16", make_fixed_signature(VEC2, WORD), PACKING,
        Aggregate(|x, out| pack_vector(&x[0], out, |x, _| Some(ScalarValue::from_float(16, x.get()).bits)))),
    make_row(PackDouble2x32, "pack_double2x32", make_fixed_signature(WORD_PAIR, DOUBLE), Props::SPECULATABLE, Aggregate(reinterpret_bits)),
    make_row(UnpackSnorm4x8, "unpack_snorm4x8", make_fixed_signature(WORD, VEC4), PACKING, Aggregate(|x, out| unpack_vector(&x[0], out, from_snorm))),
    make_row(UnpackUnorm4x8, "unpack_unorm4x8", make_fixed_signature(WORD, VEC4), PACKING, Aggregate(|x, out| unpack_vector(&x[0], out, from_unorm))),
    make_row(UnpackSnorm2x16, "unpack_snorm2x16", make_fixed_signature(WORD, VEC2), PACKING, Aggregate(|x, out| unpack_vector(&x[0], out, from_snorm))),
    make_row(UnpackUnorm2x16, "unpack_unorm2x16", make_fixed_signature(WORD, VEC2), PACKING, Aggregate(|x, out| unpack_vector(&x[0], out, from_unorm))),
    make_row(UnpackHalf2x16, "unpack_half2x16", make_fixed_signature(WORD, VEC2), PACKING, Aggregate(|x, out| unpack_vector(&x[0], out, ScalarValue::to_float))),
    make_row(UnpackDouble2x32, "unpack_double2x32", make_fixed_signature(DOUBLE, WORD_PAIR), Props::SPECULATABLE, Aggregate(reinterpret_bits)),
];

/// Rounds toward zero, to the integer type `to` whose minimum is `min`.
fn truncate_to_int(x: ScalarValue, min: i128, to: Scalar) -> Option<u64> {
    let integer_part = x.to_float() as i128;
    (!x.to_float().is_nan() && (min..=min + i128::from(to.get_mask())).contains(&integer_part))
        .then_some(integer_part as u64)
}

fn round_to_float(value: i128, to: Scalar) -> Option<u64> {
    // Converting through `f64` would round a large integer twice.
    let value = if to.get_bit_width() == 32 {
        (value as f32).into()
    } else {
        value as f64
    };
    Some(ScalarValue::from_float(to.get_bit_width() as u8, value).bits)
}

fn quantize_to_half(x: Real) -> Real {
    const MIN_NORMAL_HALF: f64 = 1.0 / 16384.0;
    x.map(|x| {
        if x.abs() < MIN_NORMAL_HALF {
            0f64.copysign(x)
        } else {
            Real::new(16, x).get()
        }
    })
}

/// Lower components contain the lower bits.
fn reinterpret_bits(args: &[ConstantValue], out: &mut Evaluation) {
    let get_byte_width =
        |value: &ConstantValue| value.get_shape().scalar.get_bit_width() as usize / 8;
    let from = get_byte_width(&args[0]);
    let to = get_byte_width(&out.value);
    let get_byte = |index: usize| args[0].get_bits()[index / from] >> (index % from * 8) & 0xff;
    for component in 0..out.value.get_shape().get_component_count() {
        out.set_component(
            component,
            Some(
                (0..to)
                    .map(|index| get_byte(component * to + index) << (index * 8))
                    .sum(),
            ),
        );
    }
}

/// The type of each of the fields of a word that packs a vector.
fn get_field_type(vector: &ConstantValue) -> Scalar {
    Scalar::Int(32 / vector.get_shape().rows)
}

fn pack_vector(x: &ConstantValue, out: &mut Evaluation, encode: fn(Real, Scalar) -> Option<u64>) {
    let field = get_field_type(x);
    let encode_field = |component: usize| {
        Some(
            (encode(x.get_real(component), field)? & field.get_mask())
                << (component as u32 * field.get_bit_width()),
        )
    };
    out.set_component(
        0,
        (0..x.get_shape().get_component_count())
            .map(encode_field)
            .sum(),
    );
}

fn unpack_vector(x: &ConstantValue, out: &mut Evaluation, decode: fn(ScalarValue) -> f64) {
    let field = get_field_type(&out.value);
    out.fill_components(|component| {
        Real::new(
            32,
            decode(ScalarValue::new(
                field,
                x.get_bits()[0] >> (component as u32 * field.get_bit_width()),
            )),
        )
    });
}

fn to_fixed_point(x: Real, min: f64, one: u64) -> Option<u64> {
    let scaled = x.with_value(x.get().clamp(min, 1.0) * one as f64);
    (!x.get().is_nan()).then(|| libm::rint(scaled.get()) as i64 as u64)
}

fn to_snorm(x: Real, field: Scalar) -> Option<u64> {
    to_fixed_point(x, -1.0, field.get_mask() / 2)
}

fn to_unorm(x: Real, field: Scalar) -> Option<u64> {
    to_fixed_point(x, 0.0, field.get_mask())
}

fn from_snorm(field: ScalarValue) -> f64 {
    (field.to_signed() as f64 / (field.scalar.get_mask() / 2) as f64).max(-1.0)
}

fn from_unorm(field: ScalarValue) -> f64 {
    field.bits as f64 / field.scalar.get_mask() as f64
}
