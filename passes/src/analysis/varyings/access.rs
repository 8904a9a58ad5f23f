//! The accesses to a varying, and the components that they read.

use super::layout::{Constraint, VaryingVariable, VaryingVector};
use crate::analysis::demanded_components::DemandedComponents;
use crate::deref::{
    get_constant_index, get_deref_chain, is_non_volatile_access, visit_transitive_uses,
};
use crate::prelude::*;
use smallvec::SmallVec;
use std::ops::Range;

/// The maximum number of vectors that an access to all vertices is split into, which bounds the
/// code growth. It is 32 locations for each of the 32 vertices of a patch.
const MAX_SPLIT_VECTOR_COUNT: u64 = 32 * 32;

/// The elements of a variable that a pointer addresses, or that a value was loaded from.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Whether it is the whole array of vertices or primitives.
    pub has_all_vertices: bool,
    /// The indices in [`VaryingVariable::vectors`] that it may cover.
    pub vectors: Range<usize>,
    /// How many indices of their paths are selected.
    pub depth: usize,
    /// The index of the component, if it is one component of a vector.
    pub component: Option<u32>,
    /// Whether an index other than the vertex index is not constant.
    pub is_dynamic: bool,
}

impl Selection {
    /// Narrows the selection to the constituent at `index`, which is `None` if it is not constant.
    fn select_constituent(&mut self, variable: &VaryingVariable, index: Option<u32>) {
        if self.has_all_vertices {
            self.has_all_vertices = false;
            return;
        }
        let Some(index) = index else {
            self.is_dynamic = true;
            return;
        };
        if self.is_dynamic {
            return;
        }
        if self.is_single_vector(variable) {
            if !variable.is_built_in {
                self.component = Some(index);
            }
            return;
        }
        let candidates = &variable.vectors[self.vectors.clone()];
        let get_index = |vector: &VaryingVector| vector.path.get(self.depth).copied();
        let start = candidates.partition_point(|vector| get_index(vector) < Some(index));
        let end = candidates.partition_point(|vector| get_index(vector) <= Some(index));
        self.vectors = self.vectors.start + start..self.vectors.start + end;
        self.depth += 1;
    }

    fn is_single_vector(&self, variable: &VaryingVariable) -> bool {
        !self.has_all_vertices
            && self.vectors.len() == 1
            && variable.vectors[self.vectors.start].path.len() == self.depth
    }

    /// The indices of the components of `vector` that it covers.
    pub fn get_components(&self, vector: &VaryingVector) -> Range<usize> {
        match self.component {
            Some(component) => component as usize..component as usize + 1,
            None => 0..vector.slots.len(),
        }
    }
}

/// A load, a store or an interpolation of a varying.
#[derive(Clone, Debug)]
pub struct VaryingAccess {
    /// The function that contains it.
    pub func: Func,
    /// The instruction.
    pub instr: Instr,
    /// The `DerefArray` that selects the vertex or primitive.
    pub vertex_deref: Option<Instr>,
    /// The accessed elements.
    pub selection: Selection,
}

/// Records the accesses to `variable` through its deref `root`.
pub(super) fn add_accesses(
    ir: View<'_>,
    demand: &DemandedComponents,
    variable: &mut VaryingVariable,
    root: Instr,
) {
    variable.roots.push((ir.get_func(), root));
    let are_uses_known = visit_transitive_uses(ir, root, |used| {
        let op = ir.get_op(used.user);
        let is_interpolation =
            used.position == 0 && IoAccess::INTERPOLATIONS.iter().any(|row| row.0 == op);
        if !is_interpolation && !is_non_volatile_access(ir, used) {
            return matches!(op, Op::DerefStruct | Op::DerefArray);
        }
        let access = decode_access(ir, variable, used.user);
        if access.selection.vectors.is_empty() {
            return false;
        }
        if op != Op::Store {
            mark_read_components(ir, demand, variable, used.user, &access.selection);
        }
        if !can_split_access(ir.globals, variable, &access) {
            variable.constraint = variable.constraint.max(Constraint::FixedLayout);
        }
        variable.accesses.push(access);
        true
    });
    if !are_uses_known {
        variable.mark_escaped();
    }
}

fn decode_access(ir: View<'_>, variable: &VaryingVariable, instr: Instr) -> VaryingAccess {
    let links = get_deref_chain(ir, ir.get_arg(instr, 0));
    let mut selection = Selection {
        has_all_vertices: variable.vertex_count.is_some(),
        vectors: 0..variable.vectors.len(),
        depth: 0,
        component: None,
        is_dynamic: false,
    };
    for &link in &links {
        selection.select_constituent(variable, get_constant_index(ir, link));
    }
    VaryingAccess {
        func: ir.get_func(),
        instr,
        vertex_deref: variable.vertex_count.and(links.first().copied()),
        selection,
    }
}

fn can_split_access(globals: &Globals, variable: &VaryingVariable, access: &VaryingAccess) -> bool {
    let selection = &access.selection;
    let vertex_count = match variable.vertex_count {
        Some(length) if selection.has_all_vertices => globals.get_bits(length).unwrap_or(u64::MAX),
        _ => 1,
    };
    !selection.is_dynamic
        && vertex_count.saturating_mul(selection.vectors.len() as u64) <= MAX_SPLIT_VECTOR_COUNT
        && variable.has_arithmetic(globals, access)
}

/// Marks the components that the users of `value` need, where `value` was loaded from `selection`.
fn mark_read_components(
    ir: View<'_>,
    demand: &DemandedComponents,
    variable: &mut VaryingVariable,
    value: Instr,
    selection: &Selection,
) {
    if !ir.is_used(value) {
        return;
    }
    if !variable.is_built_in && !selection.is_dynamic && selection.is_single_vector(variable) {
        variable.vectors[selection.vectors.start].read_mask |= match selection.component {
            Some(component) => 1u8.unbounded_shl(component),
            None => demand.get_mask(value),
        };
        return;
    }
    let has_only_extracts = ir
        .iter_users(value)
        .all(|user| ir.get_op(user) == Op::CompositeExtract);
    if !has_only_extracts || selection.is_dynamic || selection.is_single_vector(variable) {
        for vector in &mut variable.vectors[selection.vectors.clone()] {
            vector.read_mask = u8::MAX;
        }
        return;
    }
    for extract in ir.iter_users(value) {
        let mut constituent = selection.clone();
        for index in &ir.get_operands(extract)[1..] {
            constituent.select_constituent(variable, index.as_literal());
        }
        mark_read_components(ir, demand, variable, extract, &constituent);
    }
}

/// One scalar of a loaded or stored value.
#[derive(Clone, Debug)]
pub struct AccessedScalar {
    /// The vertex or primitive, if the access covers all of them.
    pub vertex: Option<u32>,
    /// The index in [`VaryingVariable::vectors`].
    pub vector_index: usize,
    /// The index of the component in that vector.
    pub component: usize,
    /// The indices that extract the scalar from the value.
    pub path: SmallVec<u32, 4>,
}

impl VaryingVariable {
    /// The scalars of the value that `access` loads or stores, in order. The variable must be unconstrained.
    pub fn list_accessed_scalars(
        &self,
        globals: &Globals,
        access: &VaryingAccess,
    ) -> Vec<AccessedScalar> {
        let selection = &access.selection;
        let vertices: Vec<Option<u32>> = match self
            .vertex_count
            .and_then(|length| globals.get_bits(length))
        {
            Some(count) if selection.has_all_vertices => (0..count as u32).map(Some).collect(),
            _ => vec![None],
        };
        let mut scalars = Vec::new();
        for vertex in vertices {
            for vector_index in selection.vectors.clone() {
                let vector = &self.vectors[vector_index];
                for component in selection.get_components(vector) {
                    let mut path: SmallVec<u32, 4> = vertex.into_iter().collect();
                    path.extend(vector.path[selection.depth..].iter().copied());
                    if selection.component.is_none() && vector.slots.len() > 1 {
                        path.push(component as u32);
                    }
                    scalars.push(AccessedScalar {
                        vertex,
                        vector_index,
                        component,
                        path,
                    });
                }
            }
        }
        scalars
    }
}
