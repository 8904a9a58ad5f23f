//! Tests of the executables `port-shader` and `linear-code`.

use std::process::Command;

fn run_port_shader(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_port-shader"))
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn lists_custom_and_standard_passes() {
    let listing = run_port_shader(&["--list-passes"]);
    for pass in ["clamp_indices", "flip_y", "remap_bindings", "dead_code"] {
        assert!(
            listing.lines().any(|line| line.starts_with(pass)),
            "{pass} is missing"
        );
    }
}

#[test]
fn runs_its_pipeline_and_passes_by_name() {
    let output = concat!(env!("CARGO_TARGET_TMPDIR"), "/ported.swir");
    let remap = "remap_bindings{moves=0.0:7.9}";
    run_port_shader(&[
        "--check",
        "--port",
        "--passes",
        remap,
        "shaders/uber.spv",
        "-o",
        output,
    ]);
    assert!(
        std::fs::read_to_string(output)
            .unwrap()
            .contains("DescriptorSet 7, Binding 9")
    );
}

#[test]
fn the_back_end_prints_registers_and_no_phis() {
    let output = Command::new(env!("CARGO_BIN_EXE_linear-code"))
        .arg("shaders/terrain.spv")
        .output()
        .unwrap();
    let code = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && !code.contains("Phi"),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(
        code.lines()
            .any(|line| line.starts_with("    r") && line.contains(" = FMul r")),
        "{code}"
    );
    assert!(
        code.contains("CustomPure rcp") && !code.contains("FDiv"),
        "{code}"
    );
}

#[test]
fn the_command_prints_results_as_json() {
    let output = Command::new(env!("CARGO_BIN_EXE_port-shader"))
        .args([
            "--passes",
            "profile_blocks{set=7}",
            "shaders/terrain.spv",
            "-o",
        ])
        .arg(concat!(env!("CARGO_TARGET_TMPDIR"), "/profiled.spv"))
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let expected = r#"{"file":"shaders/terrain.spv","pass":"profile_blocks","result":{"set":7,"binding":0,"counters":[{"function":"#;
    assert!(text.starts_with(expected), "{text}");
}
