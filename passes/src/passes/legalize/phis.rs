use crate::analysis::resource_types::ResourceTypes;
use crate::deref::{get_constant_index, get_deref_chain};
use crate::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// A phi of a struct or an array with more elements is not split, which bounds the code growth.
const MAX_SPLIT_ELEMENT_COUNT: u32 = 256;
/// How many phis one run may add.
const MAX_NEW_PHI_COUNT: u32 = 1 << 16;

/// Splits phis of aggregates that contain resources, and replaces those that always select the same
/// resource with that resource.
#[function_pass(matches(Phi, Select))]
pub fn resolve_resource_phis(b: &mut Editor) {
    let is_phi_or_select = |&instr: &Instr| matches!(b.get_op(instr), Op::Phi | Op::Select);
    let mut candidates: Vec<Instr> = b
        .as_view()
        .iter_all_instrs()
        .filter(is_phi_or_select)
        .collect();
    candidates.retain(|&phi_or_select| {
        !b.get_globals()
            .is_non_opaque_type(b.get_type(phi_or_select))
    });
    if candidates.is_empty() {
        return;
    }
    let resources = ResourceTypes::from_globals(b.get_globals());
    let mut unresolvable = FxHashSet::default();
    let mut budget = MAX_NEW_PHI_COUNT.saturating_sub(candidates.len() as u32);
    for phi_or_select in candidates {
        if b.is_removed(phi_or_select) || !resources.contains(b.get_type(phi_or_select)) {
            continue;
        }
        if b.get_globals().is_aggregate(b.get_type(phi_or_select)) {
            split_phi(b, phi_or_select, &mut budget);
        } else if !unresolvable.contains(&phi_or_select) {
            resolve_phi_web(b, phi_or_select, &mut unresolvable);
        }
    }
}

/// Sets the cursor to a valid insertion point for the replacement of `phi_or_select`.
#[helper]
fn set_replacement_cursor(b: &mut Editor, phi_or_select: Instr) {
    let following_instrs =
        std::iter::successors(Some(phi_or_select), |&instr| b.get_next_instr(instr));
    let first = following_instrs
        .into_iter()
        .find(|&instr| b.get_op(instr) != Op::Phi);
    b.set_cursor_before(first.unwrap_or(phi_or_select));
}

#[helper]
fn split_phi(b: &mut Editor, phi: Instr, budget: &mut u32) {
    if b.get_op(phi) != Op::Phi {
        return;
    }
    let ty = b.get_type(phi);
    let block = b.block_of(phi);
    let count = b
        .get_globals()
        .get_element_count(ty)
        .filter(|&count| count <= MAX_SPLIT_ELEMENT_COUNT.min(*budget));
    let Some(count) = count else {
        return;
    };
    *budget -= count;
    let sources: Vec<(Block, Value)> = b.iter_phi_sources(phi).collect();
    let mut constituents = SmallVec::<Value, 8>::new();
    for index in 0..count {
        let mut element_sources = sources.clone();
        for (from, source) in &mut element_sources {
            b.set_cursor_at_end(*from);
            *source = b.extract(*source, &[index]);
        }
        constituents.push(
            b.phi(
                block,
                b.get_globals()
                    .get_element_type(ty, index)
                    .expect("the index is below the element count"),
                &element_sources,
            )
            .into(),
        );
    }
    set_replacement_cursor(b, phi);
    b.replace_instr(phi, b.construct(ty, &constituents));
}

/// A constant path into a global variable, or the descriptor that is loaded from it.
#[derive(PartialEq)]
struct Origin {
    var: Var,
    path: SmallVec<u32, 4>,
    is_loaded: bool,
}

fn find_origin(ir: View<'_>, value: Value) -> Option<Origin> {
    let load = ir.get_def_with_op(value, Op::Load);
    let pointer = load.map_or(value, |load| ir.get_arg(load, 0));
    let var = ir
        .get_root_variable(pointer)
        .filter(|&var| load.is_none() || ir.globals.get_mode(var) == Modes::UNIFORM)?;
    let path = get_deref_chain(ir, pointer)
        .into_iter()
        .map(|link| get_constant_index(ir, link))
        .collect::<Option<_>>()?;
    Some(Origin {
        var,
        path,
        is_loaded: load.is_some(),
    })
}

/// Replaces `first` and the phis and selects that it depends on, if they have one origin. Those in
/// `unresolvable` have several origins, as an earlier call found.
#[helper]
fn resolve_phi_web(b: &mut Editor, first: Instr, unresolvable: &mut FxHashSet<Instr>) {
    let ir = b.as_view();
    let mut web = vec![first];
    let mut visited = FxHashSet::from_iter([first]);
    let mut next = 0;
    let mut common_origin = None;
    while let Some(&phi_or_select) = web.get(next) {
        next += 1;
        let sources = ir
            .iter_args(phi_or_select)
            .skip(usize::from(ir.get_op(phi_or_select) == Op::Select));
        for source in sources.filter(|&source| !ir.is_undef(source)) {
            let inner = source.as_instr().filter(|&def| {
                matches!(ir.get_op(def), Op::Phi | Op::Select) && !unresolvable.contains(&def)
            });
            match (inner, find_origin(ir, source)) {
                (Some(inner), _) => web.extend(visited.insert(inner).then_some(inner)),
                (_, Some(source_origin))
                    if common_origin
                        .as_ref()
                        .is_none_or(|common_origin| *common_origin == source_origin) =>
                {
                    common_origin = Some(source_origin)
                }
                _ => {
                    unresolvable.insert(first);
                    return;
                }
            }
        }
    }
    let Some(Origin {
        var,
        path,
        is_loaded,
    }) = common_origin
    else {
        return;
    };
    let Some(root) = b.get_variable_deref(var) else {
        return;
    };
    for phi_or_select in web {
        set_replacement_cursor(b, phi_or_select);
        let mut value: Value = root.into();
        for &index in &path {
            value = b.deref_constituent(value, index);
        }
        let value = if is_loaded { b.load(value) } else { value };
        b.replace_instr(phi_or_select, value);
    }
}
