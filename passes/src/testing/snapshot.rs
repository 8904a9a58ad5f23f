//! Snapshot tests: one run of passes on `.swir` text, with all checks enabled.

use crate::interpret::{InconclusiveReason, VerificationResult, verify};
use crate::ir::Module;
use crate::manager::{PassManager, PipelineBuilder};
use crate::pass::{Options, Pass, Pipeline, Registry};
use crate::{spirv, text};
use expect_test::{Expect, ExpectFile};

/// The passes of a test: `&my_pass`, a `pipeline![..]`, pipeline text such as `"a, b{key=1}"`, or a
/// [`PassManager`].
pub trait Passes {
    /// Converts the passes to a pass manager.
    fn into_manager(self) -> PassManager;
}

impl Passes for PassManager {
    fn into_manager(self) -> PassManager {
        self
    }
}

impl Passes for Pipeline {
    fn into_manager(self) -> PassManager {
        PassManager::new(self)
    }
}

impl<O: Options, R> Passes for &'static Pass<O, R> {
    #[track_caller]
    fn into_manager(self) -> PassManager {
        let mut builder = PipelineBuilder::default();
        builder.push_configured(self, |_| {});
        unwrap_or_panic(builder.build())
    }
}

impl Passes for &str {
    #[track_caller]
    fn into_manager(self) -> PassManager {
        unwrap_or_panic(PassManager::parse(
            self,
            &unwrap_or_panic(Registry::from_linked(&[])),
        ))
    }
}

/// A snapshot: `expect![[".."]]` in the test, or `expect_file!["name.swir"]` in a separate file.
pub trait Expected {
    /// Panics unless the snapshot is `actual`. With `UPDATE_EXPECT=1`, updates it instead.
    fn assert_is(&self, actual: &str);
}

impl Expected for Expect {
    fn assert_is(&self, actual: &str) {
        self.assert_eq(actual);
    }
}

impl Expected for ExpectFile {
    fn assert_is(&self, actual: &str) {
        self.assert_eq(actual);
    }
}

/// Asserts that the passes change `input` into the snapshot, and preserve its behaviour.
#[track_caller]
pub fn check(passes: impl Passes, input: &str, expected: impl Expected) {
    Test::new(passes, input).gives(expected);
}

/// Asserts that the passes leave `input` unchanged.
#[track_caller]
pub fn check_unchanged(passes: impl Passes, input: &str) {
    Test::new(passes, input).changes_nothing();
}

/// A configurable test. [`check`] and [`check_unchanged`] are shorthands for its default settings.
#[must_use = "a test runs in `gives`, `changes_nothing` or `output`"]
pub struct Test {
    manager: PassManager,
    input: Module,
    verifies: bool,
}

impl Test {
    /// `input` may omit the line `swir 1`. Without an entry point, each function that nothing calls
    /// is run.
    #[track_caller]
    pub fn new(passes: impl Passes, input: &str) -> Test {
        let has_version = input
            .lines()
            .any(|line| line.trim_start().starts_with("swir "));
        let source = if has_version {
            input.to_string()
        } else {
            format!("swir 1\n{input}")
        };
        match text::parse(&source) {
            Ok(module) => Test::of_module(passes, module),
            Err(error) => {
                let line = source.lines().nth(error.line - 1).unwrap_or_default();
                panic!(
                    "the input does not parse: {}\n    {}",
                    error.message,
                    line.trim()
                )
            }
        }
    }

    /// A test of a module that was read or built.
    #[track_caller]
    pub fn of_module(passes: impl Passes, input: Module) -> Test {
        Test {
            manager: passes.into_manager(),
            input,
            verifies: true,
        }
    }

    /// Protects every float operation, as `--exact-floats` does.
    pub fn exact_floats(mut self) -> Test {
        self.input.protect_all_floats();
        self
    }

    /// Does not compare behaviour: for a pass that is meant to change it, or input that the interpreter cannot run.
    pub fn unverified(self) -> Test {
        Test {
            verifies: false,
            ..self
        }
    }

    /// Asserts that the passes change the input into the snapshot, which has no version lines.
    #[track_caller]
    pub fn gives(self, expected: impl Expected) {
        let before = format_snapshot(&self.input);
        let after = format_snapshot(&self.output());
        assert!(
            before != after,
            "the passes changed nothing; `check_unchanged` asserts that\n{after}"
        );
        expected.assert_is(&after);
    }

    /// Asserts that the passes leave the input unchanged.
    #[track_caller]
    pub fn changes_nothing(self) {
        let before = format_snapshot(&self.input);
        let after = format_snapshot(&self.output());
        assert!(
            before == after,
            "the passes changed\n\n{before}\ninto\n\n{after}"
        );
    }

    /// The output, once it has passed every check.
    #[track_caller]
    pub fn output(self) -> Module {
        let mut module = self.input;
        let run_result = match self.verifies {
            true => verify(&self.manager, &mut module, true, &mut ()).map(Some),
            false => self.manager.run_checked(&mut module).map(|_| None),
        };
        match run_result {
            Err(error) => panic!("{error}\n\n{}", format_snapshot(&module)),
            Ok(Some(
                result @ (VerificationResult::NotRun(_)
                | VerificationResult::Inconclusive(InconclusiveReason::Limit { .. })),
            )) => panic!("{result}; `Test::unverified` skips the comparison"),
            Ok(_) => {}
        }
        let words = unwrap_or_panic(crate::to_spirv(&module));
        // A module without an entry point is not valid SPIR-V.
        if !module.get_header().entry_points.is_empty()
            && let Err(error) = spirv::read(&words)
        {
            panic!(
                "the output cannot be read back from SPIR-V: {error}\n\n{}",
                format_snapshot(&module)
            );
        }
        module
    }
}

#[track_caller]
fn unwrap_or_panic<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

fn format_snapshot(module: &Module) -> String {
    let text = text::print(module);
    let is_boilerplate = |line: &&str| {
        line.starts_with("swir ") || line.starts_with("spirv ") || *line == "Capability Shader\n"
    };
    text.split_inclusive('\n')
        .filter(|line| !is_boilerplate(line))
        .skip_while(|&line| line == "\n")
        .collect()
}
