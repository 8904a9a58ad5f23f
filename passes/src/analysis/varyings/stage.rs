//! All inputs or all outputs of one entry point.

use super::access::add_accesses;
use super::layout::{Constraint, VaryingVariable, VaryingVector};
use super::types::{ComponentSlot, Direction};
use super::values::number_output_values;
use crate::analysis::call_graph::find_declaration_references;
use crate::analysis::demanded_components::DemandedComponents;
use crate::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// One side of the interface between two stages, as a snapshot that later edits do not update.
#[derive(Clone, Debug)]
pub struct StageVaryings {
    /// The index of the entry point in the module's header.
    pub entry_index: usize,
    /// The stage.
    pub model: ExecutionModel,
    /// Whether these are its inputs or its outputs.
    pub direction: Direction,
    /// The variables, built-ins included, in order of declaration.
    pub variables: Vec<VaryingVariable>,
    /// The widths of the integer types that the module may compute with.
    pub(super) integer_widths: Vec<u8>,
}

impl StageVaryings {
    /// Analyses the entry point of `module` with index `entry_index`.
    pub fn from_module(module: &Module, entry_index: usize, direction: Direction) -> StageVaryings {
        StageVaryings::new(module, |func| module.get_view(func), entry_index, direction)
    }

    /// As [`from_module`](Self::from_module), for use in a pass.
    pub fn new<'a>(
        globals: &Globals,
        get_view: impl Fn(Func) -> View<'a>,
        entry_index: usize,
        direction: Direction,
    ) -> StageVaryings {
        let header = globals.get_header();
        let interface = Interface::new(globals, |func| get_view(func).body);
        let is_selected = |var: &Var| match globals.get_mode(*var) {
            Modes::OUTPUT => direction == Direction::Output,
            _ => direction == Direction::Input || is_passed_through(globals, *var),
        };
        let variables = interface
            .get_variables(entry_index)
            .iter()
            .copied()
            .filter(is_selected);
        let integer_widths = [(16, Capability::Int16), (64, Capability::Int64)]
            .into_iter()
            .filter(|row| header.has_capability(row.1))
            .map(|row| row.0);
        let mut stage = StageVaryings {
            entry_index,
            model: header.entry_points[entry_index].model,
            direction,
            variables: variables
                .map(|var| VaryingVariable::new(globals, &interface, var))
                .collect(),
            integer_widths: integer_widths.chain([32]).collect(),
        };
        let functions: Vec<View<'_>> = interface
            .get_functions(entry_index)
            .iter()
            .map(|&func| get_view(func))
            .collect();
        for &ir in &functions {
            stage.add_function_accesses(ir);
        }
        let external_variables =
            find_external_variables(globals, &get_view, &interface, entry_index);
        let is_lowered = functions.iter().any(|&ir| {
            ir.iter_all_instrs()
                .any(|instr| IoAccess::OPS.contains(&ir.get_op(instr)))
        });
        for variable in &mut stage.variables {
            if is_lowered
                || external_variables.contains(&variable.var)
                || is_passed_through(globals, variable.var)
            {
                variable.mark_escaped();
            }
        }
        stage.pin_overlapping_variables();
        if direction == Direction::Output {
            number_output_values(&functions, &mut stage.variables);
        }
        stage
    }

    fn add_function_accesses(&mut self, ir: View<'_>) {
        let mut demand = None;
        for (var, root) in ir.iter_variable_derefs() {
            if let Ok(index) = self
                .variables
                .binary_search_by_key(&var, |variable| variable.var)
            {
                let demand = demand.get_or_insert_with(|| DemandedComponents::compute_demand(ir));
                add_accesses(ir, demand, &mut self.variables[index], root);
            }
        }
    }

    fn pin_overlapping_variables(&mut self) {
        let mut use_counts = FxHashMap::<ComponentSlot, u32>::default();
        for slot in self.variables.iter().flat_map(VaryingVariable::iter_slots) {
            *use_counts.entry(slot).or_default() += 1;
        }
        for variable in &mut self.variables {
            if variable.iter_slots().any(|slot| use_counts[&slot] > 1) {
                variable.constraint = Constraint::Pinned;
                variable
                    .vectors
                    .iter_mut()
                    .for_each(|vector| vector.is_pinned = true);
            }
        }
    }

    /// The scalars and vectors that have locations.
    pub fn iter_vectors(&self) -> impl Iterator<Item = &VaryingVector> {
        self.variables
            .iter()
            .filter(|variable| !variable.is_built_in)
            .flat_map(|variable| &variable.vectors)
    }

    /// For each scalar with a location, its vector and its index in that vector.
    pub(super) fn index_components(&self) -> FxHashMap<ComponentSlot, (&VaryingVector, usize)> {
        self.iter_vectors()
            .flat_map(|vector| {
                vector
                    .slots
                    .iter()
                    .enumerate()
                    .map(move |(index, &slot)| (slot, (vector, index)))
            })
            .collect()
    }

    /// The number of locations that the variables of known size occupy.
    pub fn count_locations(&self) -> usize {
        let slots = self.iter_vectors().flat_map(|vector| &vector.slots);
        slots.map(|slot| slot.slot).collect::<FxHashSet<_>>().len()
    }

    /// The number of scalars in those locations.
    pub fn count_components(&self) -> usize {
        self.iter_vectors().map(|vector| vector.slots.len()).sum()
    }

    /// The first location of a variable of unknown size, which may extend over any later location.
    pub fn find_unsized_location(&self) -> Option<u32> {
        self.variables
            .iter()
            .filter_map(|variable| variable.unsized_location)
            .min()
    }

    /// Whether invocations of the stage can read each other's outputs.
    pub fn has_shared_outputs(&self) -> bool {
        matches!(
            self.model,
            ExecutionModel::TessellationControl | ExecutionModel::MeshEXT | ExecutionModel::MeshNV
        )
    }
}

/// Whether `var` is an input that a passthrough geometry shader implicitly copies to an output.
fn is_passed_through(globals: &Globals, var: Var) -> bool {
    globals
        .get_header()
        .has_capability(Capability::GeometryShaderPassthroughNV)
        && (globals.is_decorated(var, Decoration::PassthroughNV)
            || globals
                .get_value_type(var)
                .is_some_and(|ty| globals.may_contain_decoration(ty, Decoration::PassthroughNV)))
}

/// The variables that another entry point, a declaration, or a function that the entry point does not reach references.
fn find_external_variables<'a>(
    globals: &Globals,
    get_view: impl Fn(Func) -> View<'a>,
    interface: &Interface,
    entry_index: usize,
) -> FxHashSet<Var> {
    let reachable: FxHashSet<Func> = interface
        .get_functions(entry_index)
        .iter()
        .copied()
        .collect();
    let other_entries =
        (0..globals.get_header().entry_points.len()).filter(|&index| index != entry_index);
    let other_functions = globals
        .iter_all_functions()
        .filter(|func| !reachable.contains(func));
    other_entries
        .flat_map(|index| interface.get_variables(index).iter().copied())
        .chain(other_functions.flat_map(|func| {
            get_view(func)
                .body
                .iter_variable_derefs()
                .map(|(var, _)| var)
        }))
        .chain(find_declaration_references(globals).filter_map(Operand::as_var))
        .collect()
}
