//! Float vector and matrix operations that are not componentwise.

use super::{Props, Row, make_row};
use crate::eval::{Eval::Aggregate, Eval::Float, Real};
use crate::signature::{Domain::*, Slot, Slot::*, make_signature};
use crate::{ConstantValue, Evaluation, Op::*};

const UNSPECULATED_FLOAT: Props = Props::FLOAT;
const SPECULATABLE_FLOAT: Props = UNSPECULATED_FLOAT.union(Props::SPECULATABLE);
const EXACT_PRODUCT: Props = SPECULATABLE_FLOAT.union(Props::CORRECTLY_ROUNDED);
const COMMUTATIVE_FLOAT: Props = SPECULATABLE_FLOAT.union(Props::COMMUTATIVE);

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    make_row(VectorTimesScalar, "vector_times_scalar", make_signature(FloatVector, &[T, Component], T), EXACT_PRODUCT, Float(|x, y, _| x * y)),
    make_row(MatrixTimesScalar, "matrix_times_scalar", make_signature(Matrix, &[T, Component], T), EXACT_PRODUCT, Float(|x, y, _| x * y)),
    make_row(VectorTimesMatrix, "vector_times_matrix", make_signature(Matrix, &[Column, T], Slot::Row), UNSPECULATED_FLOAT,
        Aggregate(|x, out| out.fill_components(|column| sum_terms(get_row_count(&x[0]), |term_index| x[0].get_real(term_index) * x[1].get_matrix_element(column, term_index))))),
    make_row(MatrixTimesVector, "matrix_times_vector", make_signature(Matrix, &[T, Slot::Row], Column), UNSPECULATED_FLOAT, Aggregate(multiply_matrices)),
    make_row(MatrixTimesMatrix, "matrix_times_matrix", make_signature(Matrix, &[T, RightFactor], Product), UNSPECULATED_FLOAT,
        Aggregate(multiply_matrices)),
    make_row(OuterProduct, "outer_product", make_signature(FloatVector, &[T, AnyVector], Product), EXACT_PRODUCT,
        Aggregate(|x, out| out.fill_components(|index| x[0].get_real(index % get_row_count(&x[0])) * x[1].get_real(index / get_row_count(&x[0]))))),
    make_row(Transpose, "transpose", make_signature(Matrix, &[T], Transposed), Props::SPECULATABLE, Aggregate(transpose_matrix)),
    make_row(Determinant, "determinant", make_signature(SquareMatrix, &[T], Component), UNSPECULATED_FLOAT,
        Aggregate(|x, out| out.fill_components(|_| compute_minor(&x[0], 0, 0)))),
    make_row(MatrixInverse, "matrix_inverse", make_signature(SquareMatrix, &[T], T), UNSPECULATED_FLOAT, Aggregate(invert_matrix)),

    make_row(Dot, "dot", make_signature(FloatVector, &[T, T], Component), COMMUTATIVE_FLOAT, Aggregate(|x, out| out.fill_components(|_| compute_dot(&x[0], &x[1])))),
    make_row(Length, "length", make_signature(Floats, &[T], Component), SPECULATABLE_FLOAT, Aggregate(|x, out| out.fill_components(|_| compute_length(&x[0])))),
    make_row(Distance, "distance", make_signature(Floats, &[T, T], Component), COMMUTATIVE_FLOAT,
        Aggregate(|x, out| out.fill_components(|_| compute_norm(get_row_count(&x[0]), |term_index| x[0].get_real(term_index) - x[1].get_real(term_index))))),
    make_row(Normalize, "normalize", make_signature(Floats, &[T], T), SPECULATABLE_FLOAT, Aggregate(normalize_vector)),
    make_row(Cross, "cross", make_signature(FloatVector, &[T, T], T), SPECULATABLE_FLOAT, Aggregate(compute_cross)),
    make_row(FaceForward, "face_forward", make_signature(Floats, &[T, T, T], T), SPECULATABLE_FLOAT,
        Aggregate(|x, out| out.fill_components(|index| if compute_dot(&x[2], &x[1]).get() < 0.0 { x[0].get_real(index) } else { -x[0].get_real(index) }))),
    make_row(Reflect, "reflect", make_signature(Floats, &[T, T], T), SPECULATABLE_FLOAT, Aggregate(reflect_vector)),
    make_row(Refract, "refract", make_signature(Floats, &[T, T, FloatScalar], T), UNSPECULATED_FLOAT, Aggregate(refract_vector)),
];

fn get_row_count(x: &ConstantValue) -> usize {
    x.get_shape().rows.into()
}

fn sum_terms(count: usize, term: impl Fn(usize) -> Real) -> Real {
    (1..count).fold(term(0), |total, index| total + term(index))
}

fn compute_dot(x: &ConstantValue, y: &ConstantValue) -> Real {
    sum_terms(get_row_count(x), |term_index| {
        x.get_real(term_index) * y.get_real(term_index)
    })
}

fn compute_norm(count: usize, get_component: impl Fn(usize) -> Real) -> Real {
    if count == 1 {
        get_component(0).map(f64::abs)
    } else {
        sum_terms(count, |term_index| {
            get_component(term_index) * get_component(term_index)
        })
        .map(libm::sqrt)
    }
}

fn compute_length(x: &ConstantValue) -> Real {
    compute_norm(get_row_count(x), |term_index| x.get_real(term_index))
}

fn normalize_vector(args: &[ConstantValue], out: &mut Evaluation) {
    let magnitude = compute_length(&args[0]);
    out.fill_components(|index| {
        (args[0].get_real(index) / magnitude).mark_undefined_if(magnitude.get() == 0.0)
    });
}

fn multiply_matrices(args: &[ConstantValue], out: &mut Evaluation) {
    let left = &args[0];
    let right = &args[1];
    out.fill_components(|index| {
        sum_terms(get_row_count(right), |term_index| {
            left.get_matrix_element(term_index, index % get_row_count(left))
                * right.get_matrix_element(index / get_row_count(left), term_index)
        })
    });
}

fn transpose_matrix(args: &[ConstantValue], out: &mut Evaluation) {
    let x = &args[0];
    let columns = get_row_count(&out.value);
    (0..x.get_shape().get_component_count()).for_each(|index| {
        out.set_component(
            index,
            Some(x.get_bits()[index % columns * get_row_count(x) + index / columns]),
        )
    });
}

/// The determinant of `x` without the columns and rows in the two bit masks. The recursion depth is
/// at most four.
fn compute_minor(x: &ConstantValue, excluded_columns: u32, excluded_rows: u32) -> Real {
    let column = excluded_columns.trailing_ones() as usize;
    let one = x.get_real(0).with_value(1.0);
    let remaining_rows = (0..get_row_count(x)).filter(|row| excluded_rows >> row & 1 == 0);
    let terms = remaining_rows.enumerate().map(|(index, row)| {
        let term = x.get_matrix_element(column, row)
            * compute_minor(x, excluded_columns | 1 << column, excluded_rows | 1 << row);
        if index % 2 == 0 { term } else { -term }
    });
    terms.reduce(|total, term| total + term).unwrap_or(one)
}

fn invert_matrix(args: &[ConstantValue], out: &mut Evaluation) {
    let x = &args[0];
    let determinant = compute_minor(&args[0], 0, 0);
    out.fill_components(|index| {
        let column = index / get_row_count(x);
        let row = index % get_row_count(x);
        let element = (compute_minor(x, 1 << row, 1 << column) / determinant)
            .mark_undefined_if(determinant.get() == 0.0);
        if (column + row).is_multiple_of(2) {
            element
        } else {
            -element
        }
    });
}

fn compute_cross(args: &[ConstantValue], out: &mut Evaluation) {
    let x = |term_index: usize| args[0].get_real(term_index % 3);
    let y = |term_index: usize| args[1].get_real(term_index % 3);
    out.fill_components(|index| {
        (x(index + 1) * y(index + 2) - y(index + 1) * x(index + 2))
            .mark_undefined_if(get_row_count(&args[0]) != 3)
    });
}

fn reflect_vector(args: &[ConstantValue], out: &mut Evaluation) {
    let incident = &args[0];
    let normal = &args[1];
    let cosine = compute_dot(normal, incident);
    out.fill_components(|index| {
        incident.get_real(index) - (cosine + cosine) * normal.get_real(index)
    });
}

fn refract_vector(args: &[ConstantValue], out: &mut Evaluation) {
    let incident = &args[0];
    let normal = &args[1];
    let cosine = compute_dot(normal, incident);
    let eta = cosine.with_value(args[2].get_real(0).get());
    let one = cosine.with_value(1.0);
    let discriminant = one - eta * eta * (one - cosine * cosine);
    let refracted = |index| {
        eta * incident.get_real(index)
            - (eta * cosine + discriminant.map(libm::sqrt)) * normal.get_real(index)
    };
    out.fill_components(|index| {
        if discriminant.get() < 0.0 {
            discriminant.with_value(0.0)
        } else {
            refracted(index)
        }
    });
}
