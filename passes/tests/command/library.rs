//! The high-level API.

use crate::{TestDirectory, UBER};
use shadewright::manager::PassError;
use shadewright::passes::private_to_local;
use shadewright::pipelines::OPTIMIZE_SIZE;
use shadewright::prelude::*;
use shadewright::specialize::{SpecError, SpecValues, Specializer};
use shadewright::spirv::{self, ReadProblem, WriteError};
use shadewright::{Error, FlagError, Optimizer, Options, optimize, optimize_bytes};

#[test]
fn options_produce_the_same_bytes_as_the_command() {
    let directory = TestDirectory::new("api");
    let specialize = Some("0:true".parse().unwrap());
    let cases = [
        (Options::default(), "-O"),
        (
            Options {
                passes: OPTIMIZE_SIZE,
                strip_debug: true,
                ..Options::default()
            },
            "-Os --strip-debug",
        ),
        (
            Options {
                legalize_hlsl: true,
                exact_floats: true,
                ..Options::default()
            },
            "--legalize-hlsl -O --exact-floats",
        ),
        (
            Options {
                specialize,
                ..Options::default()
            },
            "--set-spec-const-default-value=0:true --freeze-spec-const -O",
        ),
    ];
    for (options, flags) in cases {
        assert!(
            optimize_bytes(UBER, &options).unwrap()
                == directory.get_output(&format!("uber.spv {flags}")),
            "{flags}"
        );
    }
}

#[test]
fn optimizer_is_shared_between_threads_and_accepts_unaligned_input() {
    let optimizer = Optimizer::new(&Options::default()).unwrap();
    let padded = [&[0], UBER].concat();
    std::thread::scope(|scope| {
        let other = scope.spawn(|| optimizer.optimize_bytes(&padded[1..]).unwrap());
        assert!(optimizer.optimize_bytes(UBER).unwrap() == other.join().unwrap());
    });
}

/// Panics on every module that has a function.
#[module_pass]
fn always_panic(b: &mut Editor) {
    assert!(b.collect_functions().is_empty());
}

#[test]
fn flags_produce_the_same_bytes_as_the_command() {
    let directory = TestDirectory::new("from-flags");
    for flags in [
        "-O",
        "--exact-floats -Os --strip-debug",
        "--passes inline,cse --target-env=vulkan1.3 --ssa-rewrite --compact-ids",
    ] {
        let optimizer = Optimizer::from_flags(flags.split(' ')).unwrap();
        assert!(
            optimizer.optimize_bytes(UBER).unwrap()
                == directory.get_output(&format!("uber.spv {flags}")),
            "{flags}"
        );
    }
}

#[test]
fn invalid_flags_return_distinct_error_variants() {
    let get_error = |flag| Optimizer::from_flags([flag]).err().unwrap();
    assert!(matches!(get_error("--merge-block"), FlagError::Unknown(_)));
    assert!(matches!(
        get_error("--loop-fusion"),
        FlagError::Unsupported { .. }
    ));
    assert!(matches!(
        get_error("-Oconfig=flags"),
        FlagError::CommandOnly { .. }
    ));
    assert!(matches!(
        get_error("--target-env"),
        FlagError::MissingValue { .. }
    ));
    assert!(matches!(
        get_error("--ccp=1"),
        FlagError::UnexpectedValue { .. }
    ));
    assert!(matches!(
        get_error("--max-id-bound=x"),
        FlagError::InvalidValue { .. }
    ));
    assert!(matches!(
        get_error("--passes=cs"),
        FlagError::InvalidPipeline { .. }
    ));
}

#[test]
fn a_specializer_applies_its_options_and_catches_panics() {
    let module = spirv::read_bytes(UBER).unwrap();
    let values: SpecValues = "0:true".parse().unwrap();
    let make_variant =
        |options: &Options| Specializer::new(options).unwrap().variant(&module, &values);
    let options = Options {
        exact_floats: true,
        strip_debug: true,
        specialize: Some("0:false".parse().unwrap()),
        ..Options::default()
    };
    let expected = optimize_bytes(
        UBER,
        &Options {
            specialize: Some(values.clone()),
            ..options.clone()
        },
    )
    .unwrap();
    assert!(
        spirv::write(&make_variant(&options).unwrap())
            .unwrap()
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .eq(expected)
    );
    let panicked = make_variant(&Options {
        passes: pipeline![always_panic],
        ..Options::default()
    });
    assert!(matches!(
        panicked,
        Err(SpecError::Pass(PassError::Panicked { .. }))
    ));
}

#[test]
fn read_errors_and_panics_return_distinct_error_variants() {
    let truncated = optimize(&[spirv::MAGIC, 0x1_0000], &Options::default());
    assert!(
        matches!(truncated, Err(Error::Read(error)) if error.problem == ReadProblem::Truncated)
    );
    let panicked = optimize_bytes(
        UBER,
        &Options {
            passes: pipeline![always_panic],
            ..Options::default()
        },
    );
    assert!(matches!(
        panicked,
        Err(Error::Pass(PassError::Panicked {
            pass: Some("always_panic"),
            ..
        }))
    ));
}

#[test]
fn stale_modes_are_rejected_by_the_writer_and_fixed_by_the_api() {
    let source = r#"swir 1
        EntryPoint GLCompute, @main, "main"
        var @list: Private array<u32, 2>
        fn @main() {
          %first = DerefArray @list, 0u
          Store %first, 1u
          Return
        }"#;
    let mut module = shadewright::text::parse(source).unwrap();
    let words = spirv::write(&module).unwrap();
    let passes = pipeline![private_to_local];
    passes.run(&mut module).unwrap();
    assert_eq!(spirv::write(&module), Err(WriteError::StaleModes));
    let fixed = spirv::read(
        &optimize(
            &words,
            &Options {
                passes,
                ..Options::default()
            },
        )
        .unwrap(),
    )
    .unwrap();
    assert!(!shadewright::text::print(&fixed).contains("Private"));
}
