use crate::prelude::*;

rules! {
    /// Operations on whole vectors and matrices.
    pub set GEOMETRY;

    #[inexact] scale_by_one: F(x, 1) => x for F in [VectorTimesScalar, MatrixTimesScalar];
    #[inexact] scale_by_zero: VectorTimesScalar(_, 0) => 0;
    #[inexact] scale_zeros: VectorTimesScalar(zeros @ 0, _) => zeros;
    #[inexact] scale_by_minus_one: VectorTimesScalar(x, -1) => FNegate(x);
    scale_negated_vector: VectorTimesScalar(FNegate(x), Const(a)) => VectorTimesScalar(x, FNegate(a));
    #[inexact] negate_scaled_vector: FNegate(VectorTimesScalar(x, Const(a))) => VectorTimesScalar(x, FNegate(a));
    #[inexact] scale_vector_twice: VectorTimesScalar(VectorTimesScalar(x, Const(a)), Const(b))
        => VectorTimesScalar(x, FMul(a, b));
    #[inexact] scale_componentwise_product: VectorTimesScalar(FMul(x, Const(a)), Const(b)) => FMul(x, VectorTimesScalar(a, b));
    #[inexact] componentwise_product_of_scaled: FMul(VectorTimesScalar(x, Const(a)), Const(b)) => FMul(x, VectorTimesScalar(b, a));
    scale_by_negation: VectorTimesScalar(Const(a), FNegate(x)) => VectorTimesScalar(FNegate(a), x);
    #[inexact] scale_scaled_constant: VectorTimesScalar(VectorTimesScalar(Const(a), x), Const(b))
        => VectorTimesScalar(VectorTimesScalar(a, b), x);
    #[inexact] common_vector: F(VectorTimesScalar(x, s), VectorTimesScalar(x, t)) => VectorTimesScalar(x, F(s, t))
        for F in [FAdd, FSub];

    #[inexact] scale_matrix_product: MatrixTimesVector(MatrixTimesScalar(m, s), x)
        => VectorTimesScalar(MatrixTimesVector(m, x), s);
    #[inexact] dot_with_zero: Dot(_, 0) => 0;
    #[inexact] expanded_length: Sqrt(Dot(x, x)) => Length(x);
    #[inexact] expanded_distance: Length(FSub(x, y)) => Distance(x, y);
    #[inexact] distance_from_origin: Distance(x, 0) => Length(x);
    #[inexact] squared_length: FMul(length @ Length(x), length) => Dot(x, x);
    length_of_negation: Length(F(x)) => Length(x) for F in [FNegate, FAbs];
    #[inexact] expanded_normalize: VectorTimesScalar(x, InverseSqrt(Dot(x, x))) => Normalize(x);
    #[inexact] scale_by_inverse_length: VectorTimesScalar(x, FDiv(1, Length(x))) => Normalize(x);

    transpose_twice: Transpose(Transpose(x)) => x;
    #[inexact] transposed_times_vector: MatrixTimesVector(Transpose(m), x) => VectorTimesMatrix(x, m);
    #[inexact] vector_times_transposed: VectorTimesMatrix(x, Transpose(m)) => MatrixTimesVector(m, x);
    #[inexact] product_of_transposes: MatrixTimesMatrix(Transpose(m), Transpose(n))
        => Transpose(MatrixTimesMatrix(n, m));
}
