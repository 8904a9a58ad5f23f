//! Componentwise float arithmetic. Where Vulkan defines a precision by a formula, the evaluator
//! uses that formula.

use std::f64::consts::PI;

use super::{EXACT, INEXACT, Props, Row, make_row};
use crate::eval::Eval::{Aggregate, Bits, Float, Libm, Pair};
use crate::eval::Real;
use crate::signature::{Domain::Floats, Slot::*, make_signature};
use crate::{Op::*, ScalarValue, Signature};

const UNARY: Signature = make_signature(Floats, &[T], T);
const BINARY: Signature = make_signature(Floats, &[T, T], T);
const TERNARY: Signature = make_signature(Floats, &[T, T, T], T);
const EXACT_COMMUTATIVE: Props = EXACT.union(Props::COMMUTATIVE);
const EXACT_PAIR: Props = EXACT.difference(Props::COMPONENTWISE);

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    make_row(FNegate, "fneg", UNARY, EXACT, Bits(|[x, ..], scalar| Some(x.bits ^ !(scalar.get_mask() >> 1)))),
    make_row(FAbs, "fabs", UNARY, EXACT, Bits(|[x, ..], scalar| Some(x.bits & scalar.get_mask() >> 1))),
    make_row(FSign, "fsign", UNARY, EXACT, Float(|x, _, _| compute_sign(x))),
    make_row(FAdd, "fadd", BINARY, EXACT_COMMUTATIVE, Float(|x, y, _| x + y)),
    make_row(FSub, "fsub", BINARY, EXACT, Float(|x, y, _| x - y)),
    make_row(FMul, "fmul", BINARY, EXACT_COMMUTATIVE, Float(|x, y, _| x * y)),
    make_row(FDiv, "fdiv", BINARY, INEXACT, Float(|x, y, _| x / y)),
    make_row(FRem, "frem", BINARY, INEXACT, Float(|x, y, _| compute_remainder(x, y, libm::trunc))),
    make_row(FMod, "fmod", BINARY, INEXACT, Float(|x, y, _| compute_remainder(x, y, libm::floor))),
    make_row(Fma, "fma", TERNARY, INEXACT.union(Props::COMMUTATIVE), Float(Real::fused_multiply_add)),
    make_row(FmaKHR, "fma_fused", TERNARY, EXACT_COMMUTATIVE, Float(Real::fused_multiply_add)),

    // A device may round a fraction of 0.5 in either direction.
    make_row(Round, "round", UNARY, INEXACT, Libm(libm::rint)),
    make_row(RoundEven, "round_even", UNARY, EXACT, Libm(libm::rint)),
    make_row(Trunc, "trunc", UNARY, EXACT, Libm(libm::trunc)),
    make_row(Floor, "floor", UNARY, EXACT, Libm(libm::floor)),
    make_row(Ceil, "ceil", UNARY, EXACT, Libm(libm::ceil)),
    make_row(Fract, "fract", UNARY, EXACT, Float(|x, _, _| x - x.map(libm::floor))),

    make_row(FMin, "fmin", BINARY, EXACT, Float(|x, y, _| compute_min(x, y).mark_undefined_if(contains_nan(&[x, y])))),
    make_row(FMax, "fmax", BINARY, EXACT, Float(|x, y, _| compute_max(x, y).mark_undefined_if(contains_nan(&[x, y])))),
    make_row(FClamp, "fclamp", TERNARY, EXACT, Float(|x, y, z| compute_clamp(x, y, z).mark_undefined_if(contains_nan(&[x, y, z])))),
    make_row(NMin, "nmin", BINARY, EXACT, Float(|x, y, _| compute_min(x, y))),
    make_row(NMax, "nmax", BINARY, EXACT, Float(|x, y, _| compute_max(x, y))),
    make_row(NClamp, "nclamp", TERNARY, EXACT, Float(compute_clamp)),
    make_row(FMix, "fmix", TERNARY, INEXACT, Float(|x, y, a| x * (a.with_value(1.0) - a) + y * a)),
    make_row(Step, "step", BINARY, EXACT, Float(|edge, x, _| x.with_value(if x.get() < edge.get() { 0.0 } else { 1.0 }))),
    make_row(SmoothStep, "smooth_step", TERNARY, INEXACT, Float(compute_smooth_step)),

    make_row(Radians, "radians", UNARY, INEXACT, Float(|x, _, _| x * x.with_value(PI / 180.0))),
    make_row(Degrees, "degrees", UNARY, INEXACT, Float(|x, _, _| x * x.with_value(180.0 / PI))),
    make_row(Sin, "sin", UNARY, INEXACT, Libm(libm::sin)),
    make_row(Cos, "cos", UNARY, INEXACT, Libm(libm::cos)),
    make_row(Tan, "tan", UNARY, INEXACT, Libm(libm::tan)),
    make_row(Asin, "asin", UNARY, INEXACT, Float(|x, _, _| x.map(libm::asin).mark_undefined_if(x.get().abs() > 1.0))),
    make_row(Acos, "acos", UNARY, INEXACT, Float(|x, _, _| x.map(libm::acos).mark_undefined_if(x.get().abs() > 1.0))),
    make_row(Atan, "atan", UNARY, INEXACT, Libm(libm::atan)),
    make_row(Atan2, "atan2", BINARY, INEXACT,
        Float(|y, x, _| y.with_value(libm::atan2(y.get(), x.get())).mark_undefined_if(x.get() == 0.0 && y.get() == 0.0))),
    make_row(Sinh, "sinh", UNARY, INEXACT, Libm(libm::sinh)),
    make_row(Cosh, "cosh", UNARY, INEXACT, Libm(libm::cosh)),
    make_row(Tanh, "tanh", UNARY, INEXACT, Libm(libm::tanh)),
    make_row(Asinh, "asinh", UNARY, INEXACT, Libm(libm::asinh)),
    make_row(Acosh, "acosh", UNARY, INEXACT, Float(|x, _, _| x.map(libm::acosh).mark_undefined_if(x.get() < 1.0))),
    make_row(Atanh, "atanh", UNARY, INEXACT, Float(|x, _, _| x.map(libm::atanh).mark_undefined_if(x.get().abs() >= 1.0))),

    make_row(Pow, "pow", BINARY, INEXACT, Float(|x, y, _| compute_power(x, y))),
    make_row(Exp, "exp", UNARY, INEXACT, Libm(libm::exp)),
    make_row(Exp2, "exp2", UNARY, INEXACT, Libm(libm::exp2)),
    make_row(Log, "log", UNARY, INEXACT, Float(|x, _, _| x.map(libm::log).mark_undefined_if(x.get() <= 0.0))),
    make_row(Log2, "log2", UNARY, INEXACT, Float(|x, _, _| x.map(libm::log2).mark_undefined_if(x.get() <= 0.0))),
    make_row(Sqrt, "sqrt", UNARY, INEXACT, Float(|x, _, _| x.map(libm::sqrt).mark_undefined_if(x.get() < 0.0))),
    make_row(InverseSqrt, "inverse_sqrt", UNARY, INEXACT,
        Float(|x, _, _| x.map(|x| 1.0 / libm::sqrt(x)).mark_undefined_if(x.get() <= 0.0))),

    make_row(Ldexp, "ldexp", make_signature(Floats, &[T, IntComponents], T), EXACT,
        Aggregate(|args, out| out.fill_components(|index| compute_ldexp(args[0].get_real(index), args[1].get_component(index))))),
    make_row(FrexpStruct, "frexp", UNARY.with_second(IntComponents), EXACT_PAIR, Pair(|x, _| compute_frexp(x.to_real()))),
    make_row(ModfStruct, "modf", UNARY.with_second(T), EXACT_PAIR, Pair(|x, _| compute_modf(x.to_real()))),
];

fn contains_nan(values: &[Real]) -> bool {
    values.iter().any(|value| value.get().is_nan())
}

fn compute_sign(x: Real) -> Real {
    x.map(|x| if x == 0.0 { 0.0 } else { x.signum() })
        .mark_undefined_if(x.get().is_nan())
}

fn compute_remainder(x: Real, y: Real, round: fn(f64) -> f64) -> Real {
    (x - y * (x / y).map(round)).mark_undefined_if(y.get() == 0.0)
}

/// Returns the other operand if one is a NaN, and orders -0 below +0.
fn compute_min(x: Real, y: Real) -> Real {
    let y_is_less = !y.get().is_nan() && y.get().total_cmp(&x.get()).is_lt();
    if x.get().is_nan() || y_is_less { y } else { x }
}

fn compute_max(x: Real, y: Real) -> Real {
    -compute_min(-x, -y)
}

fn compute_clamp(x: Real, low: Real, high: Real) -> Real {
    compute_min(compute_max(x, low), high).mark_undefined_if(low.get() > high.get())
}

fn compute_smooth_step(low: Real, high: Real, x: Real) -> Real {
    let t = compute_clamp(
        (x - low) / (high - low),
        x.with_value(0.0),
        x.with_value(1.0),
    );
    (t * t * (t.with_value(3.0) - t.with_value(2.0) * t))
        .mark_undefined_if(low.get() >= high.get() || contains_nan(&[low, high, x]))
}

fn compute_power(x: Real, y: Real) -> Real {
    x.with_value(libm::pow(x.get(), y.get()))
        .mark_undefined_if(x.get() < 0.0 || x.get() == 0.0 && y.get() <= 0.0)
}

fn compute_ldexp(x: Real, exponent: ScalarValue) -> Real {
    let result = x.with_value(libm::scalbn(
        x.get(),
        exponent.to_signed().clamp(-4096, 4096) as i32,
    ));
    let exponent_too_large = x
        .with_value(libm::exp2(exponent.to_signed() as f64 - 1.0))
        .get()
        .is_infinite();
    result.mark_undefined_if(exponent_too_large || result.get().is_infinite())
}

fn compute_frexp(x: Real) -> Option<(u64, u64)> {
    let (significand, exponent) = libm::frexp(x.get());
    x.get()
        .is_finite()
        .then(|| (x.with_value(significand).to_bits(), exponent as u64))
}

fn compute_modf(x: Real) -> Option<(u64, u64)> {
    let (fraction, integer_part) = libm::modf(x.get());
    Some((
        x.with_value(fraction).to_bits(),
        x.with_value(integer_part).to_bits(),
    ))
}
