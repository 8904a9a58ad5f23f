use crate::analysis::call_graph::{find_callees, find_declaration_references};
use crate::deref::visit_transitive_uses;
use crate::prelude::*;

/// Turns the private variables that only entry points reference into their local variables.
#[module_pass]
pub fn private_to_local(b: &mut Editor) {
    if b.get_globals()
        .iter_variables()
        .all(|var| b.get_globals().get_mode(var) != Modes::PRIVATE)
    {
        return;
    }
    let functions = b.collect_functions();
    let mut runs_once = Table::<Func, bool>::default();
    b.get_globals()
        .get_header()
        .entry_points
        .iter()
        .for_each(|entry| *runs_once.entry(entry.func) = true);
    functions
        .iter()
        .flat_map(|&func| find_callees(b.get_function_view(func)))
        .for_each(|callee| *runs_once.entry(callee) = false);

    let mut must_stay_private =
        Table::<Var, bool>::with_value(b.get_globals().get_decl_count(), false);
    find_declaration_references(b.get_globals())
        .filter_map(Operand::as_var)
        .for_each(|var| must_stay_private[var] = true);
    let mut candidates = Vec::new();
    for &func in &functions {
        let ir = b.get_function_view(func);
        for (var, root) in ir
            .iter_variable_derefs()
            .filter(|root| ir.globals.get_mode(root.0) == Modes::PRIVATE)
        {
            must_stay_private[var] |=
                !runs_once.get_or_default(func) || !can_change_storage_class(ir, var, root);
            candidates.push((var, func, root));
        }
    }
    candidates.retain(|candidate| !must_stay_private[candidate.0]);
    for (var, func, root) in candidates {
        let globals = b.get_globals();
        if globals.get_mode(var) == Modes::PRIVATE {
            b.move_to_function(var);
        } else if let Some(ty) = globals.get_value_type(var) {
            // The variable itself has become a local of another entry point.
            let initializer = globals.get_initializer(var);
            let annotations = globals.get_annotations(var);
            b.enter(func);
            b.replace_instr(root, b.add_local(ty, initializer, annotations));
        }
    }
}

/// Whether every use of `var` stays valid after a change of storage class.
fn can_change_storage_class(ir: View<'_>, var: Var, root: Instr) -> bool {
    let can_move =
        visit_transitive_uses(ir, root, |Use { user, position }| match ir.get_op(user) {
            Op::Load | Op::Store => position == 0,
            op => op == Op::CopyMemory || ir.is_element_deref(user),
        });
    let is_linked = ir.globals.is_decorated(var, Decoration::LinkageAttributes);
    can_move && ir.globals.get_op(var) == Op::Variable && !is_linked
}
