//! Tests of the command with a directory as its input.

use crate::{TestDirectory, UBER};

#[test]
fn invalid_file_does_not_affect_other_files_in_new_or_existing_output_directory() {
    let directory = TestDirectory::new("directories");
    directory.write("in/a.spv", UBER);
    directory.write("in/deep/er/b.spv", UBER);
    directory.write("in/deep/bad.spv", &UBER[..100]);
    directory.write("in/notes.txt", "not a shader");
    let expected = directory.get_output("-O uber.spv");
    for line in ["-O in -o created/out/ -j1", "-O in -o created/out -j3"] {
        let message = directory.run(1, line);
        let (error, summary) = message.trim_end().split_once('\n').unwrap();
        assert!(
            error.starts_with("error: in") && error.contains("bad.spv: word "),
            "{message}"
        );
        assert!(
            summary.starts_with("2 modules in ") && summary.ends_with("%), 1 failed"),
            "{message}"
        );
        assert!(
            summary.contains(&format!(
                "{} to {} bytes",
                2 * UBER.len(),
                2 * expected.len()
            )),
            "{message}"
        );
        assert!(
            directory.read("created/out/a.spv") == expected
                && directory.read("created/out/deep/er/b.spv") == expected
        );
        assert_eq!(
            [
                directory.list_names("created"),
                directory.list_names("created/out/deep")
            ],
            [["out"], ["er"]]
        );
    }
}

#[test]
fn skips_nested_output_and_temporary_directories() {
    let directory = TestDirectory::new("inside");
    directory.write(".shadewright-1-0.tmp/half.spv", &UBER[..100]);
    for _ in 0..2 {
        assert_eq!(directory.run(0, ". -o out --quiet"), "");
        assert_eq!(directory.list_names("out"), ["uber.spv"]);
    }
}

#[test]
fn reports_empty_input_directory_and_invalid_output_path() {
    let directory = TestDirectory::new("nothing");
    directory.write("empty/notes.txt", "");
    directory.assert_fails(1, "empty -o out", "there is no .spv file");
    directory.assert_fails(2, ". -o -", "standard output");
    directory.assert_fails(1, ". -o small.swir", "small.swir: ");
    assert_eq!(
        directory.list_names(""),
        ["empty", "small.swir", "uber.spv"]
    );
}
