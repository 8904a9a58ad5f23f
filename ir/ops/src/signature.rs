//! Type rules of arithmetic operations, written in terms of one type variable `T`.

use std::fmt;

use crate::{Op, Scalar, Shape};

/// How a builder determines an operation's result type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultType {
    /// It is the type of this operand.
    Operand(usize),
    /// [`Signature::infer_result_shape`] computes its shape. Integers are unsigned.
    Inferred,
    /// The caller must specify it: conversions, integer dot products and pairs.
    Explicit,
}

/// SPIR-V's constraint on the signedness of an operation's integer types, which a [`Shape`] does
/// not record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    /// No constraint.
    Any,
    /// The first operand has exactly the result's type.
    Same,
    /// The result is unsigned.
    UnsignedResult,
    /// The result and the operands are unsigned.
    Unsigned,
}

/// The shapes that `T` can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    /// Scalars and vectors.
    Bools,
    Ints,
    Floats,
    Numbers,
    BoolVector,
    FloatVector,
    Matrix,
    SquareMatrix,
    AnyShape,
    Exactly(Shape),
}

/// The shape of an operand or result, as a function of `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    T,
    /// One component of `T`.
    Component,
    /// A column, a row, or the transpose of `T`.
    Column,
    Row,
    Transposed,
    Fixed(Shape),
    /// As many components as `T`, of booleans, or of integers or floats of any width.
    BoolComponents,
    IntComponents,
    FloatComponents,
    /// One boolean, or one for each component of `T`.
    Condition,
    IntScalar,
    FloatScalar,
    /// A vector of `T`'s scalar, of any length.
    AnyVector,
    /// A matrix that `T` can be multiplied by.
    RightFactor,
    /// `T`'s rows, with a column for each component (of a vector) or column (of a matrix) of the
    /// second operand.
    Product,
    /// Any numbers with as many bits as `T`.
    SameBits,
}

/// An operation's type rule, for operands and results that have a [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    domain: Domain,
    operands: &'static [Slot],
    result: Slot,
    /// The second member, where the result is a struct of two.
    second: Option<Slot>,
    signedness: Signedness,
    /// The index of the operand whose shape binds `T`.
    type_operand_index: usize,
}

/// A violation of a [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeError {
    /// The operation takes this many operands.
    Arity(usize),
    /// The operand at this index cannot have this shape.
    Operand(usize, Shape),
    /// The operands cannot produce a result of this shape.
    Result(Shape),
}

impl fmt::Display for TypeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TypeError::Arity(count) => write!(f, "the number of operands must be {count}"),
            TypeError::Operand(index, shape) => {
                write!(f, "operand {index} cannot be of type {shape}")
            }
            TypeError::Result(shape) => {
                write!(f, "these operands cannot give a result of type {shape}")
            }
        }
    }
}

impl std::error::Error for TypeError {}

pub(crate) const fn make_signature(
    domain: Domain,
    operands: &'static [Slot],
    result: Slot,
) -> Signature {
    let mut type_operand_index = 0;
    while !matches!(operands[type_operand_index], Slot::T) {
        type_operand_index += 1;
    }
    Signature {
        domain,
        operands,
        result,
        second: None,
        signedness: Signedness::Any,
        type_operand_index,
    }
}

impl Signature {
    pub(crate) const fn with_signedness(self, signedness: Signedness) -> Signature {
        Signature { signedness, ..self }
    }

    pub(crate) const fn with_second(self, second: Slot) -> Signature {
        Signature {
            second: Some(second),
            ..self
        }
    }

    /// The number of value operands.
    #[inline]
    pub const fn get_arity(&self) -> usize {
        self.operands.len()
    }

    /// Whether the result is a struct of two members. The result's shape then means the first member's.
    #[inline]
    pub const fn returns_pair(&self) -> bool {
        self.second.is_some()
    }

    /// Whether the operands and the result may all have one type, for any shape that it
    /// [accepts](Self::accepts_shape).
    #[inline]
    pub fn is_uniform(&self) -> bool {
        self.result == Slot::T
            && self.second.is_none()
            && self.signedness == Signedness::Any
            && self.operands.iter().all(|&slot| slot == Slot::T)
    }

    /// Whether `items`, one for each operand and then one for the result, are equal in all the
    /// slots that must have the shape `T`.
    pub fn are_equal_for_same_type_slots<T: PartialEq>(
        &self,
        items: impl Iterator<Item = T>,
    ) -> bool {
        let slots = self
            .operands
            .iter()
            .chain(self.second.is_none().then_some(&self.result));
        let mut constrained = slots
            .zip(items)
            .filter(|(slot, _)| **slot == Slot::T)
            .map(|(_, item)| item);
        constrained
            .next()
            .is_none_or(|first| constrained.all(|other| other == first))
    }

    /// Whether the operand at `index` must have as many components as the widest operand.
    pub fn is_full_width_operand(&self, index: usize) -> bool {
        matches!(
            self.operands[index],
            Slot::T | Slot::BoolComponents | Slot::IntComponents | Slot::FloatComponents
        )
    }

    /// Whether `shape` is in the domain of the type variable `T`.
    #[inline]
    pub fn accepts_shape(&self, shape: Shape) -> bool {
        self.domain.allows_shape(shape)
    }

    /// The constraint on the signedness of integer types.
    #[inline]
    pub const fn get_signedness(&self) -> Signedness {
        self.signedness
    }

    /// How a builder determines the result type.
    pub const fn get_result_type(&self) -> ResultType {
        match self.result {
            _ if self.returns_pair() => ResultType::Explicit,
            Slot::T => ResultType::Operand(self.type_operand_index),
            Slot::IntComponents | Slot::FloatComponents | Slot::IntScalar | Slot::SameBits => {
                ResultType::Explicit
            }
            _ => ResultType::Inferred,
        }
    }

    /// The result's shape, if `operands` are well typed and determine it.
    pub fn infer_result_shape(&self, operands: &[Shape]) -> Option<Shape> {
        self.result
            .resolve_shape(self.bind_type_variable(operands).ok()?, operands)
    }

    /// Checks the shapes of operands and result.
    #[inline]
    pub fn check_shapes(&self, result: Shape, operands: &[Shape]) -> Result<(), TypeError> {
        let bound_shape = self.bind_type_variable(operands)?;
        if self.result.allows_shape(result, bound_shape, operands) {
            Ok(())
        } else {
            Err(TypeError::Result(result))
        }
    }

    /// Checks the second member of a pair.
    pub fn check_second_member(&self, second: Shape, operands: &[Shape]) -> Result<(), TypeError> {
        let bound_shape = self.bind_type_variable(operands)?;
        let is_valid = self
            .second
            .is_some_and(|slot| slot.allows_shape(second, bound_shape, operands));
        if is_valid {
            Ok(())
        } else {
            Err(TypeError::Result(second))
        }
    }

    /// Every valid list of operand shapes followed by the result shape, drawn from
    /// `candidate_shapes`.
    pub(crate) fn enumerate_typings(&self, candidate_shapes: &[Shape]) -> Vec<Vec<Shape>> {
        let enumerate_for_type = |&bound_shape: &Shape| {
            self.operands.iter().chain([&self.result]).fold(
                vec![Vec::new()],
                |partial: Vec<Vec<Shape>>, slot| {
                    let extensions = partial.iter().flat_map(|prefix| {
                        candidate_shapes.iter().map(move |&shape| (prefix, shape))
                    });
                    let valid_extensions = extensions
                        .filter(|(prefix, shape)| slot.allows_shape(*shape, bound_shape, prefix));
                    valid_extensions
                        .map(|(prefix, shape)| [prefix, &[shape][..]].concat())
                        .collect()
                },
            )
        };
        candidate_shapes
            .iter()
            .filter(|&&bound_shape| self.domain.allows_shape(bound_shape))
            .flat_map(enumerate_for_type)
            .collect()
    }

    /// Checks the operands and returns `T`.
    #[inline]
    fn bind_type_variable(&self, operands: &[Shape]) -> Result<Shape, TypeError> {
        if operands.len() != self.get_arity() {
            return Err(TypeError::Arity(self.get_arity()));
        }
        let bound_shape = operands[self.type_operand_index];
        if !self.domain.allows_shape(bound_shape) {
            return Err(TypeError::Operand(self.type_operand_index, bound_shape));
        }
        match self
            .operands
            .iter()
            .zip(operands)
            .position(|(slot, &shape)| !slot.allows_shape(shape, bound_shape, operands))
        {
            Some(index) => Err(TypeError::Operand(index, operands[index])),
            None => Ok(bound_shape),
        }
    }
}

impl Domain {
    #[inline]
    fn allows_shape(self, shape: Shape) -> bool {
        let is_single_column = shape.columns == 1;
        let is_float = matches!(shape.scalar, Scalar::Float(_));
        match self {
            Domain::Bools => is_single_column && shape.scalar == Scalar::Bool,
            Domain::Ints => is_single_column && matches!(shape.scalar, Scalar::Int(_)),
            Domain::Floats => is_single_column && is_float,
            Domain::Numbers => is_single_column && shape.scalar != Scalar::Bool,
            Domain::BoolVector => {
                is_single_column && shape.rows > 1 && shape.scalar == Scalar::Bool
            }
            Domain::FloatVector => is_single_column && shape.rows > 1 && is_float,
            Domain::Matrix => !is_single_column && is_float,
            Domain::SquareMatrix => !is_single_column && is_float && shape.rows == shape.columns,
            Domain::AnyShape => true,
            Domain::Exactly(expected) => shape == expected,
        }
    }
}

impl Slot {
    /// The slot's shape, if `bound_shape` and `operands` determine it uniquely.
    #[inline]
    fn resolve_shape(self, bound_shape: Shape, operands: &[Shape]) -> Option<Shape> {
        Some(match self {
            Slot::T => bound_shape,
            Slot::Component => Shape::from_scalar(bound_shape.scalar),
            Slot::Column => Shape::new_vector(bound_shape.scalar, bound_shape.rows),
            Slot::Row => Shape::new_vector(bound_shape.scalar, bound_shape.columns),
            Slot::Transposed => Shape {
                rows: bound_shape.columns,
                columns: bound_shape.rows,
                ..bound_shape
            },
            Slot::Fixed(shape) => shape,
            Slot::BoolComponents => bound_shape.with_scalar(Scalar::Bool),
            Slot::Product if bound_shape.columns == 1 => Shape {
                columns: operands[1].rows,
                ..bound_shape
            },
            Slot::Product => Shape {
                columns: operands[1].columns,
                ..bound_shape
            },
            _ => return None,
        })
    }

    #[inline]
    fn allows_shape(self, shape: Shape, bound_shape: Shape, operands: &[Shape]) -> bool {
        let get_total_bits =
            |shape: Shape| shape.get_component_count() * shape.scalar.get_bit_width() as usize;
        match self {
            Slot::T => shape == bound_shape,
            Slot::IntComponents => {
                Domain::Ints.allows_shape(shape) && shape.rows == bound_shape.rows
            }
            Slot::FloatComponents => {
                Domain::Floats.allows_shape(shape) && shape.rows == bound_shape.rows
            }
            Slot::Condition => {
                Domain::Bools.allows_shape(shape)
                    && (shape.rows == 1
                        || (shape.rows, 1) == (bound_shape.rows, bound_shape.columns))
            }
            Slot::IntScalar => Domain::Ints.allows_shape(shape) && shape.rows == 1,
            Slot::FloatScalar => Domain::Floats.allows_shape(shape) && shape.rows == 1,
            Slot::AnyVector => {
                shape.scalar == bound_shape.scalar && shape.columns == 1 && shape.rows > 1
            }
            Slot::RightFactor => {
                shape.scalar == bound_shape.scalar
                    && shape.columns > 1
                    && shape.rows == bound_shape.columns
            }
            Slot::SameBits => {
                Domain::Numbers.allows_shape(shape)
                    && get_total_bits(shape) == get_total_bits(bound_shape)
            }
            _ => self.resolve_shape(bound_shape, operands) == Some(shape),
        }
    }
}

impl Op {
    /// The type rule, for the operations that have a builder method. Operations on composites have none.
    #[inline]
    pub const fn get_signature(self) -> Option<&'static Signature> {
        match self.get_row() {
            Some(row) => Some(&row.signature),
            None => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const F32: Scalar = Scalar::Float(32);

    fn infer_result_name(op: Op, operands: &[Shape]) -> Option<String> {
        op.get_signature()
            .unwrap()
            .infer_result_shape(operands)
            .map(|shape| shape.to_string())
    }

    #[test]
    fn infers_results() {
        let vec = |rows| Shape::new_vector(F32, rows);
        let mat = |columns, rows| Shape {
            scalar: F32,
            rows,
            columns,
        };
        assert_eq!(
            infer_result_name(Op::FOrdLessThan, &[vec(3), vec(3)]).unwrap(),
            "vec3<bool>"
        );
        assert_eq!(
            infer_result_name(Op::MatrixTimesVector, &[mat(2, 3), vec(2)]).unwrap(),
            "vec3<f32>"
        );
        assert_eq!(
            infer_result_name(Op::VectorTimesMatrix, &[vec(3), mat(2, 3)]).unwrap(),
            "vec2<f32>"
        );
        assert_eq!(
            infer_result_name(Op::MatrixTimesMatrix, &[mat(2, 3), mat(4, 2)]).unwrap(),
            "mat4x3<f32>"
        );
        assert_eq!(
            infer_result_name(Op::OuterProduct, &[vec(2), vec(4)]).unwrap(),
            "mat4x2<f32>"
        );
        assert_eq!(infer_result_name(Op::FAdd, &[vec(2), vec(3)]), None);
        assert_eq!(infer_result_name(Op::ConvertFToS, &[vec(2)]), None);
    }

    #[test]
    fn errors_identify_the_mismatched_operand_or_result() {
        let int = Shape::from_scalar(Scalar::Int(32));
        let float = Shape::from_scalar(F32);
        let check_shapes = |op: Op, result, operands: &[Shape]| {
            op.get_signature().unwrap().check_shapes(result, operands)
        };
        assert_eq!(
            check_shapes(Op::IAdd, int, &[int, float]),
            Err(TypeError::Operand(1, float))
        );
        assert_eq!(
            check_shapes(Op::IAdd, float, &[int, int]),
            Err(TypeError::Result(float))
        );
        assert_eq!(
            check_shapes(Op::IAdd, int, &[int]),
            Err(TypeError::Arity(2))
        );
        assert_eq!(
            check_shapes(Op::Bitcast, Shape::new_vector(Scalar::Int(16), 2), &[float]),
            Ok(())
        );
        assert_eq!(
            Op::Select.get_signature().unwrap().get_result_type(),
            ResultType::Operand(1)
        );
    }
}
