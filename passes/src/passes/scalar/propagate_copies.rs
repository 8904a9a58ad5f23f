use crate::prelude::*;

/// Replaces copies, no-op casts, and phis with one distinct source, by that source.
#[instr_pass(function_local)]
pub fn propagate_copies(b: &mut Editor, instr: Instr) {
    match instr {
        CopyObject(source) => b.replace_with(source),
        DerefCast(source @ Deref(..)) if b.get_type(source) == b.get_type(instr) => {
            b.replace_with(source)
        }
        CopyLogical(CopyLogical(source)) if b.get_type(source) == b.get_type(instr) => {
            b.replace_with(source)
        }
        CopyLogical(CopyLogical(source)) => b.set_operand(instr, 0, source),
        Phi(..) if let Some(source) = find_unique_source(b.as_view(), instr) => {
            b.replace_with(source)
        }
        _ => {}
    }
}

/// The value that `phi` always equals. Undefined sources are ignored if that value dominates it.
fn find_unique_source(ir: View<'_>, phi: Instr) -> Option<Value> {
    let mut defined = None;
    let mut undefined = None;
    for source in ir.iter_args(phi).filter(|&source| source != phi) {
        if ir.is_undef(source) {
            undefined = Some(source);
        } else if defined.replace(source).is_some_and(|other| other != source) {
            return None;
        }
    }
    match (defined.and_then(Value::as_instr), undefined) {
        (Some(def), Some(_)) => {
            let def_block = ir.block_of(def);
            let block = ir.block_of(phi);
            if def_block != block && ir.dominance().dominates(def_block, block) {
                defined
            } else {
                None
            }
        }
        _ => defined.or(undefined),
    }
}
