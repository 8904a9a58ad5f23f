//! Arithmetic on types without a [`Shape`]: long vectors, cooperative matrices and vectors, and
//! scalars of other widths or encodings.
//!
//! Each such type gets a nominal shape, so that the operation's [`Signature`] applies. Passes do not
//! compute with these types, but a valid instruction can mix them with types that have a shape.

use super::TypeChecker;
use crate::ir::{Globals, Type, TypeKind};
use crate::validate::declarations::has_values;
use crate::validate::error::{ValidationResult, ensure};
use shadewright_ops::{Op, Props, ResultType, Scalar, Shape, Signature};
use smallvec::SmallVec;
use std::ops::RangeInclusive;

/// The lengths that a nominal vector shape can have.
const NOMINAL_LENGTHS: RangeInclusive<u8> = 2..=u8::MAX;

impl TypeChecker<'_> {
    #[cold]
    pub(super) fn check_shapeless_arithmetic(&self, signature: &Signature) -> ValidationResult {
        if self.op == Op::Select {
            return self.check_shapeless_select();
        }
        let mut types: SmallVec<Type, 6> = (0..signature.get_arity())
            .map(|position| self.get_operand_type(position))
            .collect::<ValidationResult<_>>()?;
        if signature.returns_pair() {
            let (first, second) = self.get_result_member_types()?;
            types.extend([first, second]);
        } else {
            types.push(self.ty);
        }
        for (position, &ty) in types.iter().enumerate() {
            let is_numeric = get_nominal_shape(self.globals, ty, Some(2)).is_some()
                || self.op == Op::Bitcast && self.globals.get_storage_class(ty).is_some();
            ensure!(
                is_numeric || position >= signature.get_arity(),
                "operand {position} must be numeric"
            );
            ensure!(is_numeric, "the result must be numeric");
        }
        ensure!(
            self.satisfies_signature(signature, &types),
            "the operand and result types are incompatible"
        );
        Ok(())
    }

    fn check_shapeless_select(&self) -> ValidationResult {
        let condition = self.get_operand_type(0)?;
        let condition_scalar = match self.globals.get_element_type(condition, 0) {
            Some(component) if !self.globals.is_aggregate(self.ty) => component,
            _ => condition,
        };
        ensure!(
            condition_scalar == Type::BOOL && has_values(self.globals, self.ty),
            "the condition must be boolean"
        );
        let get_length = |ty| Some(get_nominal_shape(self.globals, ty, None)?.rows);
        let lengths = get_length(condition).zip(get_length(self.ty));
        ensure!(
            condition == Type::BOOL
                || lengths.is_none_or(|(condition_length, length)| condition_length == length),
            "the condition must have as many components as the result"
        );
        self.expect_operand_type(1, self.ty)
            .and(self.expect_operand_type(2, self.ty))
    }

    /// `types` has those of the operands, and then that of the result or of its two members.
    fn satisfies_signature(&self, signature: &Signature, types: &[Type]) -> bool {
        let globals = self.globals;
        if types.iter().any(|&ty| is_cooperative_matrix(globals, ty)) {
            if self.op == Op::MatrixTimesScalar {
                return types[0] == self.ty
                    && Some(types[1]) == globals.get_element_type(self.ty, 0);
            }
            let is_componentwise =
                self.op == Op::Bitcast || self.op.get_props().contains(Props::COMPONENTWISE);
            if !is_componentwise || !is_cooperative_matrix(globals, self.ty) {
                return false;
            }
        }
        let matches_with_length = |unknown_length: Option<u8>| {
            let shapes: SmallVec<Shape, 6> = types
                .iter()
                .map(|&ty| get_nominal_shape(globals, ty, unknown_length))
                .collect::<Option<_>>()?;
            let (operands, results) = shapes.split_at(signature.get_arity());
            let is_second_valid = |&second| signature.check_second_member(second, operands).is_ok();
            Some(
                signature.check_shapes(results[0], operands).is_ok()
                    && results.get(1).is_none_or(is_second_valid),
            )
        };
        // The size of a pointer or of a vector of unknown length cannot be compared with another.
        let matches_nominal_shapes = matches_with_length(None).unwrap_or_else(|| {
            self.op == Op::Bitcast
                || NOMINAL_LENGTHS
                    .into_iter()
                    .any(|length| matches_with_length(Some(length)) == Some(true))
        });
        matches_nominal_shapes
            && signature
                .are_equal_for_same_type_slots(types.iter().map(|&ty| globals.get_shape(ty)))
            && self.has_consistent_float_encoding(signature, types)
    }

    /// Nominal shapes do not distinguish the encodings of one width. Only a conversion may mix them.
    fn has_consistent_float_encoding(&self, signature: &Signature, types: &[Type]) -> bool {
        let mut floats = types
            .iter()
            .map(|&ty| get_component_type(self.globals, ty))
            .filter(|&ty| self.globals.get_op(ty) == Op::TypeFloat);
        let first = floats.next();
        signature.get_result_type() == ResultType::Explicit
            || self.op == Op::Refract
            || floats.all(|ty| Some(ty) == first)
    }
}

fn is_cooperative_matrix(globals: &Globals, ty: Type) -> bool {
    matches!(
        globals.get_op(ty),
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV
    )
}

fn get_component_type(globals: &Globals, ty: Type) -> Type {
    globals.get_scalar_type(globals.get_element_type(ty, 0).unwrap_or(ty))
}

/// The shape of a numeric type, in which a cooperative matrix is a vector. A length that depends on
/// specialization or on the device, or that is outside [`NOMINAL_LENGTHS`], is `unknown_length`.
fn get_nominal_shape(globals: &Globals, ty: Type, unknown_length: Option<u8>) -> Option<Shape> {
    let component = get_component_type(globals, ty);
    let get_width = || u8::try_from(globals.get_operands(component).first()?.as_literal()?).ok();
    let scalar = match globals.get_op(component) {
        Op::TypeBool => Scalar::Bool,
        Op::TypeInt => Scalar::Int(get_width()?),
        Op::TypeFloat => Scalar::Float(get_width()?),
        _ => return None,
    };
    let get_length = |vector: Type| {
        let length = match globals.get_op(vector) {
            Op::TypeVectorIdEXT => globals
                .get_operands(vector)
                .get(1)
                .and_then(|length| globals.get_bits(length.as_constant()?)),
            _ => globals.get_element_count(vector).map(u64::from),
        };
        length
            .and_then(|length| u8::try_from(length).ok())
            .filter(|length| NOMINAL_LENGTHS.contains(length))
            .or(unknown_length)
    };
    match globals.get_type_kind(ty) {
        _ if ty == component => Some(Shape::from_scalar(scalar)),
        TypeKind::Matrix { column, count } => Some(Shape {
            scalar,
            rows: get_length(column)?,
            columns: u8::try_from(count).ok()?,
        }),
        TypeKind::Vector { .. } | TypeKind::Opaque(Op::TypeVectorIdEXT) => {
            Some(Shape::new_vector(scalar, get_length(ty)?))
        }
        _ if is_cooperative_matrix(globals, ty) => Some(Shape::new_vector(scalar, unknown_length?)),
        _ => None,
    }
}
