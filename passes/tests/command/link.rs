//! The `link` subcommand.

use crate::TestDirectory;
use shadewright::ops::ExecutionModel;
use shadewright::{Options, link, spirv, text};

/// A stage that copies its first `output_count` inputs to the outputs at the same locations.
fn build_stage(model: ExecutionModel, ty: &str, input_count: u32, output_count: u32) -> Vec<u32> {
    let declare_variables = |prefix, class, count| -> String {
        (0..count)
            .map(|index| format!("var @{prefix}{index}: {class} {ty} [Location {index}]\n"))
            .collect()
    };
    let copies: String = (0..output_count)
        .map(|index| format!("CopyMemory @out{index}, @in{index}\n"))
        .collect();
    let source = format!(
        "swir 1\nEntryPoint {model}, @main, \"main\"\n{}{}fn @main() {{\n{copies}Return\n}}",
        declare_variables("in", "Input", input_count),
        declare_variables("out", "Output", output_count)
    );
    spirv::write(&text::parse(&source).unwrap()).unwrap()
}

fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn writes_the_library_output_under_the_input_file_names() {
    let directory = TestDirectory::new("link");
    let vertex = build_stage(ExecutionModel::Vertex, "f32", 5, 5);
    let fragment = build_stage(ExecutionModel::Fragment, "f32", 5, 3);
    directory.write("in/a.spv", to_bytes(&fragment));
    directory.write("in/b.spv", to_bytes(&vertex));
    assert_eq!(
        directory.run(0, "link in/a.spv in/b.spv --check --stats -o out/linked"),
        "Vertex to Fragment: locations 5 -> 1, components 5 -> 3\n"
    );
    assert_eq!(directory.list_names("out/linked"), ["a.spv", "b.spv"]);
    let expected = link(&[&fragment, &vertex], &Options::default()).unwrap();
    assert_eq!(directory.read("out/linked/a.spv"), to_bytes(&expected[0]));
    assert_eq!(directory.read("out/linked/b.spv"), to_bytes(&expected[1]));
    assert_eq!(directory.run(0, "link -Os in/b.spv in/a.spv -o small"), "");
}

#[test]
fn writes_nothing_after_an_error() {
    let directory = TestDirectory::new("link-errors");
    directory.write(
        "in/a.spv",
        to_bytes(&build_stage(ExecutionModel::Vertex, "vec2<f32>", 1, 1)),
    );
    directory.write(
        "in/b.spv",
        to_bytes(&build_stage(ExecutionModel::Fragment, "vec3<f32>", 1, 1)),
    );
    let old_names = directory.list_names("");
    directory.assert_fails(
        1,
        "link in/b.spv in/a.spv -o out",
        "in/a.spv and in/b.spv: location 0: the Vertex stage writes vec2<f32>, but the Fragment stage reads vec3<f32>",
    );
    directory.assert_fails(1, "link in/a.spv missing.spv -o out", "missing.spv: ");
    directory.assert_fails(
        1,
        "link in/b.spv uber.spv -o out",
        "two Fragment entry points",
    );
    directory.assert_fails(
        2,
        "link in/a.spv a.spv -o out",
        "two inputs have this file name",
    );
    directory.assert_fails(2, "link in/a.spv - -o out", "no path can be `-`");
    assert_eq!(directory.list_names(""), old_names);
}
