//! Loads and stores of an element of a variable, as operations on its whole value.

use crate::deref::{get_constant_index, get_deref_chain};
use crate::prelude::*;
use smallvec::SmallVec;

/// Returns the constant indices of `deref`, and the dynamic vector component index after them, if
/// any.
fn get_index_path(ir: View<'_>, deref: Value) -> (SmallVec<u32, 4>, Option<Value>) {
    let links = get_deref_chain(ir, deref);
    let path: SmallVec<u32, 4> = links
        .iter()
        .map_while(|&link| get_constant_index(ir, link))
        .collect();
    let dynamic = links.get(path.len()).map(|&link| ir.get_arg(link, 1));
    (path, dynamic)
}

#[helper]
pub fn read_element(b: &mut Editor, composite: Value, deref: Value) -> Value {
    let (path, dynamic) = get_index_path(b.as_view(), deref);
    let element = if path.is_empty() {
        composite
    } else {
        b.extract(composite, &path)
    };
    let Some(index) = dynamic else { return element };
    b.build_instr(
        Op::VectorExtractDynamic,
        b.get_globals().get_scalar_type(b.get_type(element)),
        &[element.into(), index.into()],
    )
    .into()
}

#[helper]
pub fn write_element(b: &mut Editor, composite: Value, deref: Value, mut value: Value) -> Value {
    let (path, dynamic) = get_index_path(b.as_view(), deref);
    if let Some(index) = dynamic {
        let vector = if path.is_empty() {
            composite
        } else {
            b.extract(composite, &path)
        };
        value = b
            .build_instr(
                Op::VectorInsertDynamic,
                b.get_type(vector),
                &[vector.into(), value.into(), index.into()],
            )
            .into();
    }
    if path.is_empty() {
        value
    } else {
        b.insert(composite, &path, value)
    }
}
