//! Tests a rule by evaluating both of its sides.

use super::samples::{Random, get_edge_values};
use super::{Rule, Shapes, Term, TermId};
use crate::{ConstantValue, Scalar, ScalarValue};
use std::ops::ControlFlow;

const RANDOM_SAMPLE_COUNT: usize = 400;
/// All combinations of edge values are tested if their count is at most this, which bounds the test
/// time.
const MAX_COMBINATION_COUNT: usize = 1 << 18;
/// The maximum error of an inexact rule, in machine epsilons relative to its largest magnitude.
const TOLERANCE: f64 = 8.0;

/// One typing of a rule, with values for its variables.
struct Verifier<'a> {
    rule: &'a Rule<'a>,
    shapes: Shapes,
    variables: Vec<(TermId, ConstantValue)>,
    /// The number of samples on which the sides were compared.
    compared_count: usize,
}

impl Rule<'_> {
    /// Compares the two sides in every typing: on all values of up to two 8-bit variables, and on edge and random
    /// values of every type. An error shows a counterexample.
    ///
    /// Where the pattern is defined, an exact rule must produce the same bits, or a NaN for a NaN.
    /// An inexact rule must be within a few rounding errors while all values are normal or zero,
    /// and must never change a boolean result.
    pub fn verify_soundness(&self) -> Result<(), String> {
        let mut compared_count = 0;
        let mut result = Ok(());
        _ = self.for_each_pattern_typing(self.root, &mut |mut shapes| {
            if self.complete_typing(&mut shapes).is_ok() {
                let ids = (0..self.root)
                    .filter(|&id| matches!(self.get_term(id), Term::Any(_) | Term::Constant(_)));
                let variables = ids
                    .filter_map(|id| Some((id, ConstantValue::new_zero(shapes[id])?)))
                    .collect();
                let mut verifier = Verifier {
                    rule: self,
                    shapes,
                    variables,
                    compared_count: 0,
                };
                result = verifier
                    .check_combinations()
                    .and_then(|()| verifier.check_random_samples());
                compared_count += verifier.compared_count;
            }
            if result.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        result?;
        match compared_count {
            0 => Err(format!(
                "the rule `{}` is untested: no sample passes its guards and is defined",
                self.name
            )),
            _ => Ok(()),
        }
    }

    fn format_term(&self, id: TermId) -> String {
        match self.get_term(id) {
            Term::Any(name) | Term::Constant(name) => name.to_string(),
            Term::Literal(super::Literal::Bool(value)) => value.to_string(),
            Term::Literal(super::Literal::Integer(value)) => value.to_string(),
            Term::Literal(super::Literal::Float(value)) => format!("{value:?}"),
            Term::Literal(extreme) => format!("{extreme:?}").to_uppercase(),
            Term::Bits(source) => format!("Bits({})", self.format_term(source)),
            Term::Op(op, operands) => {
                format!(
                    "{op}({})",
                    operands
                        .iter()
                        .map(|&operand| self.format_term(operand))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
        }
    }
}

impl Verifier<'_> {
    fn check_combinations(&mut self) -> Result<(), String> {
        let shapes: Vec<_> = self
            .variables
            .iter()
            .map(|(_, value)| value.get_shape())
            .collect();
        let is_exhaustive = shapes
            .iter()
            .filter(|shape| shape.scalar != Scalar::Bool)
            .count()
            <= 2;
        let values = |scalar| {
            if is_exhaustive && scalar == Scalar::Int(8) {
                (0..256).collect()
            } else {
                get_edge_values(scalar)
            }
        };
        let values: Vec<Vec<u64>> = shapes.iter().map(|shape| values(shape.scalar)).collect();
        let count = values
            .iter()
            .fold(1, |count: usize, values| count.saturating_mul(values.len()));
        if count > MAX_COMBINATION_COUNT
            || shapes.iter().any(|shape| shape.get_component_count() > 1)
        {
            return Ok(());
        }
        (0..count).try_for_each(|mut combination_index| {
            for ((_, variable), values) in self.variables.iter_mut().zip(&values) {
                variable.set_component(0, values[combination_index % values.len()]);
                combination_index /= values.len();
            }
            self.compare_sides()
        })
    }

    fn check_random_samples(&mut self) -> Result<(), String> {
        let edge_values: Vec<_> = self
            .variables
            .iter()
            .map(|(_, value)| get_edge_values(value.get_shape().scalar))
            .collect();
        let mut random = Random::default();
        (0..RANDOM_SAMPLE_COUNT).try_for_each(|_| {
            for ((_, value), edge_values) in self.variables.iter_mut().zip(&edge_values) {
                random.fill_components(value, edge_values);
            }
            self.compare_sides()
        })
    }

    fn get_variable(&self, id: TermId) -> Option<ConstantValue> {
        self.variables
            .iter()
            .find(|&&(variable_id, _)| variable_id == id)
            .map(|&(_, value)| value)
    }

    fn evaluate_term(&self, id: TermId) -> Option<ConstantValue> {
        self.rule
            .evaluate_term(id, &self.shapes, &|id| self.get_variable(id))
    }

    fn compare_sides(&mut self) -> Result<(), String> {
        let rule = self.rule;
        if !rule.are_guards_satisfied(&self.shapes, &|id| self.get_variable(id)) {
            return Ok(());
        }
        let Some(expected) = self.evaluate_term(rule.root) else {
            return Ok(());
        };
        let scale = match expected.get_shape().scalar {
            Scalar::Bool => 0.0,
            _ if !rule.is_inexact => 0.0,
            _ if let Some(scale) = self.find_max_magnitude() => scale,
            _ => return Ok(()),
        };
        let actual = self.evaluate_term(rule.result);
        let is_equivalent = |x: ScalarValue, y: ScalarValue| match x.scalar {
            _ if x == y => true,
            Scalar::Float(_) if x.to_float().is_nan() => y.to_float().is_nan(),
            Scalar::Float(bits) => {
                rule.is_inexact
                    && (x.to_float() - y.to_float()).abs()
                        <= scale * compute_epsilon(bits) * TOLERANCE
            }
            _ => false,
        };
        self.compared_count += 1;
        match actual {
            Some(actual)
                if (0..expected.get_shape().get_component_count()).all(|index| {
                    is_equivalent(expected.get_component(index), actual.get_component(index))
                }) =>
            {
                Ok(())
            }
            _ => Err(self.format_counterexample(expected, actual)),
        }
    }

    /// The maximum magnitude on either side, or `None` if some float is neither normal nor zero.
    fn find_max_magnitude(&self) -> Option<f64> {
        let floats =
            (0..=self.rule.root.max(self.rule.result)).filter_map(|id| self.evaluate_term(id));
        let floats = floats.filter(|value| matches!(value.get_shape().scalar, Scalar::Float(_)));
        let mut components = floats.flat_map(|value| {
            (0..value.get_shape().get_component_count())
                .map(move |index| value.get_component(index))
        });
        components.try_fold(0.0, |max_magnitude: f64, component| {
            (component.is_normal() || component.to_float() == 0.0)
                .then(|| max_magnitude.max(component.to_float().abs()))
        })
    }

    fn format_counterexample(
        &self,
        expected: ConstantValue,
        actual: Option<ConstantValue>,
    ) -> String {
        let rule = self.rule;
        let variables = self
            .variables
            .iter()
            .map(|(id, value)| format!("\n  {}: {}", rule.format_term(*id), format_value(value)));
        format!(
            "the rule `{}` is false for{}\n{} is {}\n{} is {}",
            rule.name,
            variables.collect::<String>(),
            rule.format_term(rule.root),
            format_value(&expected),
            rule.format_term(rule.result),
            actual.map_or("undefined".to_string(), |actual| format_value(&actual)),
        )
    }
}

fn compute_epsilon(bits: u8) -> f64 {
    let one = ScalarValue::from_float(bits, 1.0);
    ScalarValue {
        bits: one.bits + 1,
        ..one
    }
    .to_float()
        - 1.0
}

fn format_value(value: &ConstantValue) -> String {
    let components = (0..value.get_shape().get_component_count())
        .map(|index| value.get_component(index))
        .map(|component| match component.scalar {
            Scalar::Bool => (component.bits != 0).to_string(),
            Scalar::Int(_) => component.to_signed().to_string(),
            Scalar::Float(_) => format!("{:?}", component.to_float()),
        });
    format!(
        "{}({})",
        value.get_shape(),
        components.collect::<Vec<_>>().join(", ")
    )
}
