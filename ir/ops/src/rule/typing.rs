//! Type inference for a rule's terms. A rule has no type annotations: it applies wherever both of
//! its sides are well typed.

use super::{Literal, Rule, Term, TermId};
use crate::{Op, Scalar, Shape};
use std::ops::{ControlFlow, Index, IndexMut};

const INT: Shape = Shape::from_scalar(Scalar::Int(32));

/// A shape for each term of a rule.
#[derive(Clone, Copy, Debug)]
pub struct Shapes([Shape; Rule::MAX_TERM_COUNT]);

impl Default for Shapes {
    fn default() -> Self {
        Shapes([INT; _])
    }
}

impl Index<TermId> for Shapes {
    type Output = Shape;

    #[inline]
    fn index(&self, id: TermId) -> &Shape {
        &self.0[usize::from(id)]
    }
}

impl IndexMut<TermId> for Shapes {
    #[inline]
    fn index_mut(&mut self, id: TermId) -> &mut Shape {
        &mut self.0[usize::from(id)]
    }
}

/// Every scalar and vector shape, and enough matrix shapes to distinguish rows from columns.
fn get_candidate_shapes() -> Vec<Shape> {
    let scalars = [32, 8, 16, 64]
        .map(Scalar::Int)
        .into_iter()
        .chain([32, 16, 64].map(Scalar::Float));
    let vectors = scalars
        .chain([Scalar::Bool])
        .flat_map(|scalar| (1..=4).map(move |rows| Shape::new_vector(scalar, rows)));
    let matrix = |(rows, columns)| Shape {
        scalar: Scalar::Float(32),
        rows,
        columns,
    };
    vectors
        .chain([(2, 2), (2, 3), (3, 2), (3, 3)].map(matrix))
        .collect()
}

fn is_well_typed(op: Op, result: Shape, operands: &[Shape]) -> bool {
    let is_identity_conversion =
        matches!(op, Op::UConvert | Op::SConvert | Op::FConvert) && operands[0] == result;
    !is_identity_conversion
        && op
            .get_signature()
            .is_some_and(|signature| signature.check_shapes(result, operands).is_ok())
}

/// One operation of a pattern: its operands followed by itself, and their valid combinations of
/// shapes.
struct Constraint {
    terms: Vec<TermId>,
    typings: Vec<Vec<Shape>>,
}

impl Rule<'_> {
    /// Calls `visit` with each way to type the pattern's terms up to `last`, which is an operation.
    pub fn for_each_pattern_typing(
        &self,
        last: TermId,
        visit: &mut dyn FnMut(Shapes) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let candidate_shapes = get_candidate_shapes();
        let mut constraints = Vec::new();
        let mut worklist = vec![last];
        while let Some(id) = worklist.pop() {
            let Term::Op(op, operands) = self.get_term(id) else {
                continue;
            };
            let terms: Vec<TermId> = operands.iter().copied().chain([id]).collect();
            let mut typings = op
                .get_signature()
                .map(|signature| signature.enumerate_typings(&candidate_shapes))
                .unwrap_or_default();
            typings.retain(|typing| {
                let are_shapes_allowed = terms
                    .iter()
                    .zip(typing)
                    .all(|(&term, &shape)| self.allows_shape(term, shape));
                are_shapes_allowed
                    && is_well_typed(op, typing[operands.len()], &typing[..operands.len()])
            });
            constraints.push(Constraint { terms, typings });
            worklist.extend(operands);
        }
        solve_constraints(&constraints, Shapes::default(), 0, visit)
    }

    fn allows_shape(&self, id: TermId, shape: Shape) -> bool {
        match self.get_term(id) {
            Term::Literal(literal) => shape.columns == 1 && literal.to_bits(shape.scalar).is_some(),
            Term::Bits(_) => {
                shape.columns == 1 && Literal::Integer(64).to_bits(shape.scalar).is_some()
            }
            _ => true,
        }
    }

    /// Infers the shapes of the result and the guards from those of the pattern. The error is the
    /// term that cannot be typed.
    pub fn complete_typing(&self, shapes: &mut Shapes) -> Result<(), TermId> {
        self.assign_shape(self.result, Some(shapes[self.root]), shapes)
            .ok_or(self.result)?;
        for &guard in self.guards {
            let shape = self.assign_shape(guard, None, shapes);
            let shape = shape.or_else(|| {
                self.assign_shape(guard, Some(Shape::from_scalar(Scalar::Bool)), shapes)
            });
            shape
                .filter(|shape| shape.scalar == Scalar::Bool)
                .ok_or(guard)?;
        }
        Ok(())
    }

    /// Assigns the `expected` shape to the term `id`, or if that is `None`, the shape inferred from
    /// its operands.
    fn assign_shape(
        &self,
        id: TermId,
        expected: Option<Shape>,
        shapes: &mut Shapes,
    ) -> Option<Shape> {
        if id <= self.root {
            return Some(shapes[id])
                .filter(|&shape| expected.is_none_or(|expected| expected == shape));
        }
        shapes[id] = match self.get_term(id) {
            Term::Op(op, operands) => {
                self.assign_operation_shapes(op, operands, expected, shapes)?
            }
            _ => expected.filter(|&shape| self.allows_shape(id, shape))?,
        };
        Some(shapes[id])
    }

    /// Operands whose shape cannot be inferred, such as literals, take that of another operand or
    /// of the result.
    fn assign_operation_shapes(
        &self,
        op: Op,
        operands: &[TermId],
        expected: Option<Shape>,
        shapes: &mut Shapes,
    ) -> Option<Shape> {
        let inferred: [Option<Shape>; 4] =
            std::array::from_fn(|index| self.assign_shape(*operands.get(index)?, None, shapes));
        let context_shapes = || inferred.into_iter().flatten().chain(expected);
        let fallback_shapes =
            context_shapes().chain(context_shapes().map(|shape| Shape::from_scalar(shape.scalar)));
        fallback_shapes
            .chain(expected.map(|_| INT))
            .find_map(|fallback| {
                let operand_shapes = inferred.map(|shape| shape.unwrap_or(fallback));
                let operand_shapes = &operand_shapes[..operands.len()];
                let result = expected
                    .or_else(|| op.get_signature()?.infer_result_shape(operand_shapes))
                    .filter(|&result| is_well_typed(op, result, operand_shapes))?;
                let mut untyped_operands = operands
                    .iter()
                    .zip(inferred)
                    .filter(|(_, shape)| shape.is_none());
                untyped_operands
                    .all(|(&operand, _)| {
                        self.assign_shape(operand, Some(fallback), shapes).is_some()
                    })
                    .then_some(result)
            })
    }
}

/// `assigned_mask` has a bit for each term whose shape is assigned.
fn solve_constraints(
    constraints: &[Constraint],
    shapes: Shapes,
    assigned_mask: u32,
    visit: &mut dyn FnMut(Shapes) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let Some((Constraint { terms, typings }, rest)) = constraints.split_first() else {
        return visit(shapes);
    };
    for typing in typings {
        let mut shapes = shapes;
        let mut assigned_mask = assigned_mask;
        let is_consistent = terms.iter().zip(typing).all(|(&term, &shape)| {
            let was_unassigned = assigned_mask >> term & 1 == 0;
            assigned_mask |= 1 << term;
            std::mem::replace(&mut shapes[term], shape) == shape || was_unassigned
        });
        if is_consistent {
            solve_constraints(rest, shapes, assigned_mask, visit)?;
        }
    }
    ControlFlow::Continue(())
}
