use crate::analysis::call_graph::find_declaration_references;
use crate::deref::{is_non_volatile_access, visit_transitive_uses};
use crate::prelude::*;

/// Deletes the stores to private and workgroup variables that nothing reads.
#[module_pass(matches(Store))]
pub fn remove_unread_stores(b: &mut Editor) {
    let is_internal = |globals: &Globals, var| {
        // Workgroup blocks all start at the same address.
        let is_block = globals
            .get_innermost_type(var)
            .is_none_or(|ty| globals.is_decorated(ty, Decoration::Block));
        (Modes::PRIVATE | Modes::SHARED).contains(globals.get_mode(var))
            && !is_block
            && !globals.is_decorated(var, Decoration::LinkageAttributes)
    };
    let mut is_read = Table::<Var, bool>::default();
    let mut stores = Vec::new();
    for func in b.collect_functions() {
        let ir = b.get_function_view(func);
        for (var, root) in ir
            .iter_variable_derefs()
            .filter(|root| is_internal(ir.globals, root.0))
        {
            *is_read.entry(var) |= !visit_transitive_uses(ir, root, |used| {
                let is_store =
                    ir.get_op(used.user) == Op::Store && is_non_volatile_access(ir, used);
                stores.extend(is_store.then_some((var, func, used.user)));
                is_store || ir.is_element_deref(used.user)
            });
        }
    }
    stores.retain(|store| !is_read.get_or_default(store.0));
    if !stores.is_empty() {
        find_declaration_references(b.get_globals())
            .filter_map(Operand::as_var)
            .for_each(|var| *is_read.entry(var) = true);
    }
    for (_, func, store) in stores
        .into_iter()
        .filter(|store| !is_read.get_or_default(store.0))
    {
        b.enter(func);
        b.remove(store);
    }
}
