use crate::analysis::demanded_components::{
    DemandedComponents, forwards_components, get_operand_demand, to_mask,
};
use crate::prelude::*;

/// Removes the vector components that nothing reads, also through phis and arithmetic.
#[function_pass(
    matches(CompositeInsert, CompositeConstruct, VectorShuffle),
    function_local
)]
pub fn remove_unused_components(b: &mut Editor) {
    if !b
        .iter_all_instrs()
        .any(|instr| ignores_components(b.as_view(), instr))
    {
        return;
    }
    let demand = DemandedComponents::compute_demand(b.as_view());
    for instr in demand
        .vector_builders
        .iter()
        .copied()
        .rev()
        .filter(|&instr| demand.get_mask(instr) != 0)
    {
        match instr {
            CompositeInsert(_, vector, component)
                if demand.get_mask(instr) & to_mask(component) == 0 =>
            {
                b.replace_instr(instr, vector)
            }
            _ => {
                for position in 0..b.iter_args(instr).count() {
                    let arg = b.get_arg(instr, position);
                    let is_repeated = b.iter_args(instr).filter(|&other| other == arg).count() > 1;
                    if arg.as_instr().is_some()
                        && !is_repeated
                        && get_operand_demand(b.as_view(), instr, position, demand.get_mask(instr))
                            == 0
                    {
                        b.set_operand(instr, position, b.intern_undef(b.get_type(arg)));
                    }
                }
            }
        }
    }
}

/// Whether `instr` ignores components of a vector that is computed componentwise.
#[inline]
fn ignores_components(ir: View<'_>, instr: Instr) -> bool {
    let is_forwarding = |value: Value| {
        value
            .as_instr()
            .is_some_and(|def| forwards_components(ir, def))
    };
    matches!(
        ir.get_op(instr),
        Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle
    ) && ir.iter_args(instr).any(is_forwarding)
}
