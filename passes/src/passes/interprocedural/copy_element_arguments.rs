use crate::prelude::*;
use rustc_hash::FxHashMap;

/// Passes a temporary variable to a call in place of a pointer into a local variable, and copies the value in and out.
/// SPIR-V requires such an argument to be a whole variable or a parameter.
#[instr_pass]
pub fn copy_element_arguments(b: &mut Editor, instr: Instr) {
    if let FunctionCall(..) = instr {
        let mut temporaries = FxHashMap::<Value, Instr>::default();
        for position in 1..b.get_operands(instr).len() {
            let argument = b.get_arg(instr, position);
            if argument
                .as_instr()
                .is_some_and(|def| b.is_element_deref(def))
                && b.get_modes(argument) == Modes::FUNCTION
                && let Some(ty) = b.get_pointee_type(argument)
            {
                let temporary = *temporaries
                    .entry(argument)
                    .or_insert_with(|| copy_around_call(b, instr, argument, ty));
                b.set_operand(instr, position, temporary);
            }
        }
    }
}

#[helper]
fn copy_around_call(b: &mut Editor, call: Instr, pointer: Value, ty: Type) -> Instr {
    let temporary = b.add_local(ty, None, AnnotationList::NONE);
    b.set_cursor_before(call);
    b.store(temporary, b.load(pointer));
    b.set_cursor_after(call);
    b.store(pointer, b.load(temporary));
    temporary
}
