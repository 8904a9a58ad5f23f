//! Tests of the debugging flags and subcommands, through the binary. The example crate tests them
//! on faulty passes.

use shadewright::testing::expect;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SOURCE: &str = r#"swir 1
EntryPoint Fragment, @main, "main", @in, @out
var @in: Input u32 [Location 0, Flat]
var @out: Output u32 [Location 0]
fn @main() {
  %x = Load @in
  %a = IAdd %x, 0u
  %b = IMul %a, %x
  %c = IMul %a, %x
  %sum = BitwiseXor %b, %c
  %result = IAdd %sum, %b
  Store @out, %result
  Return
}
"#;

struct TestDirectory(PathBuf);

impl TestDirectory {
    /// Creates a directory that contains `in.swir`.
    fn new(name: &str) -> TestDirectory {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("workbench")
            .join(name);
        _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        fs::write(path.join("in.swir"), SOURCE).unwrap();
        TestDirectory(path)
    }

    /// Runs `line`, asserts exit code `status`, and returns standard output followed by standard error.
    #[track_caller]
    fn run(&self, status: i32, line: &str) -> String {
        let output = Command::new(env!("CARGO_BIN_EXE_shadewright"))
            .current_dir(&self.0)
            .args(line.split(' '))
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        text
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }
}

#[test]
fn instrumentation_flags_do_not_change_the_output() {
    let directory = TestDirectory::new("same");
    for seed in 0..4 {
        fs::write(
            directory.0.join("in.swir"),
            shadewright::random::source(seed, 16),
        )
        .unwrap();
        directory.run(0, "-O in.swir -o baseline.spv");
        let flags = "--check --verify --print-before all --diff --stats --time-passes --dot g.dot --report r.html --limit 99999";
        directory.run(0, &format!("-O in.swir -o instrumented.spv {flags}"));
        assert_eq!(
            directory.read("baseline.spv"),
            directory.read("instrumented.spv")
        );
    }
}

#[test]
fn prints_diffs_and_stats() {
    let directory = TestDirectory::new("diff");
    expect![[r#"
        // after cse, rewrite 1
        @@ -11,6 +11,5 @@ fn @main()
           %a: u32 = IAdd %x, 0u
           %b: u32 = IMul %a, %x
        -  %c: u32 = IMul %a, %x
        -  %sum: u32 = BitwiseXor %b, %c
        +  %sum: u32 = BitwiseXor %b, %b
           %result: u32 = IAdd %sum, %b
           Store @out, %result

        // after algebraic, rewrites 2 to 4
        @@ -9,9 +9,6 @@ fn @main()
         fn @main() {
           %x: u32 = Load @in
        -  %a: u32 = IAdd %x, 0u
        -  %b: u32 = IMul %a, %x
        -  %sum: u32 = BitwiseXor %b, %b
        -  %result: u32 = IAdd %sum, %b
        -  Store @out, %result
        +  %b: u32 = IMul %x, %x
        +  Store @out, %b
           Return
         }

        instructions: 10 before, 6 after
        REWRITES  PASS
               3  algebraic
               2    rule add_zero
               1    rule xor_self
               1  cse
               4  total
    "#]]
    .assert_eq(&directory.run(
        0,
        "in.swir --passes cse,merge_blocks,algebraic --diff --stats",
    ));
    assert!(
        directory
            .run(0, "in.swir --passes cse --diff --color always")
            .contains("\x1b[31m-  %c: u32 = IMul %a, %x\x1b[0m\n")
    );
    assert!(
        directory
            .run(0, "in.swir --passes cse --time-passes")
            .contains("%       1        1  cse\n")
    );
}

#[test]
fn printing_selects_passes() {
    let directory = TestDirectory::new("print");
    let get_headings = |flags: &str| {
        let text = directory.run(0, &format!("in.swir --passes cse,merge_blocks,cse {flags}"));
        text.lines()
            .filter_map(|line| line.strip_prefix("// "))
            .collect::<Vec<_>>()
            .join("; ")
    };
    assert_eq!(
        get_headings("--print-before all"),
        "before cse; before merge_blocks; before cse"
    );
    assert_eq!(
        get_headings("--print-before changed --print-after changed"),
        "before cse, rewrite 1; after cse, rewrite 1"
    );
    assert_eq!(
        get_headings("--print-after cse"),
        "after cse, rewrite 1; after cse, which changed nothing"
    );
    assert_eq!(get_headings("--print-after merge_blocks,changed"), "");
    assert!(
        directory
            .run(2, "in.swir -O --print-after merge_block")
            .contains("did you mean `merge_blocks`?")
    );
}

#[test]
fn a_limit_stops_after_that_rewrite() {
    let directory = TestDirectory::new("limit");
    let run_with_limit = |limit| {
        let message = directory.run(
            0,
            &format!("in.swir --passes cse,algebraic --limit {limit} -o out.swir"),
        );
        format!(
            "{message}  {} lines\n",
            directory
                .read("out.swir")
                .split(|&byte| byte == b'\n')
                .count()
        )
    };
    expect![[r#"
        in.swir: stopped before any rewrite
          19 lines
        in.swir: stopped after rewrite 1, by `cse`
          18 lines
        in.swir: stopped after rewrite 2, by `algebraic`, rule `add_zero`
          17 lines
        in.swir: the passes ended before the limit, after 4 rewrites
          15 lines
    "#]]
    .assert_eq(&[0, 1, 2, 9].map(run_with_limit).concat());
}

#[test]
fn output_is_valid_after_a_pass_that_changes_modes() {
    let directory = TestDirectory::new("modes");
    let source = SOURCE.replace(
        "fn @main() {",
        "var @p: Private vec2<u32>\nfn @main() {\n%component = DerefArray @p, 1u\nStore %component, 1u",
    );
    fs::write(directory.0.join("in.swir"), source).unwrap();
    for flags in [
        "private_to_local",
        "private_to_local,fixup_deref_modes --limit 1",
    ] {
        directory.run(0, &format!("in.swir -o out.spv --passes {flags}"));
        directory.run(0, "out.spv --check");
    }
}

#[test]
fn names_are_escaped_in_the_report_and_the_graph() {
    let directory = TestDirectory::new("names");
    let name = r#""</pre><script>alert(\"&amp;\\N\")</script>""#;
    let source = SOURCE
        .replace("@main", &format!("@{name}"))
        .replace("%b", &format!("%{name}"))
        .replace("{\n", &format!("{{\n^{name}:\n"));
    fs::write(directory.0.join("<i>.swir"), source).unwrap();
    directory.run(0, "<i>.swir -O --report r.html --dot g.dot");
    let [page, graph] =
        ["r.html", "g.dot"].map(|name| String::from_utf8(directory.read(name)).unwrap());
    assert!(
        page.contains("&#60;script&#62;")
            && !page.contains("<script")
            && !page.contains("<i>.swir")
    );
    assert!(
        page.contains("<dt>preserves</dt>")
            && page.contains("<del>")
            && page.contains(r#"<svg class="cfg""#)
    );
    assert!(
        graph.contains(r#"label="@\"</pre><script>alert(\\\"&amp;amp;\\\\N\\\")</script>\"";"#),
        "{graph}"
    );
}

#[test]
fn run_takes_inputs_from_flags_and_files() {
    let directory = TestDirectory::new("run");
    assert_eq!(
        directory.run(0, "run in.swir --set location0=7"),
        "location0[0] = 49\n"
    );
    fs::write(
        directory.0.join("inputs"),
        "\u{feff}// typed by hand\r\n\r\n  location0[0]  =  0x10 \r\n",
    )
    .unwrap();
    assert_eq!(
        directory.run(0, "run in.swir -O --inputs inputs"),
        "location0[0] = 256\n"
    );
    fs::write(directory.0.join("inputs"), "\nlocation0 = seven").unwrap();
    assert_eq!(
        directory.run(1, "run in.swir --inputs inputs"),
        "error: inputs: line 2: `seven` is not a number\n"
    );
    assert!(
        directory
            .run(2, "run in.swir --set place0=1")
            .contains("`place0` names no input")
    );
    assert!(
        directory
            .run(1, "run in.swir --entry other")
            .contains("there is no entry point `other`, only `main`")
    );
    assert!(
        directory
            .run(1, "run in.swir --step-limit 3")
            .contains("does not end within the step limit")
    );
}

#[test]
fn reduce_uses_a_command_as_its_predicate() {
    let directory = TestDirectory::new("reduce");
    // The command succeeds if the entry point exists.
    let program = env!("CARGO_BIN_EXE_shadewright");
    let run_reduce = |entry: &str| {
        let mut command = Command::new(program);
        command.current_dir(&directory.0).args([
            "reduce", "in.swir", "-o", "out.spv", "--", program, "run", "{}", "--entry", entry,
        ]);
        String::from_utf8(command.output().unwrap().stderr).unwrap()
    };
    assert!(run_reduce("other").contains("does not exit with status 0"));
    assert_eq!(directory.0.read_dir().unwrap().count(), 1);
    assert!(run_reduce("main").contains("reduced from 10 to 1 instructions"));
    assert_eq!(directory.0.read_dir().unwrap().count(), 2);
    assert!(
        directory
            .run(1, "reduce in.swir -o out.spv -O --verify")
            .contains("the passes do not fail on it")
    );
}

#[test]
fn fuzz_saves_its_programs_and_a_directory_is_summarized() {
    let directory = TestDirectory::new("fuzz");
    assert!(
        directory
            .run(0, "fuzz --seeds 3..6 -o saved")
            .ends_with(", 0 failed\n")
    );
    let summary = directory.run(0, "saved --passes cse --verify");
    assert!(summary.starts_with("6 verified"), "{summary}");
    assert!(
        directory
            .run(2, "saved -O --report r.html")
            .contains("the input is a directory")
    );
}
