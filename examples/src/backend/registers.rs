//! An analysis of the registers that a function needs, and a pass that reports it.

use crate::target::selected;
use shadewright::prelude::*;

/// The number of virtual registers of a function.
#[derive(PartialEq)]
pub struct RegisterCount(usize);

impl Analysis for RegisterCount {
    const INVALIDATED_BY: Effects = Effects::INSERT.union(Effects::REMOVE);

    fn compute(ir: View<'_>) -> Self {
        RegisterCount(
            ir.iter_all_instrs()
                .filter(|&instr| ir.get_op(instr) == Op::Register)
                .count(),
        )
    }
}

/// Returns the register count of each function.
#[function_pass(without(ssa), requires(selected))]
pub fn count_registers(_b: &mut Editor, count: &RegisterCount) -> Result<usize, Diagnostic> {
    Ok(count.0)
}
