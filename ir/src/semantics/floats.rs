//! Which float results may be folded, and which values are tested for NaN or infinity.

use crate::ir::{Flags, Globals, Inspect, Instr, Modes, Value, View};
use shadewright_ops::{ConstantValue, Evaluation, Kind, Op, Props, Scalar, ScalarValue, Shape};
use smallvec::SmallVec;

/// The maximum number of users that are searched for a comparison. A test at a greater distance is
/// covered by float protection, which propagates backwards from it.
const MAX_USER_SEARCH_COUNT: usize = 64;
/// The depth to which two operands are compared to recognize `x != x` before equal loads are
/// merged.
const MAX_EQUALITY_DEPTH: u32 = 4;
/// A constant of this magnitude or more is treated as an overflow threshold: `FLT_MAX` is often
/// rounded down.
const LEAST_OVERFLOW_LIMIT: f64 = 1e38;
/// The greatest finite 16-bit float.
const HALF_MAX: f64 = 65504.0;

/// Which results of a float operation may be computed at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatMode {
    /// Every defined result: the evaluator is as precise as Vulkan requires.
    Approximate,
    /// Only a result that every implementation computes with the same bits, in every rounding and
    /// denormal mode.
    Exact,
}

impl FloatMode {
    /// The mode of an operation that has no flags, such as a specialization constant's.
    pub fn from_globals(globals: &Globals) -> Self {
        if globals.protects_all_floats {
            Self::Exact
        } else {
            Self::Approximate
        }
    }
}

pub(super) fn get_float_mode(ir: View<'_>, instr: Instr) -> FloatMode {
    if ir
        .flags(instr)
        .intersects(Flags::EXACT | Flags::NO_CONTRACTION)
    {
        FloatMode::Exact
    } else {
        FloatMode::from_globals(ir.globals)
    }
}

/// Computes `op` on constant operands. Returns `None` for an undefined result, since the shader may
/// rely on the driver's value, and for a float result that `mode` does not allow.
pub fn evaluate_operation(
    op: Op,
    result_shape: Shape,
    args: &[ConstantValue],
    mode: FloatMode,
) -> Option<Evaluation> {
    let result = op
        .evaluate_constants(result_shape, args)
        .filter(Evaluation::is_defined)?;
    if mode == FloatMode::Exact
        && op.get_props().contains(Props::FLOAT)
        && !is_same_on_every_implementation(op, args, &result.value)
    {
        return None;
    }
    Some(result)
}

fn is_same_on_every_implementation(op: Op, args: &[ConstantValue], result: &ConstantValue) -> bool {
    // An implementation may flush a subnormal, drop the sign of a zero, or assume finite values.
    let is_portable = |scalar: ScalarValue| {
        !matches!(scalar.scalar, Scalar::Float(_)) || scalar.bits == 0 || scalar.is_normal()
    };
    let is_all_portable = |value: &ConstantValue| {
        (0..value.get_shape().get_component_count())
            .all(|index| is_portable(value.get_component(index)))
    };
    op.get_props().contains(Props::CORRECTLY_ROUNDED)
        && args.iter().chain([result]).all(is_all_portable)
        && (0..result.get_shape().get_component_count())
            .all(|index| is_unrounded(op, args, result, index))
}

/// Whether component `index` of `result` is the mathematically exact one.
fn is_unrounded(op: Op, args: &[ConstantValue], result: &ConstantValue, index: usize) -> bool {
    let get_arg = |position: usize| args[position].get_component(index).to_float();
    let get_result = || result.get_component(index).to_float();
    let is_exact_sum = |x: f64, y: f64| get_result() - x == y && get_result() - y == x;
    match op {
        Op::FAdd => is_exact_sum(get_arg(0), get_arg(1)),
        Op::FSub => is_exact_sum(get_arg(0), -get_arg(1)),
        Op::Fract => is_exact_sum(get_arg(0), -get_arg(0).floor()),
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => {
            get_arg(0).mul_add(get_arg(1), -get_result()) == 0.0
        }
        Op::FConvert => get_arg(0) == get_result(),
        Op::ConvertUToF => get_result() as u128 == u128::from(args[0].get_component(index).bits),
        Op::ConvertSToF => {
            get_result() as i128 == i128::from(args[0].get_component(index).to_signed())
        }
        Op::Ldexp => get_result() != 0.0,
        Op::FmaKHR | Op::OuterProduct => false,
        _ => true,
    }
}

pub(super) fn has_narrow_range(ir: View<'_>, instr: Instr) -> bool {
    ir.flags(instr).contains(Flags::RELAXED)
        || ir
            .get_shape(instr)
            .is_some_and(|shape| shape.scalar == Scalar::Float(16))
}

fn is_float_equality(op: Op) -> bool {
    matches!(
        op,
        Op::FOrdEqual | Op::FUnordEqual | Op::FOrdNotEqual | Op::FUnordNotEqual
    )
}

#[inline]
fn is_float_comparison(op: Op) -> bool {
    (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op)
}

#[inline]
pub(super) fn is_special_value_test(ir: View<'_>, instr: Instr) -> bool {
    // SPIR-V numbers the relational, logical and bit instructions consecutively.
    (Op::Any..=Op::BitCount).contains(&ir.get_op(instr)) && matches_special_value_idiom(ir, instr)
}

fn matches_special_value_idiom(ir: View<'_>, instr: Instr) -> bool {
    match ir.get_op(instr) {
        Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal | Op::Ordered | Op::Unordered => true,
        Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::BitFieldUExtract => {
            is_float_bits(ir, ir.get_arg(instr, 0))
                && is_exponent_constant(ir, instr, |mask| mask.trailing_zeros().into())
        }
        op if op == Op::BitwiseAnd || (Op::IEqual..=Op::SLessThanEqual).contains(&op) => {
            is_exponent_constant(ir, instr, |mask| mask)
        }
        // `x < y || x >= y` is false only for a NaN.
        Op::LogicalOr | Op::LogicalAnd => {
            let get_comparison = |position| {
                ir.get_arg(instr, position)
                    .as_instr()
                    .filter(|&def| is_float_comparison(ir.get_op(def)))
            };
            get_comparison(0)
                .zip(get_comparison(1))
                .is_some_and(|(first, second)| {
                    ir.iter_args(first)
                        .zip(ir.iter_args(second))
                        .all(|(left, right)| {
                            is_same_expression(ir, left, right, MAX_EQUALITY_DEPTH)
                        })
                })
        }
        op if is_float_comparison(op) => {
            ir.iter_args(instr).any(|arg| is_overflow_limit(ir, arg))
                || is_same_expression(
                    ir,
                    ir.get_arg(instr, 0),
                    ir.get_arg(instr, 1),
                    MAX_EQUALITY_DEPTH,
                )
        }
        _ => false,
    }
}

fn is_float_bits(ir: View<'_>, value: Value) -> bool {
    let source = ir
        .get_def_with_op(value, Op::Bitcast)
        .and_then(|cast| ir.get_shape(ir.get_arg(cast, 0)));
    // Before SSA construction the bits may come from a variable.
    source.is_some_and(|shape| matches!(shape.scalar, Scalar::Float(_)))
        || ir
            .get_def_with_op(value, Op::Load)
            .is_some_and(|load| ir.get_modes(ir.get_arg(load, 0)) == Modes::FUNCTION)
}

/// Whether an operand of `instr` is the constant that `derive` computes from the exponent mask of a
/// float as wide as its first operand.
#[inline]
fn is_exponent_constant(ir: View<'_>, instr: Instr, derive: impl Fn(u64) -> u64) -> bool {
    ir.iter_args(instr)
        .filter_map(|arg| ir.get_splat_bits(arg))
        .any(|bits| {
            let mask = match ir.get_shape(ir.get_arg(instr, 0)).map(|shape| shape.scalar) {
                Some(Scalar::Int(16)) => 0x7c00,
                Some(Scalar::Int(32)) => 0x7f80_0000,
                Some(Scalar::Int(64)) => 0x7ff0_0000_0000_0000,
                _ => return false,
            };
            bits == derive(mask)
        })
}

fn is_overflow_limit(ir: View<'_>, value: Value) -> bool {
    let (Some(bits), Some(shape)) = (ir.get_splat_bits(value), ir.get_shape(value)) else {
        return false;
    };
    let limit = if shape.scalar == Scalar::Float(16) {
        HALF_MAX
    } else {
        LEAST_OVERFLOW_LIMIT
    };
    ScalarValue::new(shape.scalar, bits).to_float().abs() >= limit
}

fn is_same_expression(ir: View<'_>, first: Value, second: Value, depth: u32) -> bool {
    if first == second {
        return true;
    }
    let (Some(first), Some(second)) = (first.as_instr(), second.as_instr()) else {
        return false;
    };
    let op = ir.get_op(first);
    let is_comparable = op == Op::Load || matches!(op.get_kind(), Kind::Alu | Kind::Deref);
    if depth == 0 || !is_comparable || op != ir.get_op(second) {
        return false;
    }
    let mut pairs = ir.get_operands(first).iter().zip(ir.get_operands(second));
    pairs.all(|(left, right)| match (left.as_value(), right.as_value()) {
        (Some(left), Some(right)) => is_same_expression(ir, left, right, depth - 1),
        _ => left == right,
    })
}

pub(super) fn is_compared_for_special_values(ir: View<'_>, instr: Instr) -> bool {
    let mut values: SmallVec<Instr, 16> = SmallVec::from([instr]);
    let mut searched_count = 0;
    while let Some(&value) = values.get(searched_count) {
        searched_count += 1;
        for user in ir.iter_users(value).take(MAX_USER_SEARCH_COUNT) {
            let op = ir.get_op(user);
            let is_direct_comparison = value == instr && is_float_comparison(op);
            // A test in another function or of a reloaded value may be recognizable only after
            // inlining and promotion.
            let escapes = matches!(op, Op::FunctionCall | Op::ReturnValue)
                || op == Op::Store
                    && ir
                        .get_modes(ir.get_arg(user, 0))
                        .intersects(Modes::FUNCTION | Modes::PRIVATE);
            if escapes
                || is_direct_comparison
                || is_float_equality(op)
                || is_special_value_test(ir, user)
            {
                return true;
            }
            let propagates =
                matches!(op.get_kind(), Kind::Alu | Kind::Phi) && !is_float_comparison(op);
            if propagates && values.len() < MAX_USER_SEARCH_COUNT && !values.contains(&user) {
                values.push(user);
            }
        }
    }
    false
}
