use crate::analysis::descriptors::{
    DescriptorBinding, format_descriptor, is_descriptor_struct, strip_arrays,
};
use crate::analysis::global_uses::{collect_listing_entry_points, collect_variable_derefs};
use crate::deref::{Selector, visit_transitive_uses};
use crate::prelude::*;
use crate::transform::variables::{derive_variable, remove_replaced_variables};
use rustc_hash::FxHashMap;

/// SPIR-V's limit on the number of global variables.
const MAX_VARIABLE_COUNT: usize = 65_535;

/// Replaces each array or struct of descriptors with one variable for each element, at consecutive bindings.
///
/// An element's binding is that of the variable plus the number of descriptors before the element.
/// Only the elements that are used or that an entry point lists are declared. An array without a
/// fixed length is not split. It fails on an index that is not constant, which
/// `branch_on_descriptor_indices` removes.
#[module_pass(requires(deref_modes), ensures(deref_modes))]
pub fn split_descriptors(
    b: &mut Editor,
    /// Split arrays.
    #[option(default = true)]
    arrays: bool,
    /// Split structs, and arrays of structs.
    #[option(default = true)]
    structs: bool,
) -> Result<(), Diagnostic> {
    let mut state = SplitState {
        derefs: collect_variable_derefs(b),
        listing_entries: collect_listing_entry_points(b.get_globals()),
        variables: b.get_globals().iter_variables().collect(),
        member_offsets: FxHashMap::default(),
    };
    let mut replaced = Vec::new();
    let mut next_index = 0;
    while let Some(&var) = state.variables.get(next_index) {
        next_index += 1;
        let globals = b.get_globals();
        let Some(ty) = globals.get_pointee_type(globals.get_type(var)) else {
            continue;
        };
        let is_selected = arrays && globals.get_op(ty) == Op::TypeArray
            || structs && is_descriptor_struct(globals, strip_arrays(globals, ty));
        if is_selected
            && let Some(binding) = DescriptorBinding::from_variable(globals, var)
            && let Some(element_count) = count_elements(globals, ty)
        {
            let mut aggregate = Aggregate {
                var,
                ty,
                binding: binding.binding,
                element_count,
                elements: FxHashMap::default(),
            };
            split_variable(b, &mut aggregate, &mut state)?;
            replaced.push(var);
        }
    }
    remove_replaced_variables(b, &replaced);
    Ok(())
}

struct SplitState {
    derefs: Table<Var, Vec<(Func, Instr)>>,
    listing_entries: Table<Var, Vec<usize>>,
    /// The worklist: all global variables, new ones last.
    variables: Vec<Var>,
    member_offsets: MemberOffsets,
}

/// A variable being split.
struct Aggregate {
    var: Var,
    ty: Type,
    binding: u32,
    element_count: u32,
    elements: FxHashMap<u32, Var>,
}

/// The number of elements or members of `ty`. A specializable length has its default value.
fn count_elements(globals: &Globals, ty: Type) -> Option<u32> {
    match globals.get_type_kind(ty) {
        TypeKind::Array { length, .. } if globals.is_specializable(length) => {
            globals.get_default_bits(length)?.try_into().ok()
        }
        _ => globals.get_element_count(ty),
    }
}

/// For each struct, the number of bindings before each member, followed by the total.
type MemberOffsets = FxHashMap<Type, Vec<u64>>;

/// The number of bindings that the elements of `ty` before `index` occupy.
fn count_preceding_descriptors(
    globals: &Globals,
    ty: Type,
    index: u32,
    cache: &mut MemberOffsets,
) -> u64 {
    if globals.get_op(ty) == Op::TypeArray {
        return count_descriptors(globals, globals.get_element_type(ty, 0), cache)
            .saturating_mul(index.into());
    }
    if !cache.contains_key(&ty) {
        let mut offsets = vec![0u64];
        for (position, member) in globals.get_operands(ty).iter().enumerate() {
            offsets.push(offsets[position].saturating_add(count_descriptors(
                globals,
                member.as_type(),
                cache,
            )));
        }
        cache.insert(ty, offsets);
    }
    cache[&ty][index as usize]
}

fn count_descriptors(globals: &Globals, ty: Option<Type>, cache: &mut MemberOffsets) -> u64 {
    match ty {
        Some(ty)
            if globals.get_op(ty) == Op::TypeArray
                || cache.contains_key(&ty)
                || is_descriptor_struct(globals, ty) =>
        {
            count_preceding_descriptors(
                globals,
                ty,
                count_elements(globals, ty).unwrap_or(1),
                cache,
            )
        }
        _ => 1,
    }
}

fn make_error(globals: &Globals, aggregate: &Aggregate, reason: &str) -> Diagnostic {
    format!(
        "cannot split {}: {reason}",
        format_descriptor(globals, aggregate.var)
    )
    .into()
}

#[helper]
fn split_variable(
    b: &mut Editor,
    aggregate: &mut Aggregate,
    state: &mut SplitState,
) -> Result<(), Diagnostic> {
    for (func, root) in std::mem::take(state.derefs.entry(aggregate.var)) {
        b.enter(func);
        while let Some(user) = b.get_newest_user(root) {
            rewrite_use(b, user, aggregate, state).map_err(|error| error.with_instr(user))?;
        }
        b.remove(root);
    }
    for entry in std::mem::take(state.listing_entries.entry(aggregate.var)) {
        for index in 0..aggregate.element_count {
            let element = get_element_variable(b, index, aggregate, state)?;
            b.add_to_interface(entry, element);
            state.listing_entries.entry(element).push(entry);
        }
    }
    Ok(())
}

#[helper]
fn rewrite_use(
    b: &mut Editor,
    user: Instr,
    aggregate: &mut Aggregate,
    state: &mut SplitState,
) -> Result<(), Diagnostic> {
    const WHOLE_USE: &str = "it is used as a whole; run --legalize-hlsl or -O first";
    match b.get_op(user) {
        Op::DerefStruct | Op::DerefArray => {
            let Selector::Constant(index) = Selector::from_deref(b.as_view(), user) else {
                let reason = "an index is not constant; run --replace-desc-array-access-using-var-index first";
                return Err(make_error(b.get_globals(), aggregate, reason));
            };
            let element = build_element_deref(b, index, aggregate, state)?;
            // A buffer in a struct has the mode of a uniform buffer until it becomes a separate
            // variable.
            let mut nested_derefs = Vec::new();
            visit_transitive_uses(b.as_view(), user, |used| {
                nested_derefs.push(used.user);
                true
            });
            for deref in nested_derefs {
                if b.is_element_deref(deref) {
                    b.set_modes(deref, b.get_modes(element));
                }
            }
            b.replace_instr(user, element);
        }
        Op::Load => {
            while let Some(extract) = b.get_newest_user(user) {
                let operands = b.get_operands(extract).iter();
                let path: Vec<u32> = operands
                    .filter_map(|&index| b.get_globals().get_literal_word(index))
                    .collect();
                let (Op::CompositeExtract, [index, remaining_path @ ..]) =
                    (b.get_op(extract), &path[..])
                else {
                    return Err(make_error(b.get_globals(), aggregate, WHOLE_USE));
                };
                let element = build_element_deref(b, *index, aggregate, state)?;
                b.set_cursor_before(user);
                let loaded = b.load(element);
                let replacement = if remaining_path.is_empty() {
                    loaded
                } else {
                    b.extract(loaded, remaining_path)
                };
                b.replace_instr(extract, replacement);
            }
            b.remove(user);
        }
        _ => return Err(make_error(b.get_globals(), aggregate, WHOLE_USE)),
    }
    Ok(())
}

#[helper]
fn build_element_deref(
    b: &mut Editor,
    index: u32,
    aggregate: &mut Aggregate,
    state: &mut SplitState,
) -> Result<Value, Diagnostic> {
    let element = get_element_variable(b, index, aggregate, state)?;
    let is_new = b.get_variable_deref(element).is_none();
    let deref = b.deref_resource(element);
    if is_new {
        state
            .derefs
            .entry(element)
            .extend(deref.as_instr().map(|root| (b.get_func(), root)));
    }
    Ok(deref)
}

#[helper]
fn get_element_variable(
    b: &mut Editor,
    index: u32,
    aggregate: &mut Aggregate,
    state: &mut SplitState,
) -> Result<Var, Diagnostic> {
    if let Some(&existing) = aggregate.elements.get(&index) {
        return Ok(existing);
    }
    let globals = b.get_globals();
    let element_type = globals.get_element_type(aggregate.ty, index);
    let (Some(element_type), true) = (element_type, index < aggregate.element_count) else {
        return Err(make_error(
            globals,
            aggregate,
            &format!("the index {index} is out of bounds"),
        ));
    };
    if state.variables.len() >= MAX_VARIABLE_COUNT {
        return Err(make_error(
            globals,
            aggregate,
            &format!("the module would exceed {MAX_VARIABLE_COUNT} variables"),
        ));
    }
    let offset =
        count_preceding_descriptors(globals, aggregate.ty, index, &mut state.member_offsets);
    let Ok(binding) = u32::try_from(offset.saturating_add(aggregate.binding.into())) else {
        return Err(make_error(
            globals,
            aggregate,
            &format!("the binding of element {index} exceeds 32 bits"),
        ));
    };

    let mut suffix = if globals.get_op(aggregate.ty) == Op::TypeArray {
        format!("[{index}]")
    } else {
        format!(".{index}")
    };
    let mut member_decorations = Vec::new();
    for annotation in globals.iter_annotations(globals.get_annotations(aggregate.ty)) {
        if annotation.member.map(u32::from) != Some(index) {
            continue;
        }
        match (annotation.op, annotation.operands[0].as_text()) {
            (Op::MemberName, Some(name)) => suffix = format!(".{}", globals.get_text(name)),
            (Op::MemberDecorate, _) => member_decorations.push(annotation.operands.to_vec()),
            _ => {}
        }
    }
    let element = derive_variable(b, aggregate.var, element_type, &suffix);
    for operands in member_decorations {
        let decoration = Annotation {
            op: Op::Decorate,
            member: None,
            operands: &operands,
        };
        let other_annotations = b
            .filter_annotations(b.get_globals().get_annotations(element), |existing| {
                existing != decoration
            });
        b.set_annotations(element, b.add_annotation(other_annotations, decoration));
    }
    b.set_decoration(element, None, Decoration::Binding, &[binding]);
    aggregate.elements.insert(index, element);
    state.variables.push(element);
    Ok(element)
}
