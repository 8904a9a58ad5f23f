//! Random pipelines are valid after linking, and draw the same image as before.

use crate::graphics::draw_triangle;
use crate::vulkan::GPU;
use ash::vk::ShaderStageFlags;
use shadewright::ops::ExecutionModel;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::{Options, link, pipeline, random, spirv, text};
use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

const DEFAULT_SEED_COUNT: u64 = 60;
/// An interpolated constant can differ from the constant by a rounding error, which can change a channel by one.
const MAX_CHANNEL_DIFFERENCE: u8 = 1;

fn get_stage_flags(model: ExecutionModel) -> ShaderStageFlags {
    match model {
        ExecutionModel::Vertex => ShaderStageFlags::VERTEX,
        ExecutionModel::TessellationControl => ShaderStageFlags::TESSELLATION_CONTROL,
        ExecutionModel::TessellationEvaluation => ShaderStageFlags::TESSELLATION_EVALUATION,
        ExecutionModel::Geometry => ShaderStageFlags::GEOMETRY,
        ExecutionModel::MeshEXT => ShaderStageFlags::MESH_EXT,
        _ => ShaderStageFlags::FRAGMENT,
    }
}

#[track_caller]
fn assert_valid(words: &[u32], context: &str) {
    let mut validator = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.2", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .expect("spirv-val is in PATH");
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    validator.stdin.take().unwrap().write_all(&bytes).unwrap();
    assert!(validator.wait().unwrap().success(), "{context} is invalid");
}

fn can_draw(models: &[ExecutionModel], sources: &[String]) -> bool {
    if !GPU.has_16_bit_varyings
        && sources
            .iter()
            .any(|source| source.contains("StorageInputOutput16"))
    {
        return false;
    }
    // lavapipe draws unlinked mesh shaders with 64-bit outputs incorrectly, sometimes covering no
    // pixel.
    let has_64_bit_outputs = sources[0].contains("f64") || sources[0].contains("u64");
    models[0] != ExecutionModel::MeshEXT || GPU.mesh_shading.is_some() && !has_64_bit_outputs
}

/// `LINK_SEED_COUNT` overrides the number of pipelines.
#[test]
#[ignore = "needs a Vulkan device and spirv-val"]
fn linked_pipelines_draw_the_same_image() {
    let seed_count =
        std::env::var("LINK_SEED_COUNT").map_or(DEFAULT_SEED_COUNT, |count| count.parse().unwrap());
    let mut outcome_counts = BTreeMap::<&str, u64>::new();
    let mut differing_seeds = Vec::new();
    for seed in 0..seed_count {
        let (models, sources): (Vec<ExecutionModel>, Vec<String>) =
            random::generate_stages(seed).into_iter().unzip();
        let original: Vec<Vec<u32>> = sources
            .iter()
            .map(|source| spirv::write(&text::parse(source).unwrap()).unwrap())
            .collect();
        let options = Options {
            passes: [OPTIMIZE, OPTIMIZE_SIZE, OPTIMIZE, pipeline![]][seed as usize % 4],
            ..Options::default()
        };
        let linked = link(
            &original.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            &options,
        )
        .unwrap();
        for (index, model) in models.iter().enumerate() {
            assert_valid(
                &linked[index],
                &format!("seed {seed}: the linked {model} stage"),
            );
        }
        if !can_draw(&models, &sources) {
            *outcome_counts.entry("valid, but not drawable").or_default() += 1;
            continue;
        }
        let [expected, actual] = [original, linked].map(|stages| {
            draw_triangle(
                &models
                    .iter()
                    .copied()
                    .map(get_stage_flags)
                    .zip(stages)
                    .collect::<Vec<_>>(),
                &[0; 16],
            )
        });
        let covered_count = expected
            .chunks(4)
            .filter(|pixel| !pixel.contains(&0))
            .count();
        assert!(
            covered_count > expected.len() / 4 / 3,
            "seed {seed}: the original covers only {covered_count} pixels"
        );
        let outcome = match expected
            .iter()
            .zip(&actual)
            .map(|(expected, actual)| expected.abs_diff(*actual))
            .max()
            .unwrap()
        {
            0 => "identical",
            1..=MAX_CHANNEL_DIFFERENCE => "equal within rounding",
            difference => {
                differing_seeds.push((seed, difference));
                for (model, source) in models.iter().zip(&sources) {
                    let path = format!("{}/link-{seed}-{model}.swir", env!("CARGO_TARGET_TMPDIR"));
                    std::fs::write(&path, source).unwrap();
                    println!("saved {path}");
                }
                "different"
            }
        };
        *outcome_counts.entry(outcome).or_default() += 1;
    }
    println!("{seed_count} linked pipelines: {outcome_counts:?}");
    assert_eq!(
        differing_seeds,
        [],
        "these seeds have these channel differences"
    );
    assert!(outcome_counts.contains_key("identical"));
}
