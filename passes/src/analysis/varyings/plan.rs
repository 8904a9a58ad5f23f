//! Assigns a location to each component of an interface.

use super::constraints::{ConstrainedVariable, find_unsized_location, propagate_constraints};
use super::layout::{Constraint, VaryingVector};
use super::packing::{count_bins, pack_vectors};
use super::stage::StageVaryings;
use super::types::{
    COMPONENTS_PER_LOCATION, ComponentSlot, Direction, NumericKind, Qualifiers, ScalarType,
};
use super::values::OutputValue;
use crate::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The policy for assigning locations to the live components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocationPolicy {
    /// Each component keeps its location, so that its vector is not yet split when it is packed
    /// later.
    Keep,
    /// The components are packed into the fewest and lowest locations.
    Pack,
}

/// A set of inputs or outputs of one entry point. The default is empty.
#[derive(Clone, Debug, Default)]
pub struct VariableSet {
    /// The index of the entry point in the module's header.
    pub entry_index: usize,
    /// Whether they are inputs or outputs.
    pub direction: Direction,
    /// Their indices in [`StageVaryings::variables`].
    pub indices: Vec<usize>,
}

/// The replacement for one scalar of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A constant with these bits.
    Constant(u64),
    /// A component of the new variable at `slot`.
    Component {
        /// The location of the new variable.
        slot: Slot,
        /// The index in its vector.
        index: u32,
    },
}

/// The type of a new variable, which is the same in both stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocationType {
    /// The type of its components. Scalars of another type are bitcast.
    pub scalar_type: ScalarType,
    /// The number of components.
    pub component_count: u32,
}

/// Replaces variables with one scalar or vector for each location. The default replaces none.
#[derive(Clone, Debug, Default)]
pub struct VaryingMap {
    /// The variables to replace.
    pub variables: VariableSet,
    /// The target of each of their scalars that is live.
    pub targets: FxHashMap<ComponentSlot, Target>,
    /// The type of each location among the targets.
    pub location_types: BTreeMap<Slot, LocationType>,
}

/// One rewrite of both sides of an interface. Each array has the producer's element first.
#[derive(Clone, Debug)]
pub enum LinkStep {
    /// For `split_varying_structs`: structs in which only some members must keep their layout.
    Split([VariableSet; 2]),
    /// For `remap_varyings`.
    Remap([VaryingMap; 2]),
}

/// The properties that all components of a location share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct LocationClass {
    is_patch: bool,
    qualifiers: Qualifiers,
    bit_width: u8,
    /// `None` if integers and floats may share the location.
    kind: Option<NumericKind>,
}

/// An output component that is retained.
#[derive(Clone, Copy)]
struct LiveComponent {
    slot: ComponentSlot,
    class: LocationClass,
    scalar_type: ScalarType,
    /// Identifies the vector that contains the component.
    vector_start: ComponentSlot,
}

/// The source of a component that the consumer reads.
#[derive(Clone, Copy, PartialEq)]
enum InputSource {
    Constant(u64),
    Output(ComponentSlot),
}

/// The components of each location.
type Assignment = BTreeMap<Slot, Vec<LiveComponent>>;

/// The next rewrite of an interface that [`check_match`](super::check_match) accepts, or `None` if none improves it.
/// It is valid until either module changes.
pub fn plan_link_step(
    outputs: &StageVaryings,
    inputs: &StageVaryings,
    policy: LocationPolicy,
) -> Option<LinkStep> {
    let variables = propagate_constraints(outputs, inputs);
    let select_variables = |is_selected: fn(&ConstrainedVariable<'_>) -> bool| {
        [outputs, inputs].map(|stage| VariableSet {
            entry_index: stage.entry_index,
            direction: stage.direction,
            indices: variables
                .iter()
                .filter(|entry| entry.direction == stage.direction && is_selected(entry))
                .map(|entry| entry.index)
                .collect(),
        })
    };
    let structs = select_variables(|entry| {
        entry.constraint == Constraint::FixedLayout && entry.variable.is_struct
    });
    if structs.iter().any(|set| !set.indices.is_empty()) {
        return Some(LinkStep::Split(structs));
    }

    let [output_set, input_set] =
        select_variables(|entry| entry.constraint == Constraint::Unconstrained);
    let output_vectors: Vec<&VaryingVector> = output_set
        .indices
        .iter()
        .flat_map(|&index| &outputs.variables[index].vectors)
        .collect();
    let (live_components, input_sources) = find_live_components(outputs, inputs, &output_vectors);
    let old_slots: BTreeSet<ComponentSlot> = output_vectors
        .iter()
        .flat_map(|vector| vector.slots.iter().copied())
        .collect();
    let has_dead_input = input_set
        .indices
        .iter()
        .map(|&index| &inputs.variables[index])
        .any(|variable| {
            variable.accesses.is_empty()
                || variable.iter_slots().any(|slot| !old_slots.contains(&slot))
        });
    let removes_components = has_dead_input
        || live_components.len() < old_slots.len()
        || input_sources
            .iter()
            .any(|&(slot, source)| source != InputSource::Output(slot));

    let assignment = match policy {
        LocationPolicy::Keep => keep_locations(&live_components)?,
        LocationPolicy::Pack => pack_locations(
            &live_components,
            &variables,
            find_unsized_location(outputs, inputs),
        )?,
    };
    let old_locations: BTreeSet<Slot> = old_slots.iter().map(|slot| slot.slot).collect();
    if !removes_components && assignment.keys().eq(&old_locations) {
        return None;
    }
    let output_map = build_output_map(output_set, &assignment);
    let get_target = |source| match source {
        InputSource::Constant(bits) => Target::Constant(bits),
        InputSource::Output(slot) => output_map.targets[&slot],
    };
    let input_map = VaryingMap {
        variables: input_set,
        targets: input_sources
            .into_iter()
            .map(|(slot, source)| (slot, get_target(source)))
            .collect(),
        location_types: output_map.location_types.clone(),
    };
    Some(LinkStep::Remap([output_map, input_map]))
}

/// The components of `output_vectors` that are retained, and the source of each input that reads
/// one of `output_vectors`.
fn find_live_components(
    outputs: &StageVaryings,
    inputs: &StageVaryings,
    output_vectors: &[&VaryingVector],
) -> (Vec<LiveComponent>, Vec<(ComponentSlot, InputSource)>) {
    let input_components = inputs.index_components();
    let mut live_components = Vec::new();
    let mut input_sources = Vec::new();
    let mut representatives = FxHashMap::default();
    for &output in output_vectors {
        for (component, &slot) in output.slots.iter().enumerate() {
            let reader = input_components
                .get(&slot)
                .filter(|(input, index)| input.is_read(*index))
                .map(|&(input, _)| input);
            let class = classify_component(outputs, inputs, output, reader);
            let source = reader.map(|_| match output.values[component] {
                OutputValue::Constant(bits) => InputSource::Constant(bits),
                OutputValue::Numbered(number) => {
                    InputSource::Output(*representatives.entry((number, class)).or_insert(slot))
                }
                OutputValue::Unknown => InputSource::Output(slot),
            });
            input_sources.extend(source.map(|source| (slot, source)));
            if source == Some(InputSource::Output(slot))
                || outputs.has_shared_outputs() && output.is_read(component)
            {
                live_components.push(LiveComponent {
                    slot,
                    class,
                    scalar_type: output.scalar_type,
                    vector_start: output.slots[0],
                });
            }
        }
    }
    (live_components, input_sources)
}

fn classify_component(
    outputs: &StageVaryings,
    inputs: &StageVaryings,
    output: &VaryingVector,
    reader: Option<&VaryingVector>,
) -> LocationClass {
    // Only the decorations of a fragment shader's inputs affect interpolation.
    let is_rasterized = inputs.model == ExecutionModel::Fragment;
    let mut qualifiers = output.qualifiers & Qualifiers::PER_PRIMITIVE;
    if is_rasterized && let Some(input) = reader {
        qualifiers |= input.qualifiers - Qualifiers::RELAXED;
    }
    let ScalarType { kind, bit_width } = output.scalar_type;
    let can_bitcast = (!is_rasterized || qualifiers.contains(Qualifiers::FLAT))
        && [outputs, inputs]
            .iter()
            .all(|stage| stage.integer_widths.contains(&bit_width));
    LocationClass {
        is_patch: output.slots[0].is_patch(),
        qualifiers,
        bit_width,
        kind: if can_bitcast { None } else { Some(kind) },
    }
}

/// Returns `None` if a location has components of different classes, which only packing separates.
fn keep_locations(live_components: &[LiveComponent]) -> Option<Assignment> {
    let mut assignment = Assignment::new();
    for &component in live_components {
        let components = assignment.entry(component.slot.slot).or_default();
        if components
            .first()
            .is_some_and(|first| first.class != component.class)
        {
            return None;
        }
        components.push(component);
    }
    Some(assignment)
}

/// Returns `None` if too few locations below `location_limit` are free.
fn pack_locations(
    live_components: &[LiveComponent],
    variables: &[ConstrainedVariable<'_>],
    location_limit: u32,
) -> Option<Assignment> {
    let reserved_locations: FxHashSet<u32> = variables
        .iter()
        .filter(|entry| entry.constraint != Constraint::Unconstrained)
        .flat_map(|entry| {
            entry
                .variable
                .iter_slots()
                .filter_map(ComponentSlot::get_location)
        })
        .collect();
    let mut free_locations =
        (0..location_limit).filter(|location| !reserved_locations.contains(location));
    let mut classes =
        BTreeMap::<LocationClass, BTreeMap<NumericKind, Vec<&[LiveComponent]>>>::new();
    for vector in live_components.chunk_by(|first, second| {
        first.vector_start == second.vector_start && first.class == second.class
    }) {
        classes
            .entry(vector[0].class)
            .or_default()
            .entry(vector[0].scalar_type.kind)
            .or_default()
            .push(vector);
    }
    let mut assignment = Assignment::new();
    for (class, vectors_by_kind) in classes {
        let mut groups: Vec<Vec<&[LiveComponent]>> = vectors_by_kind.into_values().collect();
        let all_vectors = groups.concat();
        let capacity = (COMPONENTS_PER_LOCATION
            / all_vectors[0][0].scalar_type.get_component_width()) as usize;
        // Mixing integers and floats costs bitcasts, so it is done only if it saves a location.
        if count_bins(&all_vectors, capacity)
            < groups.iter().map(|group| count_bins(group, capacity)).sum()
        {
            groups = vec![all_vectors];
        }
        for components in groups
            .iter()
            .flat_map(|group| pack_vectors(group, capacity))
        {
            let location = free_locations.next()?;
            let slot = if class.is_patch {
                Slot::Patch(location)
            } else {
                Slot::Location(location)
            };
            assignment.insert(slot, components);
        }
    }
    Some(assignment)
}

fn build_output_map(variables: VariableSet, assignment: &Assignment) -> VaryingMap {
    let mut map = VaryingMap {
        variables,
        ..VaryingMap::default()
    };
    for (&slot, components) in assignment {
        let mut scalar_type = components[0].scalar_type;
        if components
            .iter()
            .any(|component| component.scalar_type != scalar_type)
        {
            // Unlike a float, an integer keeps every bit pattern.
            scalar_type.kind = NumericKind::Unsigned;
        }
        map.location_types.insert(
            slot,
            LocationType {
                scalar_type,
                component_count: components.len() as u32,
            },
        );
        for (index, component) in (0..).zip(components) {
            map.targets
                .insert(component.slot, Target::Component { slot, index });
        }
    }
    map
}
