use crate::analysis::call_graph::find_declaration_references;
use crate::analysis::global_uses::{collect_entry_point_uses, collect_variable_derefs};
use crate::prelude::*;

/// Removes from each entry point's interface the variables that its call tree does not reference,
/// and deletes the inputs and outputs that nothing references. The stage may then no longer match
/// the adjacent stages.
#[module_pass(without(ssa))]
pub fn remove_unused_interface_variables(b: &mut Editor) {
    let mut is_referenced_by_declaration = Table::<Var, bool>::default();
    for var in find_declaration_references(b.get_globals()).filter_map(Operand::as_var) {
        *is_referenced_by_declaration.entry(var) = true;
    }
    for (entry, uses) in collect_entry_point_uses(b).into_iter().enumerate() {
        b.retain_interface(entry, |var| {
            uses.binary_search(&var).is_ok() || is_referenced_by_declaration.get_or_default(var)
        });
    }
    let mut derefs = collect_variable_derefs(b);
    for var in b.get_globals().iter_variables().collect::<Vec<_>>() {
        let is_stage_variable = b
            .get_globals()
            .get_mode(var)
            .intersects(Modes::INPUT | Modes::OUTPUT | Modes::SYSTEM_VALUE);
        if is_stage_variable
            && derefs.entry(var).is_empty()
            && !is_referenced_by_declaration.get_or_default(var)
        {
            b.remove_variable(var);
        }
    }
}
