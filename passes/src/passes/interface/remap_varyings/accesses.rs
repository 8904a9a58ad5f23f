//! Rewrites an access to an old variable as accesses to the targets of its scalars.

use super::locations::LocationVariable;
use crate::analysis::varyings::{
    AccessedScalar, Target, VaryingAccess, VaryingMap, VaryingVariable,
};
use crate::prelude::*;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The replacement of one variable.
pub struct Rewrite<'a> {
    pub map: &'a VaryingMap,
    pub locations: &'a BTreeMap<Slot, LocationVariable>,
    pub variable: &'a VaryingVariable,
    /// For each vector, the private variable that it is read back from.
    pub shadow_copies: Vec<Option<Var>>,
}

impl Rewrite<'_> {
    fn get_target(&self, scalar: &AccessedScalar) -> Option<Target> {
        let slot = self.variable.vectors[scalar.vector_index].slots[scalar.component];
        self.map.targets.get(&slot).copied()
    }
}

#[helper]
pub fn rewrite_access(b: &mut Editor, rewrite: &Rewrite<'_>, access: &VaryingAccess) {
    b.enter(access.func);
    b.set_cursor_before(access.instr);
    let scalars = rewrite
        .variable
        .list_accessed_scalars(b.get_globals(), access);
    if b.get_op(access.instr) == Op::Store {
        for scalar in &scalars {
            store_scalar(b, rewrite, access, scalar);
        }
        b.remove(access.instr);
        return;
    }
    let mut values = Vec::new();
    for vector in scalars.chunk_by(|first, second| {
        first.vertex == second.vertex && first.vector_index == second.vector_index
    }) {
        let mut loaded_locations = BTreeMap::new();
        for scalar in vector {
            values.push(load_scalar(
                b,
                rewrite,
                access,
                scalar,
                vector,
                &mut loaded_locations,
            ));
        }
    }
    let value = build_composite(b, b.get_type(access.instr), &mut values.into_iter());
    b.replace_instr(access.instr, value);
}

/// Builds a value of type `ty` from the next elements of `scalars`.
#[helper]
fn build_composite(b: &mut Editor, ty: Type, scalars: &mut std::vec::IntoIter<Value>) -> Value {
    let Some(count) = b.get_globals().get_element_count(ty) else {
        return scalars
            .next()
            .expect("the access has a value for each scalar of its type");
    };
    let mut constituents: SmallVec<Value, 4> = SmallVec::new();
    for index in 0..count {
        let element_type = b
            .get_globals()
            .get_element_type(ty, index)
            .expect("`index` is below the element count");
        constituents.push(build_composite(b, element_type, scalars));
    }
    b.construct(ty, &constituents)
}

#[helper]
fn store_scalar(
    b: &mut Editor,
    rewrite: &Rewrite<'_>,
    store: &VaryingAccess,
    scalar: &AccessedScalar,
) {
    let shadow_copy = rewrite.shadow_copies[scalar.vector_index];
    let target = rewrite.get_target(scalar);
    if shadow_copy.is_none() && target.is_none() {
        return;
    }
    let mut value = b.get_arg(store.instr, 1);
    if !scalar.path.is_empty() {
        value = b.extract(value, &scalar.path);
    }
    if let Some(var) = shadow_copy {
        b.store(
            deref_component(b, b.deref_resource(var), scalar.component as u32),
            value,
        );
    }
    if let Some(Target::Component { slot, index }) = target {
        let location = &rewrite.locations[&slot];
        let vector_pointer = deref_location(b, location, store, scalar);
        b.store(
            deref_component(b, vector_pointer, index),
            cast_scalar(b, value, location.scalar_type),
        );
    }
}

/// `siblings` are the scalars that `access` reads from the same vector as `scalar`, and
/// `loaded_locations` are the vectors that were read for them.
#[helper]
fn load_scalar(
    b: &mut Editor,
    rewrite: &Rewrite<'_>,
    access: &VaryingAccess,
    scalar: &AccessedScalar,
    siblings: &[AccessedScalar],
    loaded_locations: &mut BTreeMap<Slot, Value>,
) -> Value {
    if let Some(var) = rewrite.shadow_copies[scalar.vector_index] {
        return b.load(deref_component(
            b,
            b.deref_resource(var),
            scalar.component as u32,
        ));
    }
    let ty = b
        .get_globals()
        .get_scalar_type(rewrite.variable.vectors[scalar.vector_index].ty);
    let (slot, index) = match rewrite.get_target(scalar) {
        None => return b.intern_undef(ty).into(),
        Some(Target::Constant(bits)) => return b.intern_splat(ty, bits).into(),
        Some(Target::Component { slot, index }) => (slot, index),
    };
    let location = &rewrite.locations[&slot];
    let pointer = deref_location(b, location, access, scalar);
    let is_in_location = |sibling: &&AccessedScalar| matches!(rewrite.get_target(sibling), Some(Target::Component { slot: other, .. }) if other == slot);
    let reads_whole_location =
        siblings.iter().filter(is_in_location).count() == location.component_count as usize;
    // Other invocations may be writing the other components of an output.
    let value = if b.get_modes(pointer) == Modes::OUTPUT && !reads_whole_location {
        b.load(deref_component(b, pointer, index))
    } else {
        let vector = match loaded_locations.get(&slot) {
            Some(&vector) => vector,
            None => read_location(b, location, access, pointer),
        };
        loaded_locations.insert(slot, vector);
        if location.component_count == 1 {
            vector
        } else {
            b.extract(vector, &[index])
        }
    };
    cast_scalar(b, value, ty)
}

/// Loads the vector at `pointer`, or interpolates it as `access` does.
#[helper]
fn read_location(
    b: &mut Editor,
    location: &LocationVariable,
    access: &VaryingAccess,
    pointer: Value,
) -> Value {
    let op = b.get_op(access.instr);
    if op == Op::Load || location.is_flat {
        return b.load(pointer);
    }
    let mut operands: SmallVec<Operand, 2> = b.get_operands(access.instr).into();
    operands[0] = pointer.into();
    let ty = b
        .get_pointee_type(pointer)
        .expect("a location's variable is typed");
    b.build_instr(op, ty, &operands).into()
}

/// The pointer to the vector of `location`, at the vertex that `access` addresses for `scalar`.
#[helper]
fn deref_location(
    b: &mut Editor,
    location: &LocationVariable,
    access: &VaryingAccess,
    scalar: &AccessedScalar,
) -> Value {
    let root = b.deref_var(location.var);
    match access.vertex_deref {
        _ if !location.is_arrayed => root,
        Some(vertex_deref) => b.deref_element(root, b.get_arg(vertex_deref, 1)),
        None => b.deref_constituent(root, scalar.vertex.unwrap_or(0)),
    }
}

/// The pointer to the component at `index` of the vector or scalar at `pointer`.
#[helper]
fn deref_component(b: &mut Editor, pointer: Value, index: u32) -> Value {
    let is_vector = b
        .get_pointee_type(pointer)
        .is_some_and(|ty| b.get_globals().get_op(ty) == Op::TypeVector);
    if is_vector {
        b.deref_constituent(pointer, index)
    } else {
        pointer
    }
}

#[helper]
fn cast_scalar(b: &mut Editor, value: Value, ty: Type) -> Value {
    if b.get_type(value) == ty {
        value
    } else {
        b.build_instr(Op::Bitcast, ty, &[value.into()]).into()
    }
}
