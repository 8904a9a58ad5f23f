//! The command, through its binary, and the high-level API, which must agree with it.

mod directories;
mod files;
mod flags;
mod inputs;
mod legalize;
mod library;
mod link;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const UBER: &[u8] = include_bytes!("../../../examples/shaders/uber.spv");

/// SPIR-V 1.4, with a constant to specialize, a descriptor that nothing uses and reflection.
const SMALL: &str = r#"swir 1
spirv 1.4
Extension "SPV_GOOGLE_hlsl_functionality1"
Extension "SPV_KHR_non_semantic_info"
EntryPoint Fragment, @main, "main", @out, @unused
ExecutionMode @main, OriginUpperLeft
@printing = ExtInstImport "NonSemantic.DebugPrintf"
@format = String "seven"
@Block = struct { u32 [Offset 0] } [Block]
var @unused: Uniform @Block [DescriptorSet 0, Binding 5]
var @out: Output u32 [Location 0, UserSemantic "SV_Target"]
fn @main() {
  %printed: void = ExtInst @printing, DebugPrintf, @format
  %sum = IAdd 3u, 4u
  Store @out, %sum
  Return
}
"#;

/// A working directory for the command, which initially contains `uber.spv` and `small.swir`.
struct TestDirectory(PathBuf);

impl TestDirectory {
    fn new(name: &str) -> TestDirectory {
        let directory = TestDirectory(
            Path::new(env!("CARGO_TARGET_TMPDIR"))
                .join("command")
                .join(name),
        );
        _ = fs::remove_dir_all(&directory.0);
        directory.write("uber.spv", UBER);
        directory.write("small.swir", SMALL);
        directory
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    fn list_names(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(directory)).unwrap();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Builds the command for the arguments in `line`, in which `~` encodes a space within an
    /// argument.
    fn build_command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shadewright"));
        command
            .current_dir(&self.0)
            .args(line.split_whitespace().map(|word| word.replace('~', " ")));
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    #[track_caller]
    fn run_with_stdin(&self, status: i32, line: &str, input: &[u8]) -> Output {
        let mut child = self.build_command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output
    }

    /// Runs `line`, asserts exit code `status`, and returns standard output followed by standard
    /// error.
    #[track_caller]
    fn run(&self, status: i32, line: &str) -> String {
        let output = self.run_with_stdin(status, line, &[]);
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    /// Runs `line` with `-o -`, and returns the output module.
    #[track_caller]
    fn get_output(&self, line: &str) -> Vec<u8> {
        self.run_with_stdin(0, &format!("{line} -o -"), &[]).stdout
    }

    /// As [`Self::get_output`], but returns the module as `.swir` text.
    #[track_caller]
    fn get_output_text(&self, line: &str) -> String {
        shadewright::text::print(&shadewright::spirv::read_bytes(&self.get_output(line)).unwrap())
    }

    #[track_caller]
    fn assert_fails(&self, status: i32, line: &str, expected: &str) {
        let message = self.run(status, line);
        assert!(message.contains(expected), "{line}: {message}");
    }
}
