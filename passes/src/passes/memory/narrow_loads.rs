use crate::analysis::interface_legality::has_nested_type;
use crate::prelude::*;
use smallvec::SmallVec;

/// Loads only the elements of a composite that are extracted, and merges chains of extracts, where
/// that adds no instructions.
///
/// It undoes `widen_loads` and `simplify_composites` where they enabled no optimization, so it runs
/// after them.
#[instr_pass(function_local)]
pub fn narrow_loads(b: &mut Editor, instr: Instr) {
    match instr {
        CompositeExtract(..) if has_only_extract_users(b.as_view(), instr) => {
            for user in b.iter_users(instr).collect::<SmallVec<Instr, 4>>() {
                let operands: SmallVec<Operand, 6> = b
                    .get_operands(instr)
                    .iter()
                    .chain(&b.get_operands(user)[1..])
                    .copied()
                    .collect();
                b.set_operands(user, &operands);
            }
            b.remove(instr);
        }
        Load(pointer) if is_narrowing_profitable(b.as_view(), instr, pointer) => {
            for user in b.iter_users(instr).collect::<SmallVec<Instr, 4>>() {
                let path: SmallVec<u32, 4> = b
                    .get_operands(user)
                    .iter()
                    .filter_map(|index| b.get_globals().get_literal_word(*index))
                    .collect();
                let element_pointer = path
                    .into_iter()
                    .fold(pointer, |parent, index| b.deref_constituent(parent, index));
                b.replace_instr(user, b.load(element_pointer));
            }
            b.remove(instr);
        }
        _ => {}
    }
}

fn has_only_extract_users(ir: View<'_>, instr: Instr) -> bool {
    ir.is_used(instr)
        && ir
            .iter_users(instr)
            .all(|user| ir.get_op(user) == Op::CompositeExtract)
}

/// Whether narrowing `load` adds no instructions. Each narrow load needs an access chain, and the
/// wide load needs one unless `pointer` is a variable.
fn is_narrowing_profitable(ir: View<'_>, load: Instr, pointer: Value) -> bool {
    let ty = ir.get_type(load);
    if !has_only_extract_users(ir, load)
        || !ir.is_ordinary_access(load)
        || ir.get_pointee_type(pointer).is_none()
        || ir.globals.get_element_count(ty).is_none()
    {
        return false;
    }
    let has_chain = matches!(ir.get_def_op(pointer), Op::DerefStruct | Op::DerefArray);
    let extract_count = ir.iter_users(load).count();
    let saved_instr_count = 1 + usize::from(has_chain);
    if extract_count < saved_instr_count
        || extract_count == saved_instr_count && ir.globals.get_op(ty) != Op::TypeVector
    {
        return true;
    }
    // A translator must support every loaded type, including that of a member that is never
    // extracted.
    let is_optional_type = |ty| {
        ir.globals
            .get_shape(ty)
            .is_some_and(|shape| shape.scalar != Scalar::Bool && shape.scalar.get_bit_width() != 32)
    };
    let has_optional_type = |ty| has_nested_type(ir.globals, ty, is_optional_type);
    ir.globals.get_op(ty) == Op::TypeStruct
        && has_optional_type(ty)
        && !ir
            .iter_users(load)
            .any(|user| has_optional_type(ir.get_type(user)))
}
