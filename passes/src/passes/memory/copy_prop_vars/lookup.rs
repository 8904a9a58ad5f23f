//! Looking up the result of a load in the available values.

use super::available_values::AvailableValues;
use crate::analysis::components::can_compute_with;
use crate::deref::{MemoryLocation, Path, Selector, follow, substitute};
use crate::prelude::*;
use smallvec::SmallVec;

/// Later components of a vector are not tracked, which bounds the cost of each load.
const MAX_VECTOR_COMPONENT_COUNT: u32 = 16;

/// An element of an available value, at the constant indices in `path`.
#[derive(PartialEq)]
struct ValueElement {
    composite: Value,
    path: SmallVec<u32, 4>,
}

/// Returns the innermost available value that contains `location` at a constant path. `flags` are
/// those of the load.
fn find_available_element(
    ir: View<'_>,
    location: MemoryLocation,
    flags: Flags,
    available: &AvailableValues,
) -> Option<ValueElement> {
    let has_required_precision = |value: &Value| {
        let load = ir.get_def_with_op(*value, Op::Load);
        flags.contains(Flags::RELAXED)
            || load.is_none_or(|load| !ir.flags(load).contains(Flags::RELAXED))
    };
    let mut current = location;
    let mut path = SmallVec::<u32, 4>::new();
    loop {
        if let Some(composite) = available
            .get_fact(current, location)
            .and_then(|fact| fact.value)
            .filter(has_required_precision)
        {
            path.reverse();
            let get_element_type = |ty, &index| {
                if Some(index) < ir.globals.get_element_count(ty) {
                    ir.globals.get_element_type(ty, index)
                } else {
                    None
                }
            };
            let ty = path
                .iter()
                .try_fold(ir.get_type(composite), get_element_type)?;
            return (path.is_empty() || can_compute_with(ir.globals, ty))
                .then_some(ValueElement { composite, path });
        }
        let (parent, Selector::Constant(index)) = available.locations.get_parent(current)? else {
            return None;
        };
        path.push(index);
        current = parent;
    }
}

#[helper]
fn extract_element(b: &mut Editor, element: &ValueElement) -> Value {
    if element.path.is_empty() {
        element.composite
    } else {
        b.extract(element.composite, &element.path)
    }
}

/// Returns the available value of each component, if `location` is a vector whose components have
/// been accessed.
fn find_available_components(
    ir: View<'_>,
    location: MemoryLocation,
    ty: Type,
    flags: Flags,
    available: &mut AvailableValues,
) -> Vec<Option<ValueElement>> {
    let count = match ir.globals.get_type_kind(ty) {
        TypeKind::Vector { count, .. }
            if available.locations.has_children(location) && can_compute_with(ir.globals, ty) =>
        {
            count
        }
        _ => 0,
    };
    let mut find_component = |index| {
        find_available_element(
            ir,
            available.locations.get_element_location(
                ir.globals,
                location,
                ty,
                Selector::Constant(index),
            ),
            flags,
            available,
        )
    };
    (0..count.min(MAX_VECTOR_COMPONENT_COUNT))
        .map(&mut find_component)
        .collect::<Vec<_>>()
}

/// Builds the value of type `ty` at `location` from available values.
#[helper]
pub fn build_available_value(
    b: &mut Editor,
    location: MemoryLocation,
    ty: Type,
    flags: Flags,
    available: &mut AvailableValues,
) -> Option<Value> {
    if let Some(element) = find_available_element(b.as_view(), location, flags, available) {
        return Some(extract_element(b, &element));
    }
    let components: Vec<ValueElement> =
        find_available_components(b.as_view(), location, ty, flags, available)
            .into_iter()
            .collect::<Option<_>>()?;
    if components.is_empty()
        || Some(components.len() as u32) != b.get_globals().get_element_count(ty)
    {
        return None;
    }
    let is_component_of = |vector: Value, component: usize| {
        components[component].composite == vector
            && components[component].path[..] == [component as u32]
    };
    let base_vector = (0..components.len()).find(|&component| {
        b.get_type(components[component].composite) == ty
            && is_component_of(components[component].composite, component)
    });
    let Some(base_vector) = base_vector.map(|component| components[component].composite) else {
        let values: SmallVec<Value, 4> = components
            .iter()
            .map(|component| extract_element(b, component))
            .collect();
        return Some(b.construct(ty, &values));
    };
    let changed =
        (0..components.len()).filter(|&component| !is_component_of(base_vector, component));
    Some(changed.fold(base_vector, |vector, component| {
        b.insert(
            vector,
            &[component as u32],
            extract_element(b, &components[component]),
        )
    }))
}

/// Replaces each extract from `load`, of a partly available vector, whose component is available.
#[helper]
pub fn forward_components(
    b: &mut Editor,
    load: Instr,
    location: MemoryLocation,
    available: &mut AvailableValues,
) {
    let components = find_available_components(
        b.as_view(),
        location,
        b.get_type(load),
        b.flags(load),
        available,
    );
    if components.iter().all(Option::is_none) {
        return;
    }
    for user in b.iter_users(load).collect::<Vec<_>>() {
        if let CompositeExtract(_, component) = user
            && b.is_used(user)
            && let Some(Some(element)) = components.get(component as usize)
        {
            // `remove_unused` deletes the extract, since the traversal may visit it next.
            b.replace_uses(user, extract_element(b, element));
        }
    }
}

/// Builds the deref of the memory that `pointer`'s contents were copied from, if that has not changed since.
#[helper]
pub fn redirect_to_copy_source(
    b: &mut Editor,
    pointer: Value,
    location: MemoryLocation,
    available: &AvailableValues,
) -> Option<Value> {
    if !available.has_sources {
        return None;
    }
    let is_aggregate = b.get_globals().is_aggregate(b.get_pointee_type(pointer)?);
    let (mut target, distance, source) = available
        .locations
        .get_containing_locations(location)
        .find_map(|(target, distance)| {
            let source = available.get_fact(target, location)?.source?;
            let is_valid = available.locations.get_last_clobber(source.location) <= source.version
                && !available
                    .locations
                    .is_released_since(b.get_modes(source.deref), source.version)
                && !(source.has_other_layout && is_aggregate);
            is_valid.then_some((target, distance, source))
        })?;
    let links = Path::from_pointer(b.as_view(), pointer).links;
    // An index that differs between invocations is not allowed into push constants.
    let has_dynamic_index =
        |&link: &Instr| b.get_op(link) == Op::DerefArray && b.get_arg(link, 1).as_instr().is_some();
    if b.get_modes(source.deref) == Modes::PUSH_CONSTANT && links.iter().any(has_dynamic_index) {
        return None;
    }
    let (prefix_links, suffix_links) = links.split_at(links.len() - distance);
    let mut replacements: SmallVec<Instr, 4> = SmallVec::new();
    for &link in prefix_links.iter().rev() {
        let Some((parent, selector)) = available.locations.get_parent(target) else {
            break;
        };
        replacements.extend((selector == Selector::Wildcard).then_some(link));
        target = parent;
    }
    replacements.reverse();
    let start = substitute(b, source.deref, &replacements);
    Some(
        suffix_links
            .iter()
            .fold(start, |parent, &link| follow(b, parent, link)),
    )
}
