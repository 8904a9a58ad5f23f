//! HLSL compilers declare a variable for each member of a stage's input and output structs, even if
//! Vulkan forbids it, and rely on the optimizer to delete the unused ones.

use crate::analysis::global_uses::collect_variable_derefs;
use crate::analysis::interface_legality::{find_illegal_interface_variables, has_nested_type};
use crate::deref::{is_non_volatile_access, visit_transitive_uses};
use crate::prelude::*;

/// Deletes the stage inputs and outputs that Vulkan forbids, if they are never read and only store undefined values.
///
/// Legal variables are preserved even if they are unused.
#[module_pass]
pub fn remove_illegal_interface_variables(b: &mut Editor) {
    let mut derefs = collect_variable_derefs(b);
    for (var, _) in find_illegal_interface_variables(b.get_globals()) {
        let Some(dead_instrs) = collect_dead_uses(b, derefs.entry(var)) else {
            continue;
        };
        for (func, instrs) in dead_instrs {
            b.enter(func);
            b.remove_instrs(&instrs);
        }
        b.remove_variable(var);
    }
}

/// The derefs of a variable and the stores to it in each function of `roots`, or `None` if it is
/// read or a defined value is stored to it.
#[helper]
fn collect_dead_uses(b: &mut Editor, roots: &[(Func, Instr)]) -> Option<Vec<(Func, Vec<Instr>)>> {
    let mut dead_instrs = Vec::new();
    for &(func, deref) in roots {
        let ir = b.get_function_view(func);

        let mut instrs = vec![deref];
        let is_unused = visit_transitive_uses(ir, deref, |used| {
            instrs.push(used.user);
            ir.is_element_deref(used.user)
                || ir.get_op(used.user) == Op::Store
                    && is_non_volatile_access(ir, used)
                    && has_no_data(ir, ir.get_arg(used.user, 1))
        });
        if !is_unused {
            return None;
        }
        dead_instrs.push((func, instrs));
    }
    Some(dead_instrs)
}

fn has_no_data(ir: View<'_>, value: Value) -> bool {
    ir.is_undef(value)
        || !has_nested_type(ir.globals, ir.get_type(value), |ty| {
            !ir.globals.is_aggregate(ty)
        })
}
