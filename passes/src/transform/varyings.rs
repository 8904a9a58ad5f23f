//! Declaring and deleting the variables between two stages.

use crate::analysis::varyings::{
    ComponentSlot, Direction, Qualifiers, StageVaryings, VariableSet, VaryingVariable,
};
use crate::deref::visit_transitive_uses;
use crate::prelude::*;

/// A new input or output.
pub struct VaryingDeclaration {
    /// Its type for one vertex or primitive.
    pub ty: Type,
    /// The length of the array of vertices or primitives, if it has one.
    pub vertex_count: Option<Const>,
    /// Its first location and component.
    pub start: ComponentSlot,
    /// Its other decorations.
    pub qualifiers: Qualifiers,
    /// Its debug name; empty for none.
    pub name: String,
}

/// Analyses the inputs or outputs that `set` selects from, or returns `None` if `set` is empty.
#[helper]
pub fn analyse_variable_set(b: &mut Editor, set: &VariableSet) -> Option<StageVaryings> {
    if set.indices.is_empty() {
        return None;
    }
    Some(StageVaryings::new(
        b.get_globals(),
        |func| b.get_function_view(func),
        set.entry_index,
        set.direction,
    ))
}

/// Declares an input or an output, according to `stage.direction`.
#[helper]
pub fn declare_varying(
    b: &mut Editor,
    stage: &StageVaryings,
    declaration: &VaryingDeclaration,
) -> Var {
    let class = match stage.direction {
        Direction::Input => StorageClass::Input,
        Direction::Output => StorageClass::Output,
    };
    let ty = match declaration.vertex_count {
        Some(length) => b.intern_type(Op::TypeArray, &[declaration.ty.into(), length.into()]),
        None => declaration.ty,
    };
    let var = b.add_variable(class, ty);
    let start = declaration.start;
    b.set_decoration(
        var,
        None,
        Decoration::Location,
        &[start.get_location().expect("`start` is a location")],
    );
    if start.component != 0 {
        b.set_decoration(var, None, Decoration::Component, &[start.component]);
    }
    if start.is_patch() {
        b.set_decoration(var, None, Decoration::Patch, &[]);
    }
    for (qualifier, decoration) in Qualifiers::DECORATIONS {
        if declaration.qualifiers.contains(qualifier) {
            b.set_decoration(var, None, decoration, &[]);
        }
    }
    if !declaration.name.is_empty() {
        b.set_name(var, &declaration.name);
    }
    b.add_to_interface(stage.entry_index, var);
    var
}

/// Deletes `variable` and its derefs, through which nothing is accessed any more.
#[helper]
pub fn remove_varying(b: &mut Editor, variable: &VaryingVariable) {
    for &(func, root) in &variable.roots {
        b.enter(func);
        let mut derefs = vec![root];
        visit_transitive_uses(b.as_view(), root, |used| {
            derefs.push(used.user);
            true
        });
        b.remove_instrs(&derefs);
    }
    b.remove_variable(variable.var);
}
