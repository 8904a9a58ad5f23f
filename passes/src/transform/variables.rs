//! Deriving global variables and their types from existing ones.

use crate::analysis::resource_types::get_array_element;
use crate::prelude::*;

/// `ty` with `element` inside all its array dimensions, and inside the pointer if it is one.
#[helper]
pub fn replace_innermost_type(b: &mut Editor, ty: Type, element: Type) -> Type {
    let globals = b.get_globals();
    let Some(inner) = globals
        .get_pointee_type(ty)
        .or(get_array_element(globals, ty))
    else {
        return element;
    };
    let op = globals.get_op(ty);
    let mut operands = globals.get_operands(ty).to_vec();
    operands[usize::from(op == Op::TypePointer)] = replace_innermost_type(b, inner, element).into();
    b.intern_type(op, &operands)
}

/// `annotations` with `suffix` appended to the name, if there is one.
#[helper]
pub fn append_to_name(b: &mut Editor, annotations: AnnotationList, suffix: &str) -> AnnotationList {
    let Some(name) = b.get_globals().find_name(annotations) else {
        return annotations;
    };
    let other_annotations =
        b.filter_annotations(annotations, |annotation| annotation.op != Op::Name);
    let operands = [b.add_text(format!("{name}{suffix}").as_bytes()).into()];
    b.add_annotation(
        other_annotations,
        Annotation {
            op: Op::Name,
            member: None,
            operands: &operands,
        },
    )
}

/// Declares a variable of type `ty` with the storage class and decorations of `template`, and its name plus `suffix`.
#[helper]
pub fn derive_variable(b: &mut Editor, template: Var, ty: Type, suffix: &str) -> Var {
    let globals = b.get_globals();
    let class = globals
        .get_storage_class(globals.get_type(template))
        .expect("the type of a variable is a pointer");
    let annotations = globals.get_annotations(template);
    let var = b.add_variable(class, ty);
    b.set_annotations(var, append_to_name(b, annotations, suffix));
    var
}

/// Deletes `variables`, and the decorations of other variables that reference them, such as `CounterBuffer`.
#[helper]
pub fn remove_replaced_variables(b: &mut Editor, variables: &[Var]) {
    let mut is_replaced = Table::<Var, bool>::default();
    for &var in variables {
        *is_replaced.entry(var) = true;
        b.release_decl(b.get_globals().get_type(var).into());
        b.remove_variable(var);
    }
    for var in b.get_globals().iter_variables().collect::<Vec<_>>() {
        let annotations =
            b.filter_annotations(b.get_globals().get_annotations(var), |annotation| {
                let mut referenced = annotation
                    .operands
                    .iter()
                    .filter_map(|operand| operand.as_var());
                !referenced.any(|other| is_replaced.get_or_default(other))
            });
        b.set_annotations(var, annotations);
    }
}
