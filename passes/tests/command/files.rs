//! Tests of the input and output paths of a single module.

use crate::{TestDirectory, UBER};
use std::io::Write;

#[test]
fn pipes_and_in_place_rewrite_produce_identical_output() {
    let directory = TestDirectory::new("pipes");
    let expected = directory.get_output("-O uber.spv");
    assert!(
        directory.run_with_stdin(0, "-O - -o -", UBER).stdout == expected
            && directory.run_with_stdin(0, "-O -o -", UBER).stdout == expected
    );
    assert_eq!(directory.run(0, "-O uber.spv -o uber.spv"), "");
    assert!(directory.read("uber.spv") == expected);
    assert_eq!(directory.list_names(""), ["small.swir", "uber.spv"]);
}

#[test]
fn error_leaves_output_file_unchanged() {
    let directory = TestDirectory::new("unchanged");
    directory.write("partial.spv", &UBER[..400]);
    directory.assert_fails(1, "-O partial.spv -o uber.spv", "partial.spv: word ");
    directory.assert_fails(1, "-O uber.spv -o nowhere/out.spv", "nowhere/out.spv: ");
    assert!(directory.read("uber.spv") == UBER);
    assert_eq!(
        directory.list_names(""),
        ["partial.spv", "small.swir", "uber.spv"]
    );
}

#[test]
fn closed_pipe_is_not_an_error() {
    let mut child = TestDirectory::new("closed")
        .build_command("- -o -")
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(UBER).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[cfg(unix)]
#[test]
fn failed_write_leaves_no_partial_file() {
    let directory = TestDirectory::new("full");
    directory.write("in/uber.spv", UBER);
    std::os::unix::fs::symlink("uber.spv", directory.0.join("link.spv")).unwrap();
    // A write beyond the file size limit fails if `SIGXFSZ` is ignored, and otherwise kills the
    // process.
    for (trap, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        for line in [
            "uber.spv -o uber.spv",
            "uber.spv -o link.spv",
            "in -o in",
            "in -o new",
        ] {
            let script = format!("{trap} ulimit -c 0; ulimit -f 1; exec \"$0\" {line}");
            let mut shell = std::process::Command::new("sh");
            shell.current_dir(&directory.0).args([
                "-c",
                &script,
                env!("CARGO_BIN_EXE_shadewright"),
            ]);
            assert_eq!(shell.output().unwrap().status.code(), status, "{script}");
            assert!(directory.read("uber.spv") == UBER && directory.read("in/uber.spv") == UBER);
            assert!(!directory.0.join("new/uber.spv").exists());
            _ = std::fs::remove_dir(directory.0.join("new"));
        }
        assert!(
            status.is_none()
                || directory.list_names("") == ["in", "link.spv", "small.swir", "uber.spv"]
        );
    }
}

#[cfg(unix)]
#[test]
fn preserves_symlinks_permissions_and_devices() {
    use std::os::unix::fs::PermissionsExt;
    let directory = TestDirectory::new("links");
    let target = directory.0.join("real/out.spv");
    let link = directory.0.join("link.spv");
    directory.write("real/out.spv", "old");
    std::fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("real/out.spv", &link).unwrap();
    directory.run(0, "uber.spv -o link.spv");
    assert!(
        link.is_symlink() && directory.read("real/out.spv") == directory.get_output("uber.spv")
    );
    assert_eq!(
        target.metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert!(
        directory
            .run_with_stdin(0, "uber.spv -o /dev/stdout", &[])
            .stdout
            == directory.get_output("uber.spv")
    );
}
