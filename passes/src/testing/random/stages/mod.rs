//! Random graphics pipelines, for testing `link`.

mod accesses;
mod builder;
mod interface;
mod shader;

use super::rng::RngExt;
use crate::ops::ExecutionModel;
use fastrand::Rng;
use interface::generate_interface;
use shader::generate_shader;

const STAGE_LISTS: [&[ExecutionModel]; 5] = {
    use ExecutionModel as Model;
    [
        &[Model::Vertex, Model::Fragment],
        &[Model::Vertex, Model::Geometry, Model::Fragment],
        &[
            Model::Vertex,
            Model::TessellationControl,
            Model::TessellationEvaluation,
            Model::Fragment,
        ],
        &[
            Model::Vertex,
            Model::TessellationControl,
            Model::TessellationEvaluation,
            Model::Geometry,
            Model::Fragment,
        ],
        &[Model::MeshEXT, Model::Fragment],
    ]
};

/// The stages of a valid Vulkan pipeline in order, each as `.swir`. It draws one triangle inside the viewport from
/// three vertices or one mesh workgroup, and has no vertex inputs or resources.
///
/// Its varyings are vectors, matrices, arrays, structs and blocks of 32-bit types, and for some seeds of 16- or
/// 64-bit types too. Some share a location, are per patch or per primitive, are indexed dynamically or are read back.
/// Their components are constant, duplicate or computed, and the colour depends on a random subset of them.
pub fn generate_stages(seed: u64) -> Vec<(ExecutionModel, String)> {
    let mut rng = Rng::with_seed(seed);
    let models = rng.pick_element(&STAGE_LISTS);
    let mut scalars = vec!["f32", "f32", "f32", "f32", "f32", "f32", "i32", "u32"];
    if rng.is_one_in(2) {
        scalars.extend(["f64", "f64", "u64"]);
    }
    if rng.is_one_in(5) {
        scalars.extend(["f16", "f16", "f16", "i16", "u16"]);
    }
    let mut inputs = Vec::new();
    let mut stages = Vec::new();
    for &model in models {
        let outputs = match model {
            ExecutionModel::Fragment => Vec::new(),
            _ => generate_interface(&mut rng, model, &scalars),
        };
        stages.push((model, generate_shader(rng.fork(), model, &inputs, &outputs)));
        inputs = outputs;
    }
    stages
}
