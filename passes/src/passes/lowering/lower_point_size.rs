use crate::prelude::*;

/// Clamps each value that is written to the `PointSize` output.
#[instr_pass(validated, changes_behavior)]
pub fn lower_point_size(
    b: &mut Editor,
    instr: Instr,
    /// The smallest size.
    #[option(default = 1.0)]
    min: f32,
    /// The largest size.
    #[option(default = 64.0)]
    max: f32,
) -> Result<(), Diagnostic> {
    let (Store(target, ..) | CopyMemory(target, ..)) = instr else {
        return Ok(());
    };
    if min > max {
        return Err(format!("`min` is {min}, which exceeds `max`, {max}").into());
    }
    if b.get_modes(target) != Modes::OUTPUT {
        return Ok(());
    }
    if let Store(_, size, ..) = instr
        && is_point_size(b.as_view(), target)
    {
        b.set_operand(instr, 1, b.fclamp(size, min, max));
    } else {
        b.set_cursor_after(instr);
        clamp_in_memory(b, target, min, max);
    }
    Ok(())
}

/// Clamps the point size at or within `target`, which was just written.
#[helper]
fn clamp_in_memory(b: &mut Editor, target: Value, min: f32, max: f32) {
    let Some(ty) = b.get_pointee_type(target) else {
        return;
    };
    let member_count = if b.get_globals().get_op(ty) == Op::TypeStruct {
        b.get_globals().get_element_count(ty)
    } else {
        None
    };
    let member = (0..member_count.unwrap_or(0))
        .find(|&member| has_point_size(b.get_globals(), ty.into(), Some(member)));
    let pointer = match member {
        Some(member) => b.deref_member(target, member),
        None if is_point_size(b.as_view(), target) => target,
        None => return,
    };
    b.store(pointer, b.fclamp(b.load(pointer), min, max));
}

#[helper]
fn is_point_size(ir: View, pointer: Value) -> bool {
    let is_scalar = ir
        .get_pointee_type(pointer)
        .is_some_and(|ty| !ir.globals.is_aggregate(ty));
    is_scalar
        && match pointer {
            DerefStruct(block, member) => ir
                .get_pointee_type(block)
                .is_some_and(|ty| has_point_size(ir.globals, ty.into(), Some(member))),
            _ => ir
                .get_root_variable(pointer)
                .is_some_and(|var| has_point_size(ir.globals, var.into(), None)),
        }
}

fn has_point_size(globals: &Globals, decl: Decl, member: Option<u32>) -> bool {
    globals.get_decoration_word(decl, member, Decoration::BuiltIn) == Some(BuiltIn::PointSize.0)
}
