//! `--legalize-hlsl`. `.ci/checks/legalize` checks that the built modules are up to date, and
//! validates the results with spirv-val.

use crate::TestDirectory;

#[test]
fn each_use_references_its_resource_directly() {
    let directory = TestDirectory::new("resources");
    directory.write("in.spv", include_bytes!("unlegalized/resources.frag.spv"));
    let text = directory.get_output_text("--legalize-hlsl --check in.spv");
    let body = text.split_once("\nfn ").unwrap().1;
    assert!(
        !body.contains("var ") && !body.contains("FunctionCall") && !text.contains("Private"),
        "{text}"
    );
    assert!(
        body.contains("ImageTexelPointer @counts") && body.contains("InterpolateAtOffset @uv"),
        "{text}"
    );
    let count_loads = |name| body.matches(&format!("Load @{name}\n")).count();
    assert!(
        count_loads("albedo") >= 2 && count_loads("normals") >= 3,
        "{text}"
    );
}

#[test]
fn fixes_the_storage_class_and_layout_of_pointers() {
    let directory = TestDirectory::new("pointers");
    directory.write("in.spv", include_bytes!("unlegalized/pointers.spv"));
    let text = directory.get_output_text("--legalize-hlsl --check in.spv");
    assert!(
        ["Function", "Private", "Bitcast"]
            .iter()
            .all(|word| !text.contains(word)),
        "{text}"
    );
    // The second item is the first with 14 added to its last word, and the third gets the first word.
    let results = directory.run(
        0,
        "run --legalize-hlsl in.spv --set buffer0.0=1,2,3,0,0,0,0",
    );
    assert!(results.contains("1, 2, 17, 1"), "{results}");
}

#[test]
fn rejects_a_resource_that_is_selected_at_run_time() {
    let directory = TestDirectory::new("chosen");
    directory.write("in.spv", include_bytes!("unlegalized/chosen.frag.spv"));
    let message = directory.run(1, "--legalize-hlsl in.spv -o out.spv");
    assert!(
        ["selected at run time", "`day`", "`night`"]
            .iter()
            .all(|substring| message.contains(substring)),
        "{message}"
    );
}

#[test]
fn preserves_the_behaviour_of_legal_shaders() {
    let directory = TestDirectory::new("legal");
    directory.run(0, "fuzz --legalize-hlsl --seeds 6");
}
