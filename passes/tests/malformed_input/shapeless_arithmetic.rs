//! Arithmetic on types without a shape: the validator checks it, and the passes accept what it accepts.

use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::testing::Test;
use shadewright::text;

const DECLARATIONS: &str = "swir 1
    spirv 1.6
    @length: u32 = SpecConstant 8 [SpecId 0]
    @Brain = TypeFloat 16, BFloat16KHR
    @Brain2 = TypeVector @Brain, 2
    @BrainMatrix = TypeMatrix @Brain2, 2
    @Tall = TypeMatrix vec8<f32>, 2
    @Pair = TypeVectorIdEXT f32, 2u
    @Sized = TypeVectorIdEXT f32, @length
    @Tile = TypeCooperativeMatrixKHR f32, 3u, 16u, 16u, 2u
    @HalfTile = TypeCooperativeMatrixKHR f16, 3u, 16u, 16u, 2u
    @IntTile = TypeCooperativeMatrixKHR u32, 3u, 16u, 16u, 2u";

const TYPES: [&str; 20] = [
    "bool",
    "u32",
    "f16",
    "f32",
    "vec2<f32>",
    "vec2<u32>",
    "vec2<bool>",
    "mat2x2<f32>",
    "vec8<f32>",
    "vec8<u32>",
    "vec8<bool>",
    "@Brain",
    "@Brain2",
    "@BrainMatrix",
    "@Tall",
    "@Pair",
    "@Sized",
    "@Tile",
    "@HalfTile",
    "@IntTile",
];

/// An opcode, its result type and its operand types.
type Typing = (Op, &'static str, Vec<&'static str>);

/// A function that computes `outer` on parameters. With `inner`, that computes the operand at its position.
fn format_function(outer: &Typing, inner: Option<(usize, &Typing)>) -> String {
    let mut parameters = Vec::new();
    let mut body = String::new();
    let mut add_instr = |name: &str, (op, ty, operand_types): &Typing, inner_position| {
        let mut operands = Vec::new();
        for (position, operand_type) in operand_types.iter().enumerate() {
            let parameter = format!("%{name}{position}");
            parameters.push(format!("{parameter}: {operand_type}"));
            let is_inner = inner_position == Some(position);
            operands.push(if is_inner { "%inner".into() } else { parameter });
        }
        body += &format!("%{name}: {ty} = {op} {}\n", operands.join(", "));
    };
    if let Some((_, typing)) = inner {
        add_instr("inner", typing, None);
    }
    add_instr("outer", outer, inner.map(|(position, _)| position));
    let (_, result_type, _) = outer;
    let parameters = parameters.join(", ");
    format!("{DECLARATIONS}\nfn @f({parameters}) -> {result_type} {{\n{body}ReturnValue %outer\n}}")
}

fn validate_typing(typing: &Typing) -> Result<(), String> {
    let module = text::parse(&format_function(typing, None));
    module.map(drop).map_err(|error| error.message)
}

#[test]
fn accepts_consistent_types() {
    for typing in [
        (
            Op::MatrixTimesVector,
            "vec8<f32>",
            vec!["@Tall", "vec2<f32>"],
        ),
        (
            Op::MatrixTimesVector,
            "vec2<f32>",
            vec!["mat2x2<f32>", "@Pair"],
        ),
        (Op::MatrixTimesScalar, "@Tile", vec!["@Tile", "f32"]),
        (Op::MatrixTimesScalar, "@IntTile", vec!["@IntTile", "u32"]),
        (Op::VectorTimesScalar, "@Sized", vec!["@Sized", "f32"]),
        (Op::FAdd, "@Tile", vec!["@Tile", "@Tile"]),
        (Op::FConvert, "@HalfTile", vec!["@Tile"]),
        (Op::FConvert, "f32", vec!["@Brain"]),
        (Op::Bitcast, "@IntTile", vec!["@Tile"]),
        (Op::Dot, "f32", vec!["vec8<f32>", "vec8<f32>"]),
        (Op::FOrdEqual, "vec8<bool>", vec!["@Sized", "@Sized"]),
    ] {
        assert_eq!(validate_typing(&typing), Ok(()), "{typing:?}");
    }
}

#[test]
fn rejects_inconsistent_types() {
    for typing in [
        (
            Op::MatrixTimesVector,
            "vec2<f32>",
            vec!["mat2x2<f32>", "vec8<f32>"],
        ),
        (
            Op::MatrixTimesVector,
            "vec2<f32>",
            vec!["@Tall", "vec2<f32>"],
        ),
        (
            Op::MatrixTimesVector,
            "vec2<f32>",
            vec!["mat2x2<f32>", "@Tile"],
        ),
        (
            Op::MatrixTimesMatrix,
            "mat2x2<f32>",
            vec!["mat2x2<f32>", "@BrainMatrix"],
        ),
        (Op::MatrixTimesMatrix, "@Tile", vec!["@Tile", "@Tile"]),
        (Op::MatrixTimesScalar, "@Tile", vec!["@Tile", "f16"]),
        (Op::VectorTimesScalar, "@Brain2", vec!["@Brain2", "f16"]),
        (Op::IAdd, "vec8<f32>", vec!["vec8<f32>", "vec8<f32>"]),
        (Op::Dot, "u32", vec!["vec8<f32>", "vec8<f32>"]),
        (Op::FOrdEqual, "bool", vec!["vec8<f32>", "vec8<f32>"]),
        (Op::ConvertFToU, "vec2<u32>", vec!["vec8<f32>"]),
        (Op::Bitcast, "u32", vec!["vec8<f32>"]),
    ] {
        let expected = "the operand and result types are incompatible";
        let error = validate_typing(&typing).expect_err(&format!("{typing:?}"));
        assert!(error.ends_with(expected), "{typing:?}: {error}");
    }
}

/// The typings of `op` on [`TYPES`] that the validator accepts, among `attempt_count` random ones.
fn sample_typings(op: Op, attempt_count: usize, random: &mut fastrand::Rng) -> Vec<Typing> {
    let arity = op.get_signature().unwrap().get_arity();
    let mut typings = Vec::new();
    for _ in 0..attempt_count {
        // Most valid typings have at most two distinct types.
        let pool = [(); 2].map(|()| random.choice(TYPES).unwrap());
        let mut pick_type = || random.choice(pool).unwrap();
        let typing = (op, pick_type(), (0..arity).map(|_| pick_type()).collect());
        if !typings.contains(&typing) && validate_typing(&typing).is_ok() {
            typings.push(typing);
        }
    }
    typings
}

fn assert_optimizes(source: &str) {
    for pipeline in [OPTIMIZE, OPTIMIZE_SIZE] {
        Test::new(pipeline, source).unverified().output();
    }
}

#[test]
fn passes_accept_a_chain_of_products_with_long_vectors() {
    let product = (Op::MatrixTimesMatrix, "@Tall", vec!["@Tall", "mat2x2<f32>"]);
    let user = (Op::MatrixTimesVector, "vec8<f32>", vec!["@Tall", "@Pair"]);
    assert_optimizes(&format_function(&user, Some((0, &product))));
}

#[test]
fn passes_accept_random_pairs_of_valid_instructions() {
    const ATTEMPTS_PER_OP: usize = 30;
    let mut random = fastrand::Rng::with_seed(1);
    let typings: Vec<Typing> = Op::ALL
        .iter()
        .filter(|op| op.get_signature().is_some())
        .flat_map(|&op| sample_typings(op, ATTEMPTS_PER_OP, &mut random))
        .collect();
    assert!(typings.len() > 50, "{}", typings.len());
    for outer in &typings {
        let (_, _, operand_types) = outer;
        let position = random.usize(..operand_types.len());
        let producers = typings
            .iter()
            .filter(|(_, ty, _)| *ty == operand_types[position]);
        let inner = random.choice(producers.collect::<Vec<_>>());
        assert_optimizes(&format_function(
            outer,
            inner.map(|inner| (position, inner)),
        ));
    }
}
