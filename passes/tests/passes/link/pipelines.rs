//! The sets of modules that linking accepts or rejects, and its convergence on random pipelines.

use super::{build_passthrough, build_stage, link_checked};
use crate::common::round_trip;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::*;
use shadewright::testing::expect;
use shadewright::{Options, link, link_modules, random, text};

#[test]
fn links_two_stages_of_one_module() {
    let mut modules = [text::parse(
        r#"swir 1
        EntryPoint Fragment, @fragment, "fragment"
        EntryPoint Vertex, @vertex, "vertex"
        var @out: Output f32 = 3.0 [Location 0]
        var @in: Input f32 [Location 0]
        var @color: Output f32 [Location 0]
        fn @vertex() {
          Store @out, 2.0
          Return
        }
        fn @fragment() {
          CopyMemory @color, @in
          Return
        }"#,
    )
    .unwrap()];
    assert_eq!(
        link_checked(&mut modules, OPTIMIZE).unwrap()[0]
            .after
            .location_count,
        0
    );
    assert!(text::print(&modules[0]).contains("Store @color, 2.0"));
}

#[test]
fn reports_stages_that_do_not_form_a_pipeline() {
    let build_empty = |model| build_stage(model, "", "");
    let build_pair = |outputs, inputs| {
        vec![
            build_passthrough(inputs).remove(1),
            build_passthrough(outputs).remove(0),
        ]
    };
    let cases = [
        build_pair(&[("vec3<f32>", "")], &[("vec4<f32>", "")]),
        build_pair(&[("f32", ""), ("i32", "")], &[("f32", ""), ("f32", "")]),
        build_pair(&[("f32", "")], &[("f32", "Component 1")]),
        vec![],
        vec![Module::default()],
        vec![build_empty("GLCompute")],
        vec![build_empty("Vertex"), build_empty("Vertex")],
        vec![
            build_empty("Fragment"),
            build_empty("Vertex"),
            build_empty("TessellationControl"),
        ],
    ];
    let messages =
        cases.map(|mut modules| format!("{}\n", link_checked(&mut modules, OPTIMIZE).unwrap_err()));
    expect![[r#"
        module 1 and module 0: location 0: the Vertex stage writes vec3<f32>, but the Fragment stage reads vec4<f32>
        module 1 and module 0: location 2: the Vertex stage writes i32, but the Fragment stage reads f32
        module 1 and module 0: location 0, component 1: the Vertex stage writes nothing, but the Fragment stage reads f32
        there are no modules to link
        module 0: the module has no entry point
        module 0: a GLCompute entry point is not a stage of a graphics pipeline
        module 0 and module 1: there are two Vertex entry points, but a pipeline has each stage once
        module 2 and module 0: a Fragment stage cannot directly follow a TessellationControl stage
    "#]].assert_eq(&messages.concat());
    assert_eq!(
        link(&[&[0; 5]], &Options::default())
            .unwrap_err()
            .module_indices,
        [0]
    );
    link_checked(
        &mut build_pair(&[("vec4<f32>", "")], &[("vec3<f32>", "")]),
        OPTIMIZE,
    )
    .unwrap();
}

#[test]
fn random_pipelines_shrink_to_a_fixed_point() {
    let mut saved_location_count = 0;
    for seed in 0..24 {
        let passes = [OPTIMIZE, OPTIMIZE_SIZE, pipeline![]][seed as usize % 3];
        let mut modules: Vec<Module> = random::generate_stages(seed)
            .iter()
            .map(|(_, source)| text::parse(source).unwrap())
            .collect();
        let manager = PassManager::new(passes);
        let link_all = |modules: &mut [Module]| {
            link_modules(modules, |module| manager.run(module).map(drop)).unwrap()
        };
        for stats in link_all(&mut modules) {
            assert!(
                stats.after.location_count <= stats.before.location_count,
                "seed {seed}: {stats:?}"
            );
            saved_location_count += stats.before.location_count - stats.after.location_count;
        }
        // Reading validates each module, and linking checks that they still match.
        let mut reread: Vec<Module> = modules.iter().map(round_trip).collect();
        for stats in link_all(&mut reread) {
            assert_eq!(stats.after, stats.before, "seed {seed}");
        }
    }
    assert!(saved_location_count > 0);
}
