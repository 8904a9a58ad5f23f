//! spirv-opt's flags, as `docs/from-spirv-opt.md` describes them.

use crate::TestDirectory;

/// Parses the table under `heading`, and returns each flag of its first column with the text of its
/// second column.
fn parse_table_rows(heading: &str) -> Vec<(&'static str, &'static str)> {
    let page = include_str!("../../../docs/from-spirv-opt.md");
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with(heading))
        .unwrap();
    let columns = section.lines().filter_map(|line| {
        line.strip_prefix("| `")?
            .strip_suffix(" |")?
            .split_once("` | ")
    });
    let rows: Vec<_> = columns
        .flat_map(|(flags, rest)| flags.split("`, `").map(move |flag| (flag, rest)))
        .collect();
    assert!(!rows.is_empty());
    rows
}

#[test]
fn single_pass_flags_run_the_documented_passes() {
    let directory = TestDirectory::new("single");
    // Passes match different instructions in SSA form, so both forms are tested.
    directory.write(
        "ssa.spv",
        directory.get_output("uber.spv --passes inline,vars_to_ssa,freeze_spec_constants"),
    );
    for (flag, passes) in parse_table_rows("Single passes") {
        for input in ["uber.spv", "ssa.spv"] {
            let expected = directory.get_output(&format!(
                "{input} --passes {}",
                passes.replace(['`', ' '], "")
            ));
            assert!(
                directory.get_output(&format!("{flag} {input}")) == expected,
                "{flag}"
            );
        }
    }
}

#[test]
fn no_op_flags_do_not_change_the_output() {
    let directory = TestDirectory::new("no-op");
    let no_op_flags: Vec<&str> = parse_table_rows("No effect")
        .into_iter()
        .map(|row| row.0)
        .collect();
    assert!(
        directory.get_output(&format!("uber.spv {}", no_op_flags.join(" ")))
            == directory.get_output("uber.spv")
    );
}

#[test]
fn unsupported_flags_and_invalid_values_report_the_reason() {
    let directory = TestDirectory::new("unsupported");
    for (flag, reason) in parse_table_rows("Not supported") {
        directory.assert_fails(
            2,
            &format!("uber.spv {flag} -o out.spv"),
            &format!("{flag} is not supported: {reason}"),
        );
    }
    for (flag, message) in [
        ("--reduce-load-size=0.5", "0.5"),
        ("--scalar-replacement=many", "invalid number `many`"),
        ("--loop-unroll-partial=0", "invalid number `0`"),
        (
            "--switch-descriptorset=1",
            "expected two numbers such as `0:1`, found `1`",
        ),
        ("--convert-to-sampled-image=0:x", "found `0:x`"),
    ] {
        directory.assert_fails(2, &format!("uber.spv {flag} -o out.spv"), message);
    }
    directory.assert_fails(2, "uber.spv --merge-block -o out.spv", "--merge-blocks");
    directory.assert_fails(2, "uber.spv -o out.spv --target-env", "a value is required");
    directory.assert_fails(
        2,
        "uber.spv -o out.spv --target-env=opencl2.0",
        "not a shader target environment",
    );
    directory.assert_fails(2, "uber.spv -O", "--output");
    assert_eq!(directory.list_names(""), ["small.swir", "uber.spv"]);
}

#[test]
fn flags_are_accepted_in_any_position_and_passes_run_in_order() {
    let directory = TestDirectory::new("order");
    let optimized = directory.get_output("-O uber.spv");
    for line in [
        "uber.spv --O",
        "-j 2 uber.spv -O -q",
        "--validate-after-all -O uber.spv --validate-after-all",
    ] {
        assert!(directory.get_output(line) == optimized, "{line}");
    }
    let set = "--set-spec-const-default-value 0:true";
    let freeze = "--freeze-spec-const -Os";
    assert!(
        directory.get_output(&format!("uber.spv {set} {freeze}"))
            != directory.get_output(&format!("uber.spv {freeze} {set}"))
    );
    directory.write("-O", crate::UBER);
    assert!(directory.run_with_stdin(0, "-O -o - -- -O", &[]).stdout == optimized);
}

#[test]
fn options_apply_regardless_of_position() {
    let directory = TestDirectory::new("options");
    assert!(
        !directory
            .get_output_text("small.swir -O")
            .contains("Binding 5")
    );
    for line in [
        "-O --preserve-bindings",
        "--preserve-interface -Os",
        "--legalize-hlsl --preserve-bindings",
    ] {
        assert!(
            directory
                .get_output_text(&format!("small.swir {line}"))
                .contains("Binding 5"),
            "{line}"
        );
    }
    directory.get_output("small.swir --target-env=vulkan1.2");
    directory.assert_fails(
        1,
        "small.swir --target-env vulkan1.1 -o -",
        "SPIR-V 1.4, but vulkan1.1 supports at most 1.3",
    );
    directory.assert_fails(
        1,
        "small.swir --max-id-bound=5 -o -",
        "above the limit of 5",
    );
}

#[test]
fn strips_non_semantic_instructions() {
    let directory = TestDirectory::new("strip");
    let unstripped = directory.get_output_text("small.swir -O");
    let stripped = directory.get_output_text("small.swir --strip-reflect --check");
    for word in [
        "SV_Target",
        "SPV_GOOGLE",
        "NonSemantic",
        "non_semantic",
        "DebugPrintf",
    ] {
        assert!(
            unstripped.contains(word) && !stripped.contains(word),
            "{word}"
        );
    }
    assert!(stripped.contains("@unused"));
}

#[test]
fn config_files_accept_any_line_ending_tabs_and_byte_order_mark() {
    let directory = TestDirectory::new("config");
    let expected = directory
        .get_output("uber.spv --set-spec-const-default-value 0:true~99:1 --freeze-spec-const -Os");
    let config = "# it's for shipping\n--set-spec-const-default-value \"0:true 99:1\"\n\n--freeze-spec-const # all\n-Os\n";
    let variants = [
        config.replace('\n', "\r\n"),
        config.replace('\n', "\r"),
        config.replace(' ', "\t").trim().into(),
    ];
    for text in variants
        .into_iter()
        .chain([config.into(), format!("\u{feff}{config}")])
    {
        directory.write("flags", &text);
        assert!(
            directory.get_output("-Oconfig=flags uber.spv") == expected,
            "{text:?}"
        );
    }
    let invalid_configs: [(&[u8], _); 4] = [
        (b"-O\n--passes 'cse", "flags: line 2: a quote is not closed"),
        (b"-Oconfig=flags", "cannot name another file"),
        (b"\xff\xfe-\0O\0", "UTF-16"),
        (
            b"--loop-fusion",
            "flags: spirv-opt's --loop-fusion is not supported",
        ),
    ];
    for (text, message) in invalid_configs {
        directory.write("flags", text);
        directory.assert_fails(2, "-Oconfig=flags uber.spv -o -", message);
    }
}

#[test]
fn backslashes_in_a_config_file_are_literal() {
    let directory = TestDirectory::new("backslash");
    for path in [
        r"C:\shaders\new.spv",
        r"'C:\my shaders\\a.spv'",
        r#""\\server\my shaders\a.spv""#,
    ] {
        directory.write("flags", format!("-O {path}"));
        directory.assert_fails(
            1,
            "-Oconfig=flags -o -",
            &format!("error: {}: ", path.trim_matches(['\'', '"'])),
        );
    }
}

#[test]
fn a_repeated_flag_runs_again() {
    let directory = TestDirectory::new("repeated");
    let flags =
        "--ssa-rewrite --inline-entry-points-exhaustive --ssa-rewrite --scalar-replacement=0";
    let passes = "--passes vars_to_ssa,inline,fixup_deref_modes,vars_to_ssa,split_vars";
    assert!(
        directory.get_output(&format!("uber.spv {flags}"))
            == directory.get_output(&format!("uber.spv {passes}"))
    );
}

#[test]
fn lists_passes_as_json() {
    let listing = TestDirectory::new("json").run(0, "--list-passes=json");
    let passes: serde_json::Value = serde_json::from_str(&listing).unwrap();
    let find_pass = |name: &str| {
        passes
            .as_array()
            .unwrap()
            .iter()
            .find(|pass| pass["name"] == name)
            .unwrap()
    };
    assert!(
        find_pass("cse")["requires"]
            .as_array()
            .unwrap()
            .contains(&"ssa".into())
    );
    assert_eq!(
        find_pass("remove_dead_variables")["options"][0]["type"],
        "bool"
    );
}

#[test]
fn prints_version_help_completions_and_colored_errors() {
    let directory = TestDirectory::new("help");
    assert_eq!(
        directory.run(0, "--version"),
        concat!("shadewright ", env!("CARGO_PKG_VERSION"), "\n")
    );
    directory.assert_fails(2, "", "Usage: shadewright");
    for line in [
        "--help",
        "completions bash",
        "completions zsh",
        "completions fish",
        "completions powershell",
    ] {
        let text = directory.run(0, line);
        assert!(
            text.contains("legalize-hlsl")
                && text.contains("ssa-rewrite")
                && text.contains("reduce"),
            "{line}"
        );
    }
    assert!(
        directory
            .run(1, "missing.spv -o - --color always")
            .starts_with("\x1b[1;31merror")
    );
    assert!(
        directory
            .run(1, "missing.spv -o -")
            .starts_with("error: missing.spv: ")
    );
}

#[test]
fn the_pass_lists_of_real_projects_run() {
    let directory = TestDirectory::new("lists");
    let lists = include_str!("pass-lists.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    for line in lists {
        let (_, flags) = line.split_once('|').unwrap();
        let output = directory.get_output(&format!("{flags} uber.spv"));
        assert!(shadewright::spirv::read_bytes(&output).is_ok(), "{line}");
    }
}
