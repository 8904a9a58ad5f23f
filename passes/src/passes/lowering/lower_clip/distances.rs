//! The inputs and outputs that store the clip distances.

use super::retype::{resize_array, set_member_type};
use crate::io::{Stage, is_output_written};
use crate::prelude::*;

pub const CLIP_DISTANCE: Slot = Slot::BuiltIn(BuiltIn::ClipDistance);

/// The access to one plane's distance.
#[helper]
pub fn create_distance_access(
    b: &mut Editor,
    op: Op,
    plane: u32,
    varyings: Option<u32>,
) -> IoAccess {
    let float_type = b.intern_float_type(32);
    match varyings {
        Some(first_location) => IoAccess {
            component: plane % 4,
            ..IoAccess::new(
                op,
                float_type,
                Slot::Location(first_location + plane / 4),
                b.intern_uint(0),
            )
        },
        None => IoAccess::new(op, float_type, CLIP_DISTANCE, b.intern_uint(plane)),
    }
}

/// Declares the distance variables for `entries`, and returns how many distances they store.
#[helper]
pub fn declare_distances(
    b: &mut Editor,
    stage: &mut Stage,
    entries: &[usize],
    class: StorageClass,
    planes: u8,
    varyings: Option<u32>,
) -> Result<u32, Diagnostic> {
    let find_variable = |globals: &Globals, slot| {
        if class == StorageClass::Output {
            stage.get_output(globals, slot)
        } else {
            stage.get_input(globals, slot)
        }
    };
    let float_type = b.intern_float_type(32);
    let mut count = planes.ilog2() + 1;
    let mut new_variables = Vec::new();
    if let Some(first_location) = varyings {
        for half in (0..2).filter(|half| planes >> (4 * half) & 15 != 0) {
            let location = first_location.saturating_add(half);
            if location >= Slot::LOCATIONS
                || find_variable(b.get_globals(), Slot::Location(location)).is_some()
            {
                return Err(format!(
                    "location {location} is not free for clip distances; set `varyings` to another location"
                )
                .into());
            }
            new_variables.push((
                b.intern_vector_type(float_type, 4),
                Decoration::Location,
                location,
                format!("clip_distances_{half}"),
            ));
        }
        count = count.next_multiple_of(4);
    } else {
        b.add_capability(Capability::ClipDistance);
        match find_variable(b.get_globals(), CLIP_DISTANCE) {
            None => new_variables.push((
                b.intern_array_type(float_type, count),
                Decoration::BuiltIn,
                BuiltIn::ClipDistance.0,
                "gl_ClipDistance".into(),
            )),
            Some(element) if class == StorageClass::Input => count = element.span,
            Some(element) => count = resize_clip_distance(b, stage, &element, count)?,
        }
    }
    let position = stage.get_output(b.get_globals(), Slot::BuiltIn(BuiltIn::Position));
    let stream = position.and_then(|element| {
        b.get_globals()
            .get_decoration_word(element.var, None, Decoration::Stream)
    });
    for (ty, decoration, decoration_value, name) in new_variables {
        let var = b.add_variable(class, ty);
        b.set_decoration(var, None, decoration, &[decoration_value]);
        b.set_name(var, &name);
        stream
            .into_iter()
            .for_each(|stream| b.set_decoration(var, None, Decoration::Stream, &[stream]));
        entries
            .iter()
            .for_each(|&entry| b.add_to_interface(entry, var));
    }
    stage.interface = b.compute_interface();
    Ok(count)
}

/// Resizes a declared `ClipDistance` that nothing writes to `count`, and returns its length.
#[helper]
fn resize_clip_distance(
    b: &mut Editor,
    stage: &Stage,
    element: &InterfaceElement,
    count: u32,
) -> Result<u32, Diagnostic> {
    if b.collect_functions()
        .into_iter()
        .any(|func| is_output_written(b.get_function_view(func), &stage.interface, element))
    {
        let format_message = || {
            format!(
                "another entry point writes the same ClipDistance, which is too short for {count} planes"
            )
        };
        return Some(element.span)
            .filter(|&length| length >= count)
            .ok_or_else(|| format_message().into());
    }
    let array = b.intern_array_type(element.ty, count);
    match element.path[..] {
        [IoPathSegment::Element { .. }] => resize_array(b, element.var, array),
        [IoPathSegment::Member(member), IoPathSegment::Element { .. }] => {
            set_member_type(b, element.var, member, array).map(drop)?
        }
        _ => return Err("ClipDistance is not an array of floats".into()),
    }
    Ok(count)
}
