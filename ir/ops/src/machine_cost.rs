//! The cost of an arithmetic operation on a GPU, in scalar ALU issue slots.
//!
//! The weights are accurate on all current GPUs to within a small factor: they are scalar machines
//! whose transcendental unit runs at a quarter rate, with no divider, and with zero-cost operand
//! modifiers.

use crate::{Op, Scalar, Shape};

/// A reciprocal, square root, logarithm, exponential, sine or cosine.
const TRANSCENDENTAL_COST: u32 = 4;
/// An integer division by a variable: a reciprocal estimate and two corrections.
const DIVISION_COST: u32 = 24;
/// An integer division by a constant: a high multiplication and shifts.
const CONSTANT_DIVISION_COST: u32 = 4;
/// A function that drivers expand to a polynomial, such as an arc tangent.
const POLYNOMIAL_COST: u32 = 16;
/// 64-bit arithmetic is emulated, or runs at a fraction of the rate.
const WIDE_SCALAR_FACTOR: u32 = 4;

impl Op {
    /// The cost of this ALU operation for a result of `result` and a first operand of `operand`.
    pub fn get_machine_cost(
        self,
        result: Shape,
        operand: Shape,
        is_second_operand_constant: bool,
    ) -> u32 {
        use Op::*;
        let result_count = result.get_component_count() as u32;
        let operand_count = operand.get_component_count() as u32;
        let cost = match self {
            CompositeConstruct | CompositeExtract | CompositeInsert | VectorShuffle
            | CopyObject | CopyLogical | Bitcast | Transpose | FNegate | FAbs | LogicalNot
            | PackDouble2x32 | UnpackDouble2x32 => 0,
            Dot | Any | All | MatrixTimesVector | VectorExtractDynamic => operand_count,
            VectorTimesMatrix => operand_count * result_count,
            MatrixTimesMatrix => operand_count * u32::from(result.columns),
            Length => operand_count + TRANSCENDENTAL_COST,
            Distance | Normalize => 2 * operand_count + TRANSCENDENTAL_COST,
            Determinant => operand_count * u32::from(operand.rows) / 2,
            MatrixInverse => 2 * operand_count * u32::from(operand.rows),
            FDiv if is_second_operand_constant => result_count,
            FDiv => result_count * (TRANSCENDENTAL_COST + 1),
            UDiv | UMod | SDiv | SRem | SMod if is_second_operand_constant => {
                result_count * CONSTANT_DIVISION_COST
            }
            UDiv | UMod | SDiv | SRem | SMod => result_count * DIVISION_COST,
            Sqrt | InverseSqrt | Exp | Exp2 | Log | Log2 | Sin | Cos => {
                result_count * TRANSCENDENTAL_COST
            }
            Pow | FMod | FRem | SmoothStep | Refract => {
                result_count * (2 * TRANSCENDENTAL_COST + 1)
            }
            Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => {
                result_count * POLYNOMIAL_COST
            }
            FMix | Step | FSign | SSign | Cross | Reflect | FaceForward => 2 * result_count,
            _ => result_count,
        };
        let is_wide = |shape: Shape| matches!(shape.scalar, Scalar::Int(64) | Scalar::Float(64));
        if is_wide(result) || is_wide(operand) {
            cost * WIDE_SCALAR_FACTOR
        } else {
            cost
        }
    }
}
