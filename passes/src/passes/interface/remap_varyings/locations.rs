//! Declares the variable of each location.

use crate::analysis::varyings::{
    ComponentSlot, NumericKind, Qualifiers, StageVaryings, Target, VaryingMap,
};
use crate::prelude::*;
use crate::transform::varyings::{VaryingDeclaration, declare_varying};
use std::collections::BTreeMap;

/// The variable that replaces every varying at one location.
pub struct LocationVariable {
    pub var: Var,
    pub scalar_type: Type,
    pub component_count: u32,
    pub is_arrayed: bool,
    pub is_flat: bool,
}

/// The properties that a location inherits from the varyings that move to it.
struct InheritedProperties {
    vertex_count: Option<Const>,
    qualifiers: Qualifiers,
    /// The name of the first varying that moves to each component.
    names: BTreeMap<u32, Text>,
}

/// Declares the locations that the targets of `map` refer to.
#[helper]
pub fn declare_locations(
    b: &mut Editor,
    stage: &StageVaryings,
    map: &VaryingMap,
) -> BTreeMap<Slot, LocationVariable> {
    let mut locations = BTreeMap::new();
    for (slot, inherited) in collect_inherited_properties(b.get_globals(), stage, map) {
        let location_type = map.location_types[&slot];
        let bit_width = location_type.scalar_type.bit_width;
        let scalar_type = match location_type.scalar_type.kind {
            NumericKind::Float => b.intern_float_type(bit_width),
            kind => b.intern_int_type(bit_width, kind == NumericKind::Signed),
        };
        let mut names: Vec<String> = inherited
            .names
            .values()
            .map(|&name| b.get_globals().get_text(name))
            .collect();
        names.retain(|name| !name.is_empty());
        names.dedup();
        let declaration = VaryingDeclaration {
            ty: b.intern_vector_type(scalar_type, location_type.component_count),
            vertex_count: inherited.vertex_count,
            start: ComponentSlot { slot, component: 0 },
            qualifiers: inherited.qualifiers,
            name: names.join("_"),
        };
        let location = LocationVariable {
            var: declare_varying(b, stage, &declaration),
            scalar_type,
            component_count: location_type.component_count,
            is_arrayed: inherited.vertex_count.is_some(),
            is_flat: inherited.qualifiers.contains(Qualifiers::FLAT),
        };
        locations.insert(slot, location);
    }
    locations
}

fn collect_inherited_properties(
    globals: &Globals,
    stage: &StageVaryings,
    map: &VaryingMap,
) -> BTreeMap<Slot, InheritedProperties> {
    let mut locations = BTreeMap::new();
    for variable in map
        .variables
        .indices
        .iter()
        .map(|&index| &stage.variables[index])
    {
        for vector in &variable.vectors {
            for old_slot in &vector.slots {
                let Some(&Target::Component { slot, index }) = map.targets.get(old_slot) else {
                    continue;
                };
                let inherited = locations
                    .entry(slot)
                    .or_insert_with(|| InheritedProperties {
                        vertex_count: None,
                        qualifiers: Qualifiers::all(),
                        names: BTreeMap::new(),
                    });
                // A specialization constant is treated as the maximum length.
                let lengths = inherited
                    .vertex_count
                    .into_iter()
                    .chain(variable.vertex_count);
                inherited.vertex_count =
                    lengths.max_by_key(|&length| globals.get_bits(length).unwrap_or(u64::MAX));
                inherited.qualifiers &= vector.qualifiers;
                if vector.scalar_type != map.location_types[&slot].scalar_type {
                    // Relaxed precision would truncate the bit pattern of a bitcast scalar.
                    inherited.qualifiers -= Qualifiers::RELAXED;
                }
                if let Some(name) = vector.name {
                    inherited.names.entry(index).or_insert(name);
                }
            }
        }
    }
    locations
}
