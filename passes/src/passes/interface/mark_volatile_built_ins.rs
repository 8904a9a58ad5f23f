use crate::deref::{add_volatile_operand, visit_transitive_uses};
use crate::prelude::*;

/// Marks the built-in inputs that can change during an invocation as volatile, as Vulkan requires.
///
/// These are the subgroup built-ins of ray tracing stages, `RayTmaxKHR` in an intersection shader and, from SPIR-V 1.6,
/// `HelperInvocation`. Under the Vulkan memory model their loads get the memory operand; otherwise the variables get
/// the decoration.
#[module_pass(idempotent)]
pub fn mark_volatile_built_ins(b: &mut Editor) {
    let globals = b.get_globals();
    let variables: Vec<Var> = globals
        .iter_variables()
        .filter(|&var| must_be_volatile(globals, var))
        .collect();
    if globals.get_header().memory_model != MemoryModel::Vulkan {
        for var in variables {
            b.set_decoration(var, None, Decoration::Volatile, &[]);
        }
        return;
    }
    for func in b.collect_functions() {
        b.enter(func);
        let mut users = Vec::new();
        for root in variables
            .iter()
            .filter_map(|&var| b.get_variable_deref(var))
        {
            visit_transitive_uses(b.as_view(), root, |used| {
                users.push(used.user);
                true
            });
        }
        for user in users {
            if b.get_op(user) == Op::Load {
                add_volatile_operand(b, user);
            }
        }
    }
}

fn must_be_volatile(globals: &Globals, var: Var) -> bool {
    match globals
        .get_decoration_word(var, None, Decoration::BuiltIn)
        .map(BuiltIn)
    {
        Some(BuiltIn::HelperInvocation) => globals.get_header().version >= Version::V1_6,
        Some(built_in) => built_in.is_known() && is_mutable_built_in(globals, var),
        None => false,
    }
}
