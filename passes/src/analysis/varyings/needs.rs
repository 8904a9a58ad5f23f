//! The outputs of the preceding stage that a stage reads.

use super::stage::StageVaryings;
use super::types::ComponentSlot;
use crate::prelude::*;
use rustc_hash::FxHashSet;

/// The built-ins that fixed function reads only from the last stage before the rasterizer.
const PER_VERTEX_BUILT_INS: [BuiltIn; 4] = [
    BuiltIn::Position,
    BuiltIn::PointSize,
    BuiltIn::ClipDistance,
    BuiltIn::CullDistance,
];

/// The outputs that a consumer, or the fixed function before it, reads. The default contains every
/// output.
#[derive(Clone, Debug)]
pub struct InputNeeds {
    read_slots: FxHashSet<ComponentSlot>,
    /// Every location at or above this one may be read.
    unsized_location: Option<u32>,
    is_rasterized: bool,
}

impl Default for InputNeeds {
    fn default() -> InputNeeds {
        InputNeeds {
            read_slots: FxHashSet::default(),
            unsized_location: Some(0),
            is_rasterized: true,
        }
    }
}

impl InputNeeds {
    /// Returns the outputs that the stage with these `inputs` reads.
    pub fn from_inputs(inputs: &StageVaryings) -> InputNeeds {
        let mut read_slots = FxHashSet::default();
        for vector in inputs
            .variables
            .iter()
            .flat_map(|variable| &variable.vectors)
        {
            let components = (0..vector.slots.len()).filter(|&component| vector.is_read(component));
            read_slots.extend(components.map(|component| vector.slots[component]));
        }
        InputNeeds {
            read_slots,
            unsized_location: inputs.find_unsized_location(),
            is_rasterized: inputs.model == ExecutionModel::Fragment,
        }
    }

    /// Whether the output at `slot` is needed.
    pub fn contains(&self, slot: ComponentSlot) -> bool {
        let is_implicitly_read = match slot.slot {
            Slot::BuiltIn(built_in) => {
                self.is_rasterized || !PER_VERTEX_BUILT_INS.contains(&built_in)
            }
            _ => self
                .unsized_location
                .is_some_and(|first| slot.get_location().is_none_or(|location| location >= first)),
        };
        is_implicitly_read || self.read_slots.contains(&slot)
    }
}
