//! Floats of any width that round after every operation, as on a device.

use half::f16;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A float of 16, 32 or 64 bits, stored exactly in an `f64`.
///
/// Double rounding, first to `f64` and then to a narrower width, does not change the result of the
/// four basic operations or the square root, since `f64` has more than twice the precision.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Real {
    value: f64,
    bits: u8,
    undefined: bool,
}

impl Real {
    pub fn new(bits: u8, value: f64) -> Real {
        let value = match bits {
            16 => decode_half(encode_half(value)),
            32 => value as f32 as f64,
            _ => value,
        };
        Real {
            value,
            bits,
            undefined: false,
        }
    }

    pub fn from_bits(bits: u8, pattern: u64) -> Real {
        let value = match bits {
            16 => decode_half(pattern as u16),
            32 => f32::from_bits(pattern as u32) as f64,
            _ => f64::from_bits(pattern),
        };
        Real {
            value,
            bits,
            undefined: false,
        }
    }

    /// Canonicalizes NaNs, since their bit patterns differ between hosts.
    pub fn to_bits(self) -> u64 {
        match (self.bits, self.value.is_nan()) {
            (16, _) => encode_half(self.value).into(),
            (32, true) => 0x7fc0_0000,
            (32, false) => (self.value as f32).to_bits().into(),
            (_, true) => 0x7ff8 << 48,
            (_, false) => self.value.to_bits(),
        }
    }

    pub fn get(self) -> f64 {
        self.value
    }

    pub fn is_undefined(self) -> bool {
        self.undefined
    }

    /// Another value of the same width.
    pub fn with_value(self, value: f64) -> Real {
        Real::new(self.bits, value).mark_undefined_if(self.undefined)
    }

    pub fn map(self, function: fn(f64) -> f64) -> Real {
        self.with_value(function(self.value))
    }

    /// Marks the result as undefined in SPIR-V if `condition` is true. The mark propagates to
    /// values computed from it.
    pub fn mark_undefined_if(self, condition: bool) -> Real {
        Real {
            undefined: self.undefined || condition,
            ..self
        }
    }

    /// `self * factor + addend`, rounded once.
    pub fn fused_multiply_add(self, factor: Real, addend: Real) -> Real {
        self.with_value(match self.bits {
            32 => libm::fmaf(self.value as f32, factor.value as f32, addend.value as f32).into(),
            _ => libm::fma(self.value, factor.value, addend.value),
        })
    }
}

macro_rules! impl_arithmetic {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Real {
            type Output = Real;

            fn $method(self, other: Real) -> Real {
                self.with_value(self.value.$method(other.value)).mark_undefined_if(other.undefined)
            }
        }
    )*};
}
impl_arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        Real {
            value: -self.value,
            ..self
        }
    }
}

/// Rounds once, to nearest even. `f16::from_f64` rounds twice or drops low bits, depending on the host.
fn encode_half(value: f64) -> u16 {
    if value.is_nan() {
        return 0x7e00;
    }
    f16::from_f32(round_to_odd(value)).to_bits()
}

/// Narrows `value` so that an inexact result has an odd significand, so that a second rounding
/// gives the correctly rounded result.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || nearest.to_bits() & 1 == 1 {
        nearest
    } else if f64::from(nearest) < value {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}

fn decode_half(bits: u16) -> f64 {
    f16::from_bits(bits).to_f64()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_round_trips_and_midpoints_round_to_even() {
        for bits in 0..0x7bff {
            let low = decode_half(bits);
            let high = decode_half(bits + 1);
            assert_eq!((encode_half(low), encode_half(-low)), (bits, bits | 0x8000));
            let middle = (low + high) / 2.0;
            assert_eq!(encode_half(middle), bits + bits % 2);
            assert_eq!(
                (
                    encode_half(middle.next_down()),
                    encode_half(middle.next_up())
                ),
                (bits, bits + 1)
            );
        }
        assert_eq!(
            [65519.9, 65520.0, 1e300].map(encode_half),
            [0x7bff, 0x7c00, 0x7c00]
        );
        assert_eq!([decode_half(0x3c00), decode_half(0x7bff)], [1.0, 65504.0]);
    }
}
