//! Arrays of constants.

use super::{LocalArray, Path, get_constant_path};
use crate::prelude::*;
use rustc_hash::FxHashMap;

/// How many constituents an initializer may have for each store that it replaces.
const MAX_CONSTITUENTS_PER_STORE: usize = 16;

/// The word count of an `OpConstantComposite` has 16 bits, and three words precede the
/// constituents.
const MAX_CONSTITUENT_COUNT: u32 = u16::MAX as u32 - 3;

/// The never-written variables with a constant initializer, keyed by that constant and by whether
/// they have relaxed precision.
pub type Tables = FxHashMap<(Const, bool), Instr>;

#[helper]
pub fn fold_constant_stores(b: &mut Editor, local: &LocalArray, tables: &mut Tables) {
    let Some(constant_value) = build_initializer(b, local) else {
        return;
    };
    b.remove_instrs(&local.stores);
    for &load in &local.loads {
        let path = get_constant_path(b.as_view(), b.get_arg(load, 0));
        if let Some(element) = path.and_then(|path| {
            path.iter().try_fold(constant_value, |composite, &index| {
                b.get_constituent(composite, index)
            })
        }) {
            b.replace_instr(load, element);
        }
    }
    let key = (
        constant_value,
        b.get_globals()
            .is_decorated(local.var, Decoration::RelaxedPrecision),
    );
    let table =
        *tables
            .entry(key)
            .or_insert_with(|| match b.get_globals().get_initializer(local.var) {
                Some(_) => local.root,
                None => b.add_local(
                    b.get_type(constant_value),
                    Some(constant_value.into()),
                    b.get_globals().get_annotations(local.var),
                ),
            });
    b.replace_instr(local.root, table);
}

#[helper]
fn build_initializer(b: &mut Editor, local: &LocalArray) -> Option<Const> {
    let mut writes: Vec<(&Path, Const)> = local
        .writes
        .iter()
        .map(|(path, value)| Some((path, value.as_constant()?)))
        .collect::<Option<_>>()?;
    let empty_path = Path::new();
    if let Some(initializer) = b.get_globals().get_initializer(local.var) {
        writes.push((&empty_path, initializer.as_constant()?));
    }
    writes.sort_unstable();
    writes.dedup();
    let mut budget = MAX_CONSTITUENTS_PER_STORE * writes.len();
    build_composite_constant(
        b,
        b.get_pointee_type(local.root)?,
        writes.first().map(|_| &writes)?,
        0,
        &mut budget,
    )
}

/// Builds the constant that results from the sorted `writes`, whose paths are equal up to `depth`.
/// Returns `None` if two of them overlap.
#[helper]
fn build_composite_constant(
    b: &mut Editor,
    ty: Type,
    mut writes: &[(&Path, Const)],
    depth: usize,
    budget: &mut usize,
) -> Option<Const> {
    match *writes {
        [] => {
            return b
                .get_globals()
                .is_non_opaque_type(ty)
                .then(|| b.intern_undef(ty));
        }
        [(path, constant)] if path.len() == depth => return Some(constant),
        [(path, _), ..] if path.len() == depth => return None,
        _ => {}
    }
    let count = b
        .get_globals()
        .get_element_count(ty)
        .filter(|&count| count <= MAX_CONSTITUENT_COUNT)?;
    *budget = budget.checked_sub(count as usize)?;
    let constituents = (0..count).map(|index| {
        let element_writes =
            writes.split_off(..writes.partition_point(|write| write.0[depth] == index))?;
        build_composite_constant(
            b,
            b.get_globals().get_element_type(ty, index)?,
            element_writes,
            depth + 1,
            budget,
        )
    });
    let constituents: Vec<Const> = constituents.collect::<Option<_>>()?;
    Some(b.intern_composite(ty, &constituents))
}
