use crate::analysis::descriptors::{DescriptorBinding, format_descriptor};
use crate::analysis::global_uses::collect_entry_point_uses;
use crate::prelude::*;

/// Increments bindings until no entry point uses two descriptors with the same set and binding.
///
/// The descriptors of a set keep their order. Among those with the same binding, samplers come last, and otherwise the
/// one with the lower id in the input comes first. Unused descriptors keep their bindings.
#[module_pass(without(ssa), idempotent)]
pub fn resolve_binding_conflicts(b: &mut Editor) -> Result<(), Diagnostic> {
    let entry_points = collect_entry_point_uses(b);
    let mut using_entries = Table::<Var, Vec<usize>>::default();
    for (entry, uses) in entry_points.iter().enumerate() {
        uses.iter()
            .for_each(|&var| using_entries.entry(var).push(entry));
    }
    let globals = b.get_globals();
    let mut descriptors: Vec<(Var, DescriptorBinding)> = globals
        .iter_variables()
        .filter_map(|var| Some((var, DescriptorBinding::from_variable(globals, var)?)))
        .collect();
    descriptors.sort_by_cached_key(|&(var, binding)| {
        let is_sampler = globals
            .get_innermost_type(var)
            .is_some_and(|ty| globals.get_op(ty) == Op::TypeSampler);
        (
            binding,
            is_sampler,
            globals.get_input_id(var).unwrap_or(u32::MAX),
        )
    });

    let mut last_bindings: Vec<Option<DescriptorBinding>> = vec![None; entry_points.len()];
    for (var, mut assigned) in descriptors {
        let entries = using_entries.entry(var);
        let last_binding = entries
            .iter()
            .filter_map(|&entry| last_bindings[entry])
            .max();
        if let Some(last) = last_binding.filter(|&last| last >= assigned) {
            let Some(next) = last.binding.checked_add(1) else {
                return Err(format!(
                    "no binding number is available for {}",
                    format_descriptor(b.get_globals(), var)
                )
                .into());
            };
            assigned.binding = next;
            b.set_decoration(var, None, Decoration::Binding, &[next]);
        }
        entries
            .iter()
            .for_each(|&entry| last_bindings[entry] = Some(assigned));
    }
    Ok(())
}
