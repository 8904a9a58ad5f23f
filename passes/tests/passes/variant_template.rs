//! Load-time variants: valid, and equivalent to the module with frozen constants.

use shadewright::interpret::{VerificationResult, compare};
use shadewright::pass::Pipeline;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::specialize::{SpecError, SpecValue, SpecValues, Specializer, VariantTemplate};
use shadewright::testing::expect;
use shadewright::{Options, random, spirv, text};
use std::io::Write;
use std::process::{Command, Stdio};

const NO_PASSES: Pipeline = pipeline![];
/// The `SpecId`s of random programs' added constants start here, above those that the programs have.
const FIRST_ADDED_ID: u32 = 100;
const ADDED_CONSTANT_COUNT: u32 = 4;

fn create_specializer(passes: Pipeline) -> Specializer {
    Specializer::new(&Options {
        passes,
        ..Options::default()
    })
    .unwrap()
}

fn prepare_template(source: &str) -> VariantTemplate {
    create_specializer(NO_PASSES)
        .prepare_template(&text::parse(source).unwrap())
        .unwrap()
}

fn print_variant(source: &str, values: &str) -> String {
    let words = prepare_template(source)
        .write_variant(&values.parse().unwrap())
        .unwrap();
    spirv::validate_binary(&words).unwrap();
    let printed = text::print(&spirv::read(&words).unwrap());
    printed[printed.find("fn ").unwrap()..].to_string()
}

const FEATURES: &str = r#"swir 1
    EntryPoint Fragment, @main, "main"
    @lit: bool = SpecConstant false [SpecId 0]
    @scale: f32 = SpecConstant 0.0 [SpecId 1]
    var @i: Input f32 [Location 0]
    var @o: Output f32 [Location 0]
    fn @light(%x: f32) -> f32 {
      %product = FMul %x, 1234.5
      ReturnValue %product
    }
    fn @main() {
    ^entry:
      %x = Load @i
      BranchConditional @lit, ^lit, ^test merge ^test
    ^lit:
      %light: f32 = FunctionCall @light, %x
      %is_bright = FOrdGreaterThan %light, 1.0
      Branch ^test
    ^test:
      %needs_scale: bool = Phi false, ^entry, %is_bright, ^lit
      %has_scale = FOrdGreaterThan @scale, 0.0
      %condition = LogicalOr %needs_scale, %has_scale
      BranchConditional %condition, ^scaled, ^end merge ^end
    ^scaled:
      Store @o, @scale
      Branch ^end
    ^end:
      Return
    }"#;

#[test]
fn a_variant_lacks_disabled_blocks_and_their_functions() {
    expect![[r#"
        fn @main() {
        ^entry:
          %x: f32 = Load @i
          Branch ^test
        ^test:
          %needs_scale: bool = Phi @lit ^entry
          %has_scale: bool = FOrdGreaterThan @scale, @scale
          %condition: bool = LogicalOr %needs_scale, %has_scale
          Branch ^end
        ^end:
          Return
        }
    "#]]
    .assert_eq(&print_variant(FEATURES, ""));
}

#[test]
fn a_variant_keeps_branches_on_run_time_values() {
    expect![[r#"
        fn @light(%x: f32) -> f32 {
          %product: f32 = FMul %x, 1234.5
          ReturnValue %product
        }

        fn @main() {
        ^entry:
          %x: f32 = Load @i
          BranchConditional @lit, ^lit, ^test merge ^test
        ^lit:
          %light: f32 = FunctionCall @light, %x
          %is_bright: bool = FOrdGreaterThan %light, 1.0
          Branch ^test
        ^test:
          %needs_scale: bool = Phi false ^entry, %is_bright ^lit
          %has_scale: bool = FOrdGreaterThan @scale, 0.0
          %condition: bool = LogicalOr %needs_scale, %has_scale
          BranchConditional %condition, ^scaled, ^end merge ^end
        ^scaled:
          Store @o, @scale
          Branch ^end
        ^end:
          Return
        }
    "#]]
    .assert_eq(&print_variant(FEATURES, "0:true 1:-2"));
}

#[test]
fn a_variant_lacks_the_constants_of_disabled_code() {
    let template = prepare_template(FEATURES);
    let has_constant = |values: &str| {
        let words = template.write_variant(&values.parse().unwrap()).unwrap();
        words.contains(&1234.5f32.to_bits())
    };
    assert!(has_constant("0:true"));
    assert!(!has_constant("0:false"));
}

#[test]
fn a_library_keeps_its_exports_and_the_imports_that_they_call() {
    let source = r#"swir 1
        Capability Linkage
        @enabled: bool = SpecConstant true [SpecId 0]
        fn @imported() [LinkageAttributes "imported" Import]
        fn @exported() [LinkageAttributes "exported" Export] {
          FunctionCall @imported
          Return
        }"#;
    let printed = print_variant(source, "");
    assert!(
        printed.contains("fn @imported") && printed.contains("fn @exported"),
        "{printed}"
    );
}

#[test]
fn a_value_must_fit_its_constant() {
    let result = prepare_template(FEATURES).write_variant(&"0:1.5".parse().unwrap());
    assert!(matches!(result, Err(SpecError::Unfit { id: 0, .. })));
}

/// A random program in which specialization constants decide about a third of the branches.
fn generate_module(seed: u64) -> Module {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut source = String::new();
    let mut has_declarations = false;
    for line in random::source(seed, 12).lines() {
        if line.starts_with("fn ") && !std::mem::replace(&mut has_declarations, true) {
            for id in FIRST_ADDED_ID..FIRST_ADDED_ID + ADDED_CONSTANT_COUNT {
                source += &format!("@flag{id}: bool = SpecConstant false [SpecId {id}]\n");
            }
            source += "@signed: i32 = SpecConstant 0 [SpecId 98]\n";
            source += "@unsigned: u32 = SpecConstant 0 [SpecId 99]\n";
        }
        let flag = FIRST_ADDED_ID + rng.u32(..ADDED_CONSTANT_COUNT);
        let is_replaced = rng.u8(..3) == 0;
        source += &match line.split_once(',') {
            _ if !is_replaced => format!("{line}\n"),
            Some((head, targets)) if head.trim().starts_with("BranchConditional") => {
                format!("BranchConditional @flag{flag},{targets}\n")
            }
            Some((head, targets)) if head.trim().starts_with("Switch") => {
                let selector = if targets.contains("u ^") {
                    "@unsigned"
                } else {
                    "@signed"
                };
                format!("Switch {selector},{targets}\n")
            }
            _ => format!("{line}\n"),
        };
    }
    text::parse(&source).unwrap_or_else(|error| panic!("seed {seed}: {error}"))
}

/// Gives every `SpecId` that test modules use a value below `limit`.
fn generate_values(seed: u64, limit: u64) -> SpecValues {
    let mut rng = fastrand::Rng::with_seed(!seed);
    (0..FIRST_ADDED_ID + ADDED_CONSTANT_COUNT).fold(SpecValues::default(), |values, id| {
        values.with(id, SpecValue::Bits(rng.u64(..limit)))
    })
}

fn write_random_variant(module: &Module, seed: u64) -> Vec<u32> {
    let passes = [NO_PASSES, OPTIMIZE, OPTIMIZE_SIZE][seed as usize % 3];
    let template = create_specializer(passes).prepare_template(module).unwrap();
    template.write_variant(&generate_values(seed, 2)).unwrap()
}

#[test]
fn random_variants_behave_like_the_frozen_module() {
    const SEED_COUNT: u64 = 90;
    let mut verified_count = 0;
    for seed in 0..SEED_COUNT {
        let mut module = generate_module(seed);
        module.protect_all_floats();
        let words = write_random_variant(&module, seed);
        spirv::validate_binary(&words).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let expected = create_specializer(NO_PASSES)
            .variant(&module, &generate_values(seed, 2))
            .unwrap();
        let result = compare(&expected, &spirv::read(&words).unwrap())
            .unwrap_or_else(|mismatch| panic!("seed {seed}: {mismatch}"));
        verified_count += u64::from(matches!(result, VerificationResult::Verified { .. }));
    }
    // A constant condition can make a loop endless.
    assert!(
        verified_count > SEED_COUNT / 3,
        "only {verified_count} variants were verified"
    );
}

fn run_spirv_val(words: &[u32]) -> Result<(), String> {
    let mut validator = Command::new("spirv-val")
        .args(["--scalar-block-layout", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("spirv-val is in PATH");
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    validator.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = validator.wait_with_output().unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

#[test]
#[ignore = "needs spirv-val"]
fn spirv_val_accepts_random_variants() {
    let seed_count = std::env::var("COUNT").map_or(200, |count| count.parse().unwrap());
    for seed in 0..seed_count {
        run_spirv_val(&write_random_variant(&generate_module(seed), seed))
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
#[ignore = "needs spirv-val, and real modules in the directory CORPUS"]
fn spirv_val_accepts_variants_of_real_modules() {
    let specializer = Specializer::default();
    let mut variant_count = 0;
    for entry in walkdir::WalkDir::new(std::env::var("CORPUS").unwrap()).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "spv") {
            continue;
        }
        let module = spirv::read_bytes(&std::fs::read(&path).unwrap()).unwrap();
        if module
            .iter_decls()
            .all(|decl| module.get_op(decl) != Op::SpecConstant)
        {
            continue;
        }
        let template = specializer.prepare_template(&module).unwrap();
        for values in [SpecValues::default(), generate_values(variant_count, 3)] {
            // Random values can make a module invalid, such as by an array of no elements.
            let Ok(expected) = create_specializer(NO_PASSES).variant(&module, &values) else {
                continue;
            };
            variant_count += 1;
            if let Err(error) = run_spirv_val(&template.write_variant(&values).unwrap()) {
                let is_also_invalid = run_spirv_val(&spirv::write(&expected).unwrap()).is_err();
                assert!(is_also_invalid, "{}: {error}", path.display());
            }
        }
    }
    assert!(variant_count > 0, "no module has specialization constants");
}
