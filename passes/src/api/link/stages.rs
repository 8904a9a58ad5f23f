//! Orders the entry points of a set of modules as the stages of a pipeline.

use super::error::{LinkError, LinkErrorKind};
use crate::prelude::*;

/// An entry point of one of the modules.
#[derive(Clone, Copy)]
pub(super) struct PipelineStage {
    pub module_index: usize,
    pub entry_index: usize,
    pub model: ExecutionModel,
}

/// Each graphics stage in pipeline order, with the stages that can directly follow it.
const SUCCESSORS: [(ExecutionModel, &[ExecutionModel]); 9] = {
    use ExecutionModel as Model;
    [
        (
            Model::Vertex,
            &[Model::TessellationControl, Model::Geometry, Model::Fragment],
        ),
        (Model::TessellationControl, &[Model::TessellationEvaluation]),
        (
            Model::TessellationEvaluation,
            &[Model::Geometry, Model::Fragment],
        ),
        (Model::Geometry, &[Model::Fragment]),
        (Model::TaskNV, &[Model::MeshNV]),
        (Model::MeshNV, &[Model::Fragment]),
        (Model::TaskEXT, &[Model::MeshEXT]),
        (Model::MeshEXT, &[Model::Fragment]),
        (Model::Fragment, &[]),
    ]
};

/// The producer and the consumer of each interface with locations, in pipeline order.
pub(super) fn find_interfaces(modules: &[Module]) -> Result<Vec<[PipelineStage; 2]>, LinkError> {
    if modules.is_empty() {
        return Err(LinkError::new([], LinkErrorKind::NoModules));
    }
    let mut stages = Vec::new();
    for (module_index, module) in modules.iter().enumerate() {
        let entry_points = &module.get_header().entry_points;
        if entry_points.is_empty() {
            return Err(LinkError::new([module_index], LinkErrorKind::NoEntryPoint));
        }
        for (entry_index, &EntryPoint { model, .. }) in entry_points.iter().enumerate() {
            let order = SUCCESSORS.iter().position(|row| row.0 == model);
            let order = order.ok_or_else(|| {
                LinkError::new([module_index], LinkErrorKind::UnsupportedStage(model))
            })?;
            stages.push((
                order,
                PipelineStage {
                    module_index,
                    entry_index,
                    model,
                },
            ));
        }
    }
    stages.sort_by_key(|&(order, _)| order);
    let mut interfaces = Vec::new();
    for &[(order, producer), (_, consumer)] in stages.array_windows() {
        let module_indices = [producer.module_index, consumer.module_index];
        if producer.model == consumer.model {
            return Err(LinkError::new(
                module_indices,
                LinkErrorKind::DuplicateStage(producer.model),
            ));
        }
        if !SUCCESSORS[order].1.contains(&consumer.model) {
            let kind = LinkErrorKind::NonAdjacentStages {
                producer: producer.model,
                consumer: consumer.model,
            };
            return Err(LinkError::new(module_indices, kind));
        }
        // A task shader passes a payload, which has no locations.
        if !matches!(
            producer.model,
            ExecutionModel::TaskNV | ExecutionModel::TaskEXT
        ) {
            interfaces.push([producer, consumer]);
        }
    }
    Ok(interfaces)
}
