use crate::analysis::global_uses::{collect_listing_entry_points, collect_variable_derefs};
use crate::deref::get_constant_index;
use crate::prelude::*;

/// Removes the trailing elements and members that a vertex shader never reads from its input arrays and structs.
///
/// The inputs of other stages are left unchanged, since they must match the outputs of the previous
/// stage.
#[module_pass]
pub fn shrink_vertex_inputs(b: &mut Editor) {
    let listing_entries = collect_listing_entry_points(b.get_globals());
    let mut derefs = collect_variable_derefs(b);
    for var in b.get_globals().iter_variables().collect::<Vec<_>>() {
        let globals = b.get_globals();
        let entries = listing_entries.get_or_default(var);
        let is_vertex_input = globals.get_mode(var) == Modes::INPUT
            && !entries.is_empty()
            && entries.iter().all(|&entry| {
                globals.get_header().entry_points[entry].model == ExecutionModel::Vertex
            });
        if is_vertex_input {
            shrink_variable(b, var, derefs.entry(var));
        }
    }
}

#[helper]
fn shrink_variable(b: &mut Editor, var: Var, roots: &[(Func, Instr)]) -> Option<()> {
    let globals = b.get_globals();
    let ty = globals
        .get_pointee_type(globals.get_type(var))
        .filter(|&ty| globals.is_aggregate(ty))?;
    let mut used_count = 1;
    for &(func, root) in roots {
        let ir = b.get_function_view(func);
        for user in ir.iter_users(root) {
            if !ir.is_element_deref(user) {
                return None;
            }
            used_count = used_count.max(get_constant_index(ir, user)? + 1);
        }
    }
    if used_count >= globals.get_element_count(ty)? {
        return None;
    }
    let annotations = globals.get_annotations(ty);
    let shrunk_type = if let TypeKind::Array { element, .. } = globals.get_type_kind(ty) {
        b.intern_array_type(element, used_count)
    } else {
        let members = globals.get_operands(ty)[..used_count as usize].to_vec();
        let shrunk_struct = b.add_distinct_type(Op::TypeStruct, &members);
        let retained_annotations = b.filter_annotations(annotations, |annotation| {
            annotation
                .member
                .is_none_or(|member| u32::from(member) < used_count)
        });
        b.set_annotations(shrunk_struct, retained_annotations);
        shrunk_struct
    };
    b.set_value_type(var, shrunk_type, None);
    for &(func, root) in roots {
        b.enter(func);
        b.set_type(root, b.get_globals().get_type(var));
    }
    Some(())
}
