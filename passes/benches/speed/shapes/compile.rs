//! Runs glslang and spirv-as, and caches their output.

use crate::timing::{get_temp_path, time_process};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub enum DebugInfo {
    None,
    Full,
}

/// Compiles a compute shader with `body` as its `main`, and caches the binary.
pub fn compile_glsl(name: &str, declarations: &str, body: &str, debug: DebugInfo) -> PathBuf {
    let source = format!(
        "#version 460\nlayout(binding = 0) buffer Data {{ float d[]; }};\n{declarations}\nvoid main() {{\n\
         int k = int(gl_GlobalInvocationID.x); float x = d[k], y = d[k + 1]; vec4 v = vec4(x, y, d[0], d[1]);\n\
         {body}\nd[k] = x + y + dot(v, v);\n}}\n"
    );
    let flag = if debug == DebugInfo::Full {
        "-gVS"
    } else {
        "--quiet"
    };
    compile_cached(name, &source, "glslang", ["-V", flag])
}

/// Assembles `source`, in which `;` separates instructions.
pub fn assemble_module(name: &str, source: &str) -> PathBuf {
    compile_cached(
        name,
        &source.replace(';', "\n"),
        "spirv-as",
        ["--target-env", "spv1.3"],
    )
}

fn compile_cached(name: &str, source: &str, program: &str, flags: [&str; 2]) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    (source, flags).hash(&mut hasher);
    let text = get_temp_path("shape.comp");
    let binary = get_temp_path(&format!("{name}-{:x}.spv", hasher.finish()));
    if !binary.exists() {
        fs::write(&text, source).expect("the temporary directory is writable");
        time_process(program, &[&flags[0], &flags[1], &text, &"-o", &binary])
            .unwrap_or_else(|| panic!("{program} rejects {name}"));
    }
    binary
}
