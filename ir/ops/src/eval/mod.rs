//! Evaluates operations on constants. Results are bit-identical on every platform, and evaluation
//! does not allocate.
//!
//! Floats round to nearest even and keep their subnormals. The callers decide whether a module's float controls allow
//! that.

mod real;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use real::Real;
pub use value::{ConstantValue, ScalarValue};

use crate::{Op, Scalar, Shape};

/// The result of an operation on constant operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evaluation {
    /// The result, or the first member of a pair.
    pub value: ConstantValue,
    /// The second member of a pair. The exponents of `FrexpStruct` have 32 bits.
    pub second: Option<ConstantValue>,
    /// One bit for each component that SPIR-V leaves undefined, as after a division by zero or an
    /// oversized shift. Such a component is zero, or for a float the IEEE 754 result.
    pub undefined_mask: u16,
}

impl Evaluation {
    /// Whether SPIR-V defines every component.
    #[inline]
    pub const fn is_defined(&self) -> bool {
        self.undefined_mask == 0
    }

    pub(crate) fn set_component(&mut self, index: usize, bits: Option<u64>) {
        self.value.set_component(index, bits.unwrap_or(0));
        self.undefined_mask |= u16::from(bits.is_none()) << index;
    }

    /// Computes every component of a float result.
    pub(crate) fn fill_components(&mut self, compute_component: impl Fn(usize) -> Real) {
        for index in 0..self.value.get_shape().get_component_count() {
            let real = compute_component(index);
            self.value.set_component(index, real.to_bits());
            self.undefined_mask |= u16::from(real.is_undefined()) << index;
        }
    }
}

/// The evaluator of a row. All variants but `Aggregate` are componentwise, on operands padded with
/// copies of the last; `None` is an undefined component.
#[derive(Clone, Copy)]
pub(crate) enum Eval {
    /// Computes the result's bits from the operands and the result's scalar type.
    Bits(fn([ScalarValue; 4], Scalar) -> Option<u64>),
    Unsigned(fn(u64, u64) -> u64),
    Signed(fn(i64, i64) -> i64),
    Float(fn(Real, Real, Real) -> Real),
    /// A function of one float that is defined everywhere.
    Libm(fn(f64) -> f64),
    Compare(fn(f64, f64) -> bool),
    Pair(fn(ScalarValue, ScalarValue) -> Option<(u64, u64)>),
    Aggregate(fn(&[ConstantValue], &mut Evaluation)),
}

impl Op {
    /// Whether [`Op::evaluate_constants`] supports the operation.
    #[inline]
    pub const fn can_evaluate(self) -> bool {
        self.get_row().is_some()
    }

    /// Evaluates the operation on its value operands `args`. `result` is the shape of the result,
    /// or of a pair's first member. Returns `None` if the operation has no evaluator or the shapes
    /// violate its type rule.
    pub fn evaluate_constants(self, result: Shape, args: &[ConstantValue]) -> Option<Evaluation> {
        let row = self.get_row()?;
        let last_index = args.len().checked_sub(1)?;
        let get_arg = |index: usize| &args[index.min(last_index)];
        let shapes: [Shape; 4] = std::array::from_fn(|index| get_arg(index).get_shape());
        row.signature
            .check_shapes(result, shapes.get(..args.len())?)
            .ok()?;

        let mut out = Evaluation {
            value: ConstantValue::new_zero(result)?,
            second: None,
            undefined_mask: 0,
        };
        if row.signature.returns_pair() {
            let exponents = result.with_scalar(Scalar::Int(32));
            out.second = ConstantValue::new_zero(if self == Op::FrexpStruct {
                exponents
            } else {
                result
            });
        }
        let mut map_components = |compute_component: &dyn Fn([ScalarValue; 4]) -> Option<u64>| {
            (0..result.get_component_count()).for_each(|index| {
                out.set_component(
                    index,
                    compute_component(std::array::from_fn(|arg_index| {
                        get_arg(arg_index).get_component(index)
                    })),
                )
            });
        };
        match row.eval {
            Eval::Bits(function) => {
                map_components(&|components| function(components, result.scalar))
            }
            Eval::Unsigned(function) => {
                map_components(&|[x, y, ..]| Some(function(x.bits, y.bits)))
            }
            Eval::Signed(function) => {
                map_components(&|[x, y, ..]| Some(function(x.to_signed(), y.to_signed()) as u64))
            }
            Eval::Compare(function) => {
                map_components(&|[x, y, ..]| Some(function(x.to_float(), y.to_float()).into()))
            }
            Eval::Float(function) => out.fill_components(|index| {
                function(
                    get_arg(0).get_real(index),
                    get_arg(1).get_real(index),
                    get_arg(2).get_real(index),
                )
            }),
            Eval::Libm(function) => {
                out.fill_components(|index| args[0].get_real(index).map(function))
            }
            Eval::Aggregate(function) => function(args, &mut out),
            Eval::Pair(function) => {
                for index in 0..result.get_component_count() {
                    let pair = function(
                        get_arg(0).get_component(index),
                        get_arg(1).get_component(index),
                    );
                    out.set_component(index, pair.map(|(first, _)| first));
                    out.second
                        .as_mut()?
                        .set_component(index, pair.map_or(0, |(_, second)| second));
                }
            }
        }
        Some(out)
    }
}
