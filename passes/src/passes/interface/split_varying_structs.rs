use crate::analysis::varyings::{Qualifiers, StageVaryings, VariableSet, VaryingVariable};
use crate::deref::{follow, get_deref_chain};
use crate::prelude::*;
use crate::transform::varyings::{
    VaryingDeclaration, analyse_variable_set, declare_varying, remove_varying,
};

/// Replaces input or output structs and blocks with one variable for each member, at the same locations.
///
/// Linking can then remove and pack the other members of a block that has a dynamically indexed array.
#[module_pass]
pub fn split_varying_structs(
    b: &mut Editor,
    /// The structs, from `plan_link_step`; by default none.
    #[option]
    structs: &VariableSet,
) {
    let Some(stage) = analyse_variable_set(b, structs) else {
        return;
    };
    for &index in &structs.indices {
        let variable = &stage.variables[index];
        let members = declare_members(b, &stage, variable);
        for access in &variable.accesses {
            b.enter(access.func);
            b.set_cursor_before(access.instr);
            let mut links = get_deref_chain(b.as_view(), b.get_arg(access.instr, 0));
            let member_deref = links.remove(usize::from(access.vertex_deref.is_some()));
            let mut pointer = b.deref_var(members[b.get_literal(member_deref, 1) as usize]);
            for link in links {
                pointer = follow(b, pointer, link);
            }
            b.set_operand(access.instr, 0, pointer);
        }
        remove_varying(b, variable);
    }
}

#[helper]
fn declare_members(b: &mut Editor, stage: &StageVaryings, variable: &VaryingVariable) -> Vec<Var> {
    let mut members = Vec::new();
    for vectors in variable
        .vectors
        .chunk_by(|first, second| first.path[0] == second.path[0])
    {
        let globals = b.get_globals();
        let declaration = VaryingDeclaration {
            ty: globals
                .get_element_type(variable.ty, vectors[0].path[0])
                .expect("the path matches the type"),
            vertex_count: variable.vertex_count,
            start: vectors[0].slots[0],
            qualifiers: vectors.iter().fold(Qualifiers::all(), |common, vector| {
                common & vector.qualifiers
            }),
            name: vectors[0]
                .name
                .map(|name| globals.get_text(name))
                .unwrap_or_default(),
        };
        members.push(declare_varying(b, stage, &declaration));
    }
    members
}
