//! Finds the variables on both sides of an interface that keep their locations.
//!
//! A variable that keeps its layout needs the same layout in the other stage, so a constraint propagates to every
//! variable that shares a location with it.

use super::layout::{Constraint, VaryingVariable};
use super::stage::StageVaryings;
use super::types::{Direction, Qualifiers};
use super::values::OutputValue;
use crate::prelude::*;
use rustc_hash::FxHashMap;

/// A variable with locations, on either side.
pub(super) struct ConstrainedVariable<'a> {
    pub direction: Direction,
    /// Its index in [`StageVaryings::variables`].
    pub index: usize,
    pub variable: &'a VaryingVariable,
    /// The strictest constraint among the variables that it is connected to through shared locations.
    pub constraint: Constraint,
}

pub(super) fn propagate_constraints<'a>(
    outputs: &'a StageVaryings,
    inputs: &'a StageVaryings,
) -> Vec<ConstrainedVariable<'a>> {
    let unsized_location = find_unsized_location(outputs, inputs);
    let sample_input = find_required_sample_input(outputs, inputs);
    let mut variables = Vec::new();
    for stage in [outputs, inputs] {
        for (index, variable) in stage
            .variables
            .iter()
            .enumerate()
            .filter(|(_, variable)| !variable.is_built_in)
        {
            let is_pinned = stage.direction == Direction::Input
                && sample_input == Some(variable.var)
                || variable
                    .iter_slots()
                    .any(|slot| slot.get_location() >= Some(unsized_location));
            variables.push(ConstrainedVariable {
                direction: stage.direction,
                index,
                variable,
                constraint: if is_pinned {
                    Constraint::Pinned
                } else {
                    variable.constraint
                },
            });
        }
    }
    propagate_constraint(&mut variables, Constraint::FixedLayout);
    for entry in &mut variables {
        // A struct that is accessed as a whole cannot be split, so neither can its counterpart.
        if entry.constraint == Constraint::FixedLayout
            && entry.variable.is_struct
            && entry
                .variable
                .accesses
                .iter()
                .any(|access| access.selection.depth == 0)
        {
            entry.constraint = Constraint::Pinned;
        }
    }
    propagate_constraint(&mut variables, Constraint::Pinned);
    variables
}

/// The first location that a variable of unknown size may occupy, or else the limit on locations.
pub(super) fn find_unsized_location(outputs: &StageVaryings, inputs: &StageVaryings) -> u32 {
    [outputs, inputs]
        .into_iter()
        .filter_map(StageVaryings::find_unsized_location)
        .fold(Slot::LOCATIONS, u32::min)
}

/// Raises to `constraint` each variable that transitively shares a location with one that has at least `constraint`.
fn propagate_constraint(variables: &mut [ConstrainedVariable<'_>], constraint: Constraint) {
    let mut occupants = FxHashMap::<Slot, Vec<usize>>::default();
    for (index, entry) in variables.iter().enumerate() {
        // An input without accesses can be removed regardless of the constraint of its output.
        if entry.direction == Direction::Output || !entry.variable.accesses.is_empty() {
            entry
                .variable
                .iter_slots()
                .for_each(|slot| occupants.entry(slot.slot).or_default().push(index));
        }
    }
    let mut worklist: Vec<usize> = (0..variables.len())
        .filter(|&index| variables[index].constraint >= constraint)
        .collect();
    while let Some(index) = worklist.pop() {
        let variable = variables[index].variable;
        for occupant in variable
            .iter_slots()
            .filter_map(|slot| occupants.remove(&slot.slot))
            .flatten()
        {
            if variables[occupant].constraint < constraint {
                variables[occupant].constraint = constraint;
                worklist.push(occupant);
            }
        }
    }
}

/// A `Sample` input enables sample shading, so one of them must be retained if all are unread or
/// constant.
fn find_required_sample_input(outputs: &StageVaryings, inputs: &StageVaryings) -> Option<Var> {
    if inputs.model != ExecutionModel::Fragment {
        return None;
    }
    let output_components = outputs.index_components();
    let is_constant = |slot| {
        output_components
            .get(slot)
            .is_some_and(|&(output, component)| {
                matches!(output.values[component], OutputValue::Constant(_))
            })
    };
    let mut candidates = Vec::new();
    for variable in &inputs.variables {
        for vector in variable
            .vectors
            .iter()
            .filter(|vector| vector.qualifiers.contains(Qualifiers::SAMPLE))
        {
            if vector
                .slots
                .iter()
                .enumerate()
                .any(|(component, slot)| vector.is_read(component) && !is_constant(slot))
            {
                return None;
            }
            candidates.push((vector.read_mask == 0, variable.var));
        }
    }
    candidates.into_iter().min().map(|(_, var)| var)
}
