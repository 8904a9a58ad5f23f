//! Programs that must compile, as modules, and programs that must not, each beside its messages in `tests/fail`.
//!
//! `TRYBUILD=overwrite cargo test -p shadewright-ui-tests` rewrites the messages. Read them before committing: each
//! should point at the user's own tokens, and one mistake should give one error.

mod contracts;
mod patterns;
mod rules;

#[test]
fn invalid_programs_report_the_expected_errors() {
    trybuild::TestCases::new().compile_fail("tests/fail/*/*.rs");
}
