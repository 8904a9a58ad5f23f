//! Perturbs float arithmetic, to simulate another device or an inexact rewrite.
//!
//! Each unprotected operation gets a random error, larger than a rounding error, and a random sign
//! for its zeros; its result for an infinity or a NaN is undefined. A result that such runs do not
//! change cannot be changed by any rewrite that the float rules allow.

use crate::slot::to_unit_interval;
use shadewright_ops::{ConstantValue, Op, Props, Scalar, ScalarValue};

pub(crate) struct FloatPerturbation {
    random: fastrand::Rng,
    /// Whether the current instruction is protected. Then only the sign of a NaN is unspecified, as in IEEE 754.
    pub is_protected: bool,
}

struct FloatLimits {
    /// The largest relative error that is added: several times the error of one rounding.
    relative_error: f64,
    min_normal: f64,
}

fn get_float_limits(width: u8) -> FloatLimits {
    match width {
        16 => FloatLimits {
            relative_error: 1.0 / 128.0,
            min_normal: 1.0 / 16384.0,
        },
        32 => FloatLimits {
            relative_error: 16.0 * f64::from(f32::EPSILON),
            min_normal: f32::MIN_POSITIVE.into(),
        },
        _ => FloatLimits {
            relative_error: 16.0 * f64::EPSILON,
            min_normal: f64::MIN_POSITIVE,
        },
    }
}

/// Whether an operation can round, as opposed to selecting among exact results.
fn can_round(op: Op) -> bool {
    use Op::*;
    match op {
        FAdd | FSub | FMul | FmaKHR | VectorTimesScalar | MatrixTimesScalar | OuterProduct
        | FConvert | Ldexp => true,
        _ => !op.get_props().contains(Props::CORRECTLY_ROUNDED),
    }
}

fn get_float_width(value: &ConstantValue) -> Option<u8> {
    if let Scalar::Float(width) = value.get_shape().scalar {
        Some(width)
    } else {
        None
    }
}

impl FloatPerturbation {
    pub fn new(seed: u64) -> FloatPerturbation {
        FloatPerturbation {
            random: fastrand::Rng::with_seed(seed),
            is_protected: false,
        }
    }

    fn perturb_value(&mut self, value: &mut ConstantValue, can_round: impl Fn(f64) -> bool) {
        let Some(width) = get_float_width(value) else {
            return;
        };
        for index in 0..value.get_shape().get_component_count() {
            let x = value.get_component(index).to_float();
            let error = 2.0 * to_unit_interval(self.random.u64(..)) - 1.0;
            if x.is_nan() || x == 0.0 && !self.is_protected {
                value.set_component(
                    index,
                    value.get_bits()[index] ^ u64::from(error < 0.0) << (width - 1),
                );
            } else if !self.is_protected && can_round(x) {
                value.set_component(
                    index,
                    ScalarValue::from_float(
                        width,
                        x * (1.0 + error * get_float_limits(width).relative_error),
                    )
                    .bits,
                );
            }
        }
    }

    /// Returns the mask of result components that are undefined.
    pub fn perturb_operands(
        &mut self,
        op: Op,
        args: &mut [ConstantValue],
        is_componentwise: bool,
    ) -> u16 {
        if self.is_protected
            || !op.get_props().contains(Props::FLOAT)
            || matches!(op, Op::IsNan | Op::IsInf)
        {
            return 0;
        }
        let mut undefined_mask = 0;
        for arg in args.iter_mut().filter(|arg| get_float_width(arg).is_some()) {
            let component_count = arg.get_shape().get_component_count();
            for index in (0..component_count)
                .filter(|&index| !arg.get_component(index).to_float().is_finite())
            {
                undefined_mask |= if is_componentwise && component_count > 1 {
                    1 << index
                } else {
                    u16::MAX
                };
            }
            self.perturb_value(arg, |_| can_round(op));
        }
        // Independent random errors almost never yield equal operands, so nearly equal ones are
        // made equal at random.
        if let [left, right] = args
            && !can_round(op)
            && left.get_shape() == right.get_shape()
            && let Some(width) = get_float_width(left)
        {
            for index in 0..left.get_shape().get_component_count() {
                let x = left.get_component(index).to_float();
                let y = right.get_component(index).to_float();
                if (x - y).abs() <= 4.0 * get_float_limits(width).relative_error * x.abs().max(1.0)
                    && self.random.bool()
                {
                    right.set_component(index, left.get_bits()[index]);
                }
            }
        }
        undefined_mask
    }

    /// Returns the mask of result components that are undefined.
    pub fn perturb_result(
        &mut self,
        op: Op,
        args: &[ConstantValue],
        result: &mut ConstantValue,
    ) -> u16 {
        if !op.get_props().contains(Props::FLOAT) {
            return 0;
        }
        let Some(width) = get_float_width(result) else {
            return 0;
        };
        let FloatLimits {
            relative_error: error,
            min_normal,
        } = get_float_limits(width);
        let is_scaling = matches!(
            op,
            Op::FMul | Op::FDiv | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::FConvert
        );
        let is_undefined = |&index: &usize| {
            let magnitude = result.get_component(index).to_float().abs();
            let is_underflow = magnitude != 0.0
                || is_scaling
                    && args
                        .iter()
                        .all(|arg| arg.get_component(index).to_float() != 0.0);
            !self.is_protected && (!magnitude.is_finite() || magnitude < min_normal && is_underflow)
        };
        let undefined_mask = (0..result.get_shape().get_component_count())
            .filter(is_undefined)
            .map(|index| 1 << index)
            .sum();
        let is_int_conversion = matches!(op, Op::ConvertSToF | Op::ConvertUToF);
        self.perturb_value(result, |x| {
            can_round(op) || is_int_conversion && x.abs() * error > 8.0
        });
        undefined_mask
    }
}
