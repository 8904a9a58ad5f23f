//! Checks that the outputs of one stage match the inputs of the next.

use super::stage::StageVaryings;
use super::types::ComponentSlot;
use crate::prelude::*;

/// An input that the previous stage has no matching output for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{}: the {producer} stage writes {}, but the {consumer} stage reads {input_type}",
    format_slot(*slot),
    output_type.as_deref().unwrap_or("nothing")
)]
#[non_exhaustive]
pub struct Mismatch {
    /// The first component of the input.
    pub slot: ComponentSlot,
    /// The earlier stage.
    pub producer: ExecutionModel,
    /// The later stage.
    pub consumer: ExecutionModel,
    /// The scalar or vector type of the output that overlaps the input, such as `vec3<f32>`.
    pub output_type: Option<String>,
    /// The scalar or vector type of the input.
    pub input_type: String,
}

fn format_slot(slot: ComponentSlot) -> String {
    let prefix = if slot.is_patch() { "patch " } else { "" };
    let location = slot.get_location().expect("built-ins are not matched");
    match slot.component {
        0 => format!("{prefix}location {location}"),
        component => format!("{prefix}location {location}, component {component}"),
    }
}

/// Fails for the first input that overlaps an output of another scalar type or with fewer components, or that is read
/// and has no output.
pub fn check_match(outputs: &StageVaryings, inputs: &StageVaryings) -> Result<(), Mismatch> {
    let output_components = outputs.index_components();
    let unsized_location = outputs.find_unsized_location().unwrap_or(u32::MAX);
    for input in inputs.iter_vectors() {
        let find_output =
            |slot: &ComponentSlot| output_components.get(slot).map(|&(output, _)| output);
        let is_matched = |slot: &ComponentSlot| match find_output(slot) {
            Some(output) => output.scalar_type == input.scalar_type,
            None => slot.get_location() >= Some(unsized_location),
        };
        let overlapping_output = input.slots.iter().find_map(find_output);
        let is_ignored = overlapping_output.is_none() && input.read_mask == 0;
        if !is_ignored && !input.slots.iter().all(is_matched) {
            return Err(Mismatch {
                slot: input.slots[0],
                producer: outputs.model,
                consumer: inputs.model,
                output_type: overlapping_output.map(|output| output.format_type()),
                input_type: input.format_type(),
            });
        }
    }
    Ok(())
}
