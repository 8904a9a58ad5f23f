//! Computes trip counts: in closed form for integer addition and subtraction, otherwise by
//! simulating the induction variable.

use super::{Induction, Loop};
use crate::ir::{Block, Inspect, Instr, Value, View};
use crate::semantics::{Semantics, evaluate_operation};
use shadewright_ops::{ConstantValue, Op, Scalar, ScalarValue, Shape};

/// Bounds the time spent simulating an induction variable that has no closed form.
const MAX_SIMULATED_ITERATIONS: u64 = 256;
/// Bounds the time spent on the subconditions of one exit condition.
const MAX_SUBCONDITION_COUNT: usize = 16;

/// How many times a loop's back edge is taken, by an invocation that no callee terminates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TripCount {
    /// Exactly this many times.
    Exact(u64),
    /// At most this many times.
    AtMost(u64),
    /// No bound is known.
    Unknown,
}

impl TripCount {
    /// The greatest possible count.
    pub fn get_upper_bound(self) -> Option<u64> {
        match self {
            Self::Exact(count) | Self::AtMost(count) => Some(count),
            Self::Unknown => None,
        }
    }

    /// The trip count of a loop with two exits, either of which may be taken first.
    fn merge_exit_counts(self, other: Self) -> Self {
        match (
            self,
            other,
            self.get_upper_bound()
                .into_iter()
                .chain(other.get_upper_bound())
                .min(),
        ) {
            (_, _, None) => Self::Unknown,
            (Self::Exact(_), Self::Exact(_), Some(minimum)) | (_, _, Some(minimum @ 0)) => {
                Self::Exact(minimum)
            }
            (_, _, Some(minimum)) => Self::AtMost(minimum),
        }
    }
}

/// Sets the trip counts of the loop and of its exits.
pub(super) fn compute_trip_counts(
    ir: View<'_>,
    loop_info: &mut Loop,
    has_inner_function_exit: bool,
) {
    if !ir.body.block_index().is_reachable(loop_info.latch) {
        loop_info.trip_count = TripCount::Exact(0);
        return;
    }
    let solver = TripCountSolver {
        ir,
        inductions: &loop_info.inductions,
    };
    let mut trip_count = has_inner_function_exit.then_some(TripCount::Unknown);
    for exit in &mut loop_info.exits {
        let is_tested_every_iteration = ir.body.dominance().dominates(exit.from, loop_info.latch);
        let count = if is_tested_every_iteration {
            solver.solve_branch(exit.from, exit.to)
        } else {
            Some(TripCount::Unknown)
        };
        exit.trip_count = count.unwrap_or(TripCount::Unknown);
        trip_count = combine_trip_counts(trip_count, count);
    }
    loop_info.trip_count = trip_count.unwrap_or(TripCount::Unknown);
}

/// Combines the trip counts of two exits. `None` denotes an exit that is never taken.
fn combine_trip_counts(first: Option<TripCount>, second: Option<TripCount>) -> Option<TripCount> {
    first
        .into_iter()
        .chain(second)
        .reduce(TripCount::merge_exit_counts)
}

struct TripCountSolver<'a> {
    ir: View<'a>,
    inductions: &'a [Induction],
}

/// A comparison of an induction variable with a constant, and the result that exits the loop.
struct ExitTest {
    compare: Instr,
    exit_value: bool,
    induction: Induction,
    /// Whether the comparison reads `induction.update` rather than `induction.phi`.
    uses_updated_value: bool,
    is_counter_first: bool,
    limit: ConstantValue,
}

impl TripCountSolver<'_> {
    fn solve_branch(&self, from: Block, to: Block) -> Option<TripCount> {
        let ir = self.ir;
        let jump = self.ir.get_jump(from);
        if ir.get_op(jump) != Op::BranchConditional {
            return Some(TripCount::Unknown);
        }
        // Each entry is a condition and the value of it that suffices to exit the loop.
        let mut subconditions = vec![(ir.get_arg(jump, 0), ir.get_successors(from)[0] == to)];
        let mut trip_count = None;
        for _ in 0..MAX_SUBCONDITION_COUNT {
            let Some((condition, exit_value)) = subconditions.pop() else {
                return trip_count;
            };
            match (condition.as_instr(), ir.get_def_op(condition), exit_value) {
                (Some(not), Op::LogicalNot, _) => {
                    subconditions.push((ir.get_arg(not, 0), !exit_value))
                }
                (Some(logical_op), Op::LogicalOr, true)
                | (Some(logical_op), Op::LogicalAnd, false) => {
                    subconditions.extend(
                        ir.iter_args(logical_op)
                            .map(|operand| (operand, exit_value)),
                    );
                }
                (_, Op::Constant, _) if ir.get_bits(condition) == Some(exit_value.into()) => {
                    return Some(TripCount::Exact(0));
                }
                (_, Op::Constant, _) => {}
                (compare, ..) => {
                    let count = compare.and_then(|compare| {
                        self.solve_exit_test(&self.match_exit_test(compare, exit_value)?)
                    });
                    trip_count = combine_trip_counts(
                        trip_count,
                        Some(count.map_or(TripCount::Unknown, TripCount::Exact)),
                    );
                }
            }
        }
        combine_trip_counts(trip_count, Some(TripCount::Unknown))
    }

    fn get_scalar_constant(&self, value: Value) -> Option<ConstantValue> {
        ConstantValue::new(self.ir.get_shape(value)?, &[self.ir.get_bits(value)?])
    }

    fn match_exit_test(&self, compare: Instr, exit_value: bool) -> Option<ExitTest> {
        self.ir
            .get_op(compare)
            .get_signature()
            .filter(|signature| signature.get_arity() == 2)?;
        let first = self.ir.get_arg(compare, 0);
        let second = self.ir.get_arg(compare, 1);
        let is_counter_first = first.as_instr().is_some();
        let (counter, limit) = if is_counter_first {
            (first, second)
        } else {
            (second, first)
        };
        let &induction = self
            .inductions
            .iter()
            .find(|induction| counter == induction.phi || counter == induction.update)?;
        let uses_updated_value = counter == induction.update;
        Some(ExitTest {
            compare,
            exit_value,
            induction,
            uses_updated_value,
            is_counter_first,
            limit: self.get_scalar_constant(limit)?,
        })
    }

    fn solve_exit_test(&self, test: &ExitTest) -> Option<u64> {
        let initial = self.get_scalar_constant(test.induction.initial)?;
        let step = self.get_scalar_constant(test.induction.step)?;
        match self.ir.get_op(test.induction.update) {
            Op::IAdd => self.solve_in_closed_form(
                test,
                initial.get_component(0),
                step.get_component(0).to_signed().into(),
            ),
            Op::ISub => self.solve_in_closed_form(
                test,
                initial.get_component(0),
                -i128::from(step.get_component(0).to_signed()),
            ),
            _ => self.solve_by_simulation(test, initial, step),
        }
    }

    /// The counter values that exit the loop form one interval modulo 2^bits. Returns the first
    /// iteration that reaches the interval, or `None` if `step` skips over it.
    fn solve_in_closed_form(
        &self,
        test: &ExitTest,
        initial: ScalarValue,
        step: i128,
    ) -> Option<u64> {
        let modulus = 1i128 << initial.scalar.get_bit_width();
        let (mut start, mut length) = compute_satisfying_range(
            self.ir.get_op(test.compare),
            test.limit.get_component(0),
            test.is_counter_first,
        )?;
        if !test.exit_value {
            start += length;
            length = modulus - length;
        }
        let offset = (i128::from(initial.bits) + i128::from(test.uses_updated_value) * step
            - start)
            .rem_euclid(modulus);
        let distance = match step.signum() {
            _ if offset < length => return Some(0),
            1 => modulus - offset,
            -1 => offset - length + 1,
            _ => return None,
        };
        let trip_count = distance.unsigned_abs().div_ceil(step.unsigned_abs());
        ((offset + trip_count as i128 * step).rem_euclid(modulus) < length)
            .then_some(trip_count as u64)
    }

    fn solve_by_simulation(
        &self,
        test: &ExitTest,
        mut value: ConstantValue,
        step: ConstantValue,
    ) -> Option<u64> {
        let ir = self.ir;
        let update = test.induction.update;
        // A division is not correctly rounded, and its error would accumulate over the iterations.
        if ir.get_op(update) == Op::FDiv {
            return None;
        }
        let evaluate = |instr: Instr, shape, args: [ConstantValue; 2]| {
            Some(
                evaluate_operation(ir.get_op(instr), shape, &args, ir.get_float_mode(instr))?.value,
            )
        };
        let advance = |value: ConstantValue| evaluate(update, value.get_shape(), [value, step]);
        if test.uses_updated_value {
            value = advance(value)?;
        }
        for trip_count in 0..=MAX_SIMULATED_ITERATIONS {
            let args = if test.is_counter_first {
                [value, test.limit]
            } else {
                [test.limit, value]
            };
            if evaluate(test.compare, Shape::from_scalar(Scalar::Bool), args)?.get_bits()
                == [test.exit_value.into()]
            {
                return Some(trip_count);
            }
            value = advance(value)?;
        }
        None
    }
}

/// The start and length of the range of counter values for which `compare` with `limit` is true.
fn compute_satisfying_range(
    compare: Op,
    limit: ScalarValue,
    is_counter_first: bool,
) -> Option<(i128, i128)> {
    use Op::*;
    let modulus = 1i128 << limit.scalar.get_bit_width();
    let (minimum, limit) = match compare {
        IEqual => return Some((limit.bits.into(), 1)),
        INotEqual => return Some((i128::from(limit.bits) + 1, modulus - 1)),
        ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual => (0, limit.bits.into()),
        SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual => {
            (-modulus / 2, i128::from(limit.to_signed()))
        }
        _ => return None,
    };
    let is_less = matches!(
        compare,
        ULessThan | ULessThanEqual | SLessThan | SLessThanEqual
    );
    let inclusive = i128::from(!matches!(
        compare,
        ULessThan | UGreaterThan | SLessThan | SGreaterThan
    ));
    Some(if is_less == is_counter_first {
        (minimum, limit - minimum + inclusive)
    } else {
        (
            limit + 1 - inclusive,
            minimum + modulus - 1 - limit + inclusive,
        )
    })
}
