//! Changing the type of a variable, or of one member, that nothing writes.

use crate::prelude::*;

/// Deletes `deref`, which addresses never-written memory, and replaces its reads with zero.
#[helper]
fn replace_reads_with_zero(b: &mut Editor, deref: Instr) {
    while let Some(user) = b.get_newest_user(deref) {
        b.set_cursor_at(user);
        match user {
            _ if b.is_element_deref(user) => replace_reads_with_zero(b, user),
            CopyMemory(target, ..) => {
                b.store(
                    target,
                    b.intern_null(
                        b.get_pointee_type(deref)
                            .expect("an output has a typed pointer"),
                    ),
                );
                b.remove(user);
            }
            _ => b.replace_with(b.intern_null(b.get_type(user))),
        }
    }
    b.remove(deref);
}

#[helper]
pub fn resize_array(b: &mut Editor, var: Var, array: Type) {
    for func in b.collect_functions() {
        b.enter(func);
        b.get_variable_deref(var)
            .into_iter()
            .for_each(|root| replace_reads_with_zero(b, root));
    }
    b.set_value_type(
        var,
        array,
        b.get_globals()
            .get_initializer(var)
            .map(|_| b.intern_null(array)),
    );
}

/// Sets the type of `member` in the block `var` to `ty`, or appends that member, and returns the
/// block's new type.
#[helper]
pub fn set_member_type(
    b: &mut Editor,
    var: Var,
    member: u32,
    ty: Type,
) -> Result<Type, Diagnostic> {
    let old = b
        .get_globals()
        .get_value_type(var)
        .filter(|&old| b.get_globals().get_op(old) == Op::TypeStruct)
        .ok_or("the type of a block is not a struct")?;
    let members: Vec<Type> = b
        .get_globals()
        .get_operands(old)
        .iter()
        .filter_map(|member| member.as_type())
        .collect();
    let mut operands: Vec<Operand> = b.get_globals().get_operands(old).into();
    operands.splice(
        member as usize..operands.len().min(member as usize + 1),
        [ty.into()],
    );
    let new = b.add_distinct_type(Op::TypeStruct, &operands);
    b.set_annotations(new, b.get_globals().get_annotations(old));
    b.release_decl(old.into());
    let initializer = b
        .get_globals()
        .get_initializer(var)
        .and_then(Operand::as_constant)
        .map(|composite| {
            let get_constituent =
                |(index, operand): (u32, &Operand)| match b.get_constituent(composite, index) {
                    Some(constituent) if index != member => constituent,
                    _ => b.intern_null(operand.as_type().unwrap_or(ty)),
                };
            let constituents: Vec<Const> = (0..).zip(&operands).map(get_constituent).collect();
            b.intern_composite(new, &constituents)
        });
    b.set_value_type(var, new, initializer);
    for func in b.collect_functions() {
        b.enter(func);
        let Some(root) = b.get_variable_deref(var) else {
            continue;
        };
        b.set_type(root, b.get_globals().get_type(var));
        for user in b.iter_users(root).collect::<Vec<_>>() {
            b.set_cursor_at(user);
            match user {
                DerefStruct(_, index) if index == member => replace_reads_with_zero(b, user),
                DerefStruct(..) => {}
                Load(..) => {
                    let load_member = |(index, &member_type)| {
                        if index == member {
                            b.intern_null(member_type).into()
                        } else {
                            b.load(b.deref_member(root, index))
                        }
                    };
                    let constituents: Vec<Value> = (0..).zip(&members).map(load_member).collect();
                    b.replace_with(b.construct(old, &constituents));
                }
                _ => {
                    return Err(Diagnostic::new(
                        "a block that needs another member is used as a whole; run `-O` first",
                    )
                    .with_instr(user));
                }
            }
        }
    }
    Ok(new)
}
