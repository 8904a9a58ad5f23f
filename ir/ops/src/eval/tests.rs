use super::*;
use crate::Op::*;

fn make_ints(bits: u8, values: &[i64]) -> ConstantValue {
    let values: Vec<u64> = values.iter().map(|&value| value as u64).collect();
    ConstantValue::new(
        Shape::new_vector(Scalar::Int(bits), values.len() as u8),
        &values,
    )
    .unwrap()
}

fn make_matrix(columns: u8, values: &[f32]) -> ConstantValue {
    let bits: Vec<u64> = values.iter().map(|value| value.to_bits().into()).collect();
    ConstantValue::new(
        Shape {
            scalar: Scalar::Float(32),
            rows: values.len() as u8 / columns,
            columns,
        },
        &bits,
    )
    .unwrap()
}

fn make_floats(values: &[f32]) -> ConstantValue {
    make_matrix(1, values)
}

fn make_bools(values: &[u64]) -> ConstantValue {
    ConstantValue::new(Shape::new_vector(Scalar::Bool, values.len() as u8), values).unwrap()
}

#[track_caller]
fn assert_evaluates_to(op: Op, args: &[ConstantValue], expected: ConstantValue) {
    let result = op
        .evaluate_constants(expected.get_shape(), args)
        .expect("well typed");
    assert_eq!(
        (result.value.get_bits(), result.undefined_mask),
        (expected.get_bits(), 0),
        "{op}"
    );
}

#[test]
fn integers_wrap_and_take_their_sign_from_the_operation() {
    assert_evaluates_to(
        IAdd,
        &[make_ints(8, &[200, 1]), make_ints(8, &[100, -2])],
        make_ints(8, &[44, -1]),
    );
    assert_evaluates_to(
        SMod,
        &[make_ints(32, &[-7, 7, -6]), make_ints(32, &[3, -3, 3])],
        make_ints(32, &[2, -2, 0]),
    );
    assert_evaluates_to(
        SRem,
        &[make_ints(32, &[-7, 7]), make_ints(32, &[3, -3])],
        make_ints(32, &[-1, 1]),
    );
    assert_evaluates_to(
        UDiv,
        &[make_ints(16, &[-2]), make_ints(16, &[2])],
        make_ints(16, &[0x7fff]),
    );
    assert_evaluates_to(
        SLessThan,
        &[make_ints(16, &[-1, 1]), make_ints(16, &[0, 0])],
        make_bools(&[1, 0]),
    );
    assert_evaluates_to(
        ShiftRightArithmetic,
        &[make_ints(8, &[-128]), make_ints(32, &[7])],
        make_ints(8, &[-1]),
    );
    assert_evaluates_to(SConvert, &[make_ints(8, &[-3])], make_ints(64, &[-3]));
    assert_evaluates_to(UConvert, &[make_ints(8, &[-3])], make_ints(64, &[253]));
    assert_evaluates_to(
        SClamp,
        &[
            make_ints(32, &[-9, 9]),
            make_ints(32, &[-1, -1]),
            make_ints(32, &[1, 1]),
        ],
        make_ints(32, &[-1, 1]),
    );
}

#[test]
fn evaluates_bit_operations() {
    let make_int = |value| make_ints(32, &[value]);
    assert_evaluates_to(
        BitFieldSExtract,
        &[make_ints(32, &[0xf0, 0x70]), make_int(4), make_int(4)],
        make_ints(32, &[-1, 7]),
    );
    assert_evaluates_to(
        BitFieldUExtract,
        &[make_int(-1), make_int(0), make_int(32)],
        make_int(-1),
    );
    assert_evaluates_to(
        BitFieldSExtract,
        &[make_int(-1), make_int(32), make_int(0)],
        make_int(0),
    );
    assert_evaluates_to(
        BitFieldInsert,
        &[make_int(-1), make_int(2), make_int(8), make_int(4)],
        make_int(!0xd00),
    );
    assert_evaluates_to(BitReverse, &[make_ints(16, &[1])], make_ints(16, &[0x8000]));
    assert_evaluates_to(
        FindSMsb,
        &[make_ints(32, &[0, -1, -2, 5])],
        make_ints(32, &[-1, -1, 0, 2]),
    );
    assert_evaluates_to(FindILsb, &[make_ints(32, &[0, 8])], make_ints(32, &[-1, 3]));
    assert_evaluates_to(
        Bitcast,
        &[make_ints(16, &[1, 2, 3, 4])],
        make_ints(32, &[0x2_0001, 0x4_0003]),
    );
    assert_evaluates_to(
        Bitcast,
        &[make_ints(64, &[0x3f80_0000 << 32])],
        make_floats(&[0.0, 1.0]),
    );
}

#[test]
fn undefined_components_are_reported() {
    let get_undefined_mask = |op: Op, result: ConstantValue, args: &[ConstantValue]| {
        op.evaluate_constants(result.get_shape(), args)
            .unwrap()
            .undefined_mask
    };
    let int_vec3 = make_ints(32, &[0; 3]);
    assert_eq!(
        get_undefined_mask(
            SDiv,
            int_vec3,
            &[make_ints(32, &[1, 1, -1 << 31]), make_ints(32, &[0, 1, -1])]
        ),
        0b101
    );
    assert_eq!(
        get_undefined_mask(
            ShiftLeftLogical,
            int_vec3,
            &[int_vec3, make_ints(32, &[31, 32, -1])]
        ),
        0b110
    );
    assert_eq!(
        get_undefined_mask(
            ConvertFToU,
            int_vec3,
            &[make_floats(&[-0.5, -1.0, 4294967296.0])]
        ),
        0b110
    );
    assert_eq!(
        get_undefined_mask(
            ConvertFToS,
            int_vec3,
            &[make_floats(&[-2147483648.0, 2147483648.0, f32::NAN])]
        ),
        0b110
    );
    let bases = make_floats(&[-1.0, 0.0, 2.0]);
    assert_eq!(
        get_undefined_mask(Pow, bases, &[bases, make_floats(&[2.0, 0.0, 2.0])]),
        0b011
    );
    assert_eq!(
        get_undefined_mask(FClamp, bases, &[bases, bases, make_floats(&[1.0; 3])]),
        0b100
    );
}

#[test]
fn floats_round_at_their_own_width() {
    assert_evaluates_to(
        FAdd,
        &[make_floats(&[16777216.0]), make_floats(&[1.0])],
        make_floats(&[16777216.0]),
    );
    assert_evaluates_to(
        ConvertUToF,
        &[make_ints(64, &[(1 << 60) + (1 << 36) + 1])],
        make_floats(&[((1u64 << 60) + (1 << 37)) as f32]),
    );
    assert_evaluates_to(
        FMod,
        &[make_floats(&[-1.0, 5.5]), make_floats(&[3.0, -2.0])],
        make_floats(&[2.0, -0.5]),
    );
    assert_evaluates_to(
        FUnordEqual,
        &[make_floats(&[f32::NAN, 1.0]), make_floats(&[1.0, 2.0])],
        make_bools(&[1, 0]),
    );
    assert_evaluates_to(
        FOrdNotEqual,
        &[make_floats(&[f32::NAN, 1.0]), make_floats(&[1.0, 2.0])],
        make_bools(&[0, 1]),
    );
    assert_evaluates_to(
        QuantizeToF16,
        &[make_floats(&[1e-5, -1e6, 1.0001])],
        make_floats(&[0.0, f32::NEG_INFINITY, 1.0]),
    );
    assert_evaluates_to(
        NMin,
        &[make_floats(&[f32::NAN, 1.0]), make_floats(&[2.0, f32::NAN])],
        make_floats(&[2.0, 1.0]),
    );
    assert_evaluates_to(
        SmoothStep,
        &[
            make_floats(&[0.0]),
            make_floats(&[2.0]),
            make_floats(&[1.0]),
        ],
        make_floats(&[0.5]),
    );
    assert_evaluates_to(
        Select,
        &[
            make_bools(&[1]),
            make_floats(&[1.0, 2.0]),
            make_floats(&[3.0, 4.0]),
        ],
        make_floats(&[1.0, 2.0]),
    );
}

#[test]
fn evaluates_vector_and_matrix_operations() {
    let matrix_3x2 = make_matrix(3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let matrix_2x3 = make_matrix(2, &[1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);
    assert_evaluates_to(Transpose, &[matrix_3x2], matrix_2x3);
    assert_evaluates_to(
        MatrixTimesVector,
        &[matrix_3x2, make_floats(&[1.0, 10.0, 100.0])],
        make_floats(&[531.0, 642.0]),
    );
    assert_evaluates_to(
        VectorTimesMatrix,
        &[make_floats(&[1.0, 10.0]), matrix_3x2],
        make_floats(&[21.0, 43.0, 65.0]),
    );
    assert_evaluates_to(
        MatrixTimesMatrix,
        &[matrix_3x2, matrix_2x3],
        make_matrix(2, &[35.0, 44.0, 44.0, 56.0]),
    );
    assert_evaluates_to(
        OuterProduct,
        &[make_floats(&[1.0, 2.0]), make_floats(&[1.0, 3.0, 5.0])],
        make_matrix(3, &[1.0, 2.0, 3.0, 6.0, 5.0, 10.0]),
    );
    assert_evaluates_to(
        Determinant,
        &[make_matrix(
            3,
            &[2.0, 0.0, 1.0, 1.0, 3.0, 2.0, 1.0, 1.0, 4.0],
        )],
        make_floats(&[18.0]),
    );
    assert_evaluates_to(
        MatrixInverse,
        &[make_matrix(2, &[1.0, 3.0, 2.0, 4.0])],
        make_matrix(2, &[-2.0, 1.5, 1.0, -0.5]),
    );
    assert_evaluates_to(
        Cross,
        &[make_floats(&[1.0, 2.0, 3.0]), make_floats(&[4.0, 5.0, 6.0])],
        make_floats(&[-3.0, 6.0, -3.0]),
    );
    assert_evaluates_to(
        Distance,
        &[make_floats(&[4.0, 6.0]), make_floats(&[1.0, 2.0])],
        make_floats(&[5.0]),
    );
    assert_evaluates_to(
        Reflect,
        &[make_floats(&[1.0, -1.0]), make_floats(&[0.0, 1.0])],
        make_floats(&[1.0, 1.0]),
    );
    assert_evaluates_to(
        Refract,
        &[
            make_floats(&[1.0, 0.0]),
            make_floats(&[0.0, 1.0]),
            make_floats(&[2.0]),
        ],
        make_floats(&[0.0, 0.0]),
    );
}

#[test]
fn evaluates_packing_dot_products_and_pairs() {
    assert_evaluates_to(
        PackSnorm4x8,
        &[make_floats(&[1.0, -2.0, 0.0, 0.25])],
        make_ints(32, &[0x2000_817f]),
    );
    assert_evaluates_to(
        UnpackSnorm2x16,
        &[make_ints(32, &[0x8000_7fff])],
        make_floats(&[1.0, -1.0]),
    );
    assert_evaluates_to(
        PackHalf2x16,
        &[make_floats(&[1.0, -2.0])],
        make_ints(32, &[0xc000_3c00]),
    );
    assert_evaluates_to(
        SUDot,
        &[make_ints(32, &[0xff02]), make_ints(32, &[0xff03])],
        make_ints(32, &[6 - 255]),
    );
    assert_evaluates_to(
        UDotAccSat,
        &[
            make_ints(8, &[10, 10]),
            make_ints(8, &[10, 10]),
            make_ints(8, &[100]),
        ],
        make_ints(8, &[255]),
    );
    let evaluate_pair = |op: Op, args: &[ConstantValue]| {
        op.evaluate_constants(args[0].get_shape(), args)
            .map(|result| (result.value, result.second.unwrap()))
    };
    assert_eq!(
        evaluate_pair(SMulExtended, &[make_ints(64, &[-2]), make_ints(64, &[3])]),
        Some((make_ints(64, &[-6]), make_ints(64, &[-1])))
    );
    assert_eq!(
        evaluate_pair(IAddCarry, &[make_ints(32, &[-1]), make_ints(32, &[2])]),
        Some((make_ints(32, &[1]), make_ints(32, &[1])))
    );
    assert_eq!(
        evaluate_pair(FrexpStruct, &[make_floats(&[0.125])]),
        Some((make_floats(&[0.5]), make_ints(32, &[-2])))
    );
    assert_eq!(
        evaluate_pair(ModfStruct, &[make_floats(&[-1.5])]),
        Some((make_floats(&[-0.5]), make_floats(&[-1.0])))
    );
}

/// Also checks that no evaluator panics for any shapes and bits, and that every type rule is
/// satisfiable.
#[test]
fn commutative_and_componentwise_properties_match_the_evaluator() {
    let mut seed = 1u64;
    let mut random = move || {
        seed = seed
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        seed >> 33
    };
    let scalars = [8, 16, 32, 64]
        .map(Scalar::Int)
        .into_iter()
        .chain([16, 32, 64].map(Scalar::Float));
    let sizes = [(1, 1), (2, 1), (3, 1), (4, 1), (2, 2), (4, 4)];
    let shapes: Vec<Shape> = (scalars.chain([Scalar::Bool]))
        .flat_map(|scalar| {
            sizes.map(|(rows, columns)| Shape {
                scalar,
                rows,
                columns,
            })
        })
        .collect();
    for &op in Op::ALL.iter().filter(|op| op.can_evaluate()) {
        let signature = op.get_signature().unwrap();
        let mut evaluated_count = 0;
        for (&first, &second) in shapes
            .iter()
            .flat_map(|first| shapes.iter().map(move |second| (first, second)))
        {
            let lists = [
                [first, second, second, second],
                [first, first, second, second],
            ];
            for list in lists.iter().map(|list| &list[..signature.get_arity()]) {
                let candidates = [signature.infer_result_shape(list).unwrap_or(second), first];
                let Some(result) = candidates
                    .into_iter()
                    .find(|&result| signature.check_shapes(result, list).is_ok())
                else {
                    continue;
                };
                let mut generate_value = |shape: &Shape| {
                    let sign_bit = 1 << (shape.scalar.get_bit_width() - 1);
                    let mut random_component = |_| {
                        [0, 1, sign_bit, u64::MAX, 8, random() << 33 | random()]
                            [random() as usize % 6]
                    };
                    ConstantValue::new(
                        *shape,
                        &(0..shape.get_component_count())
                            .map(&mut random_component)
                            .collect::<Vec<_>>(),
                    )
                    .unwrap()
                };
                check_properties(op, result, list.iter().map(&mut generate_value).collect());
                evaluated_count += 1;
            }
        }
        assert!(
            evaluated_count > 0,
            "no sampled shapes satisfy the signature of {op}"
        );
    }
}

fn check_properties(op: Op, result: Shape, mut args: Vec<ConstantValue>) {
    let vector_result = op.evaluate_constants(result, &args).unwrap();
    if op.get_props().contains(crate::Props::COMPONENTWISE) {
        let last = result.get_component_count() - 1;
        let extract_last_component = |vector: &ConstantValue| {
            ConstantValue::new(
                Shape::from_scalar(vector.get_shape().scalar),
                &[vector.get_component(last).bits],
            )
            .unwrap()
        };
        let scalar_result = op.evaluate_constants(
            Shape::from_scalar(result.scalar),
            &args.iter().map(extract_last_component).collect::<Vec<_>>(),
        );
        assert_eq!(
            scalar_result.map(|scalar_result| scalar_result.value),
            Some(extract_last_component(&vector_result.value)),
            "{op}"
        );
    }
    if op.get_props().contains(crate::Props::COMMUTATIVE) {
        args.swap(0, 1);
        assert_eq!(
            op.evaluate_constants(result, &args),
            Some(vector_result),
            "{op}"
        );
    }
}
