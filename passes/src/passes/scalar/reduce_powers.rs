use crate::prelude::*;

/// `Pow` is a logarithm, a multiplication and an exponential. Up to this many multiplications take
/// fewer issue slots, and only slightly more code.
const MAX_MULTIPLICATION_COUNT: u32 = 4;

/// Turns a power with a small integer exponent into multiplications, by repeated squaring.
#[instr_pass(function_local)]
pub fn reduce_powers(b: &mut Editor, instr: Instr) {
    if let Pow(base, Float(exponent @ 2.0..=16.0)) = instr
        && exponent.fract() == 0.0
        && let exponent = exponent as u32
        && exponent.ilog2() + exponent.count_ones() - 1 <= MAX_MULTIPLICATION_COUNT
        && b.get_float_mode(instr) == FloatMode::Approximate
    {
        let mut power = base;
        for bit in (0..exponent.ilog2()).rev() {
            power = b.fmul(power, power);
            if exponent >> bit & 1 == 1 {
                power = b.fmul(power, base);
            }
        }
        b.replace_with(power);
    }
}
