use crate::deref::get_constant_index;
use crate::prelude::*;

/// Loads the whole vector for a component of read-only memory, so that its components share one
/// load.
#[instr_pass(function_local)]
pub fn widen_loads(b: &mut Editor, instr: Instr) {
    if let Load(element_deref @ DerefArray(vector, Uint(_))) = instr
        && b.get_pointee_type(vector)
            .is_some_and(|ty| b.get_globals().get_op(ty) == Op::TypeVector)
        && b.get_shape(instr)
            .is_some_and(|shape| shape.scalar.get_bit_width() >= 32)
        && b.is_deterministic(instr)
        && let Some(component) = get_constant_index(b.as_view(), element_deref)
    {
        // Only the accessed pointer needs the `NonUniform` flag.
        if let Some(vector_deref) = vector
            .as_instr()
            .filter(|&vector_deref| b.get_op(vector_deref) != Op::DerefVar)
        {
            b.set_flags(
                vector_deref,
                b.flags(vector_deref) | b.flags(element_deref) & Flags::NON_UNIFORM,
            );
        }
        b.replace_with(b.extract(b.load(vector), &[component]));
    }
}
