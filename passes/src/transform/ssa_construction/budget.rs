//! Budgets for phis and their sources. Without them, their number could be the number of live
//! variables times the nesting depth, or times the number of exits.

use super::plan::Phi;
use crate::prelude::*;

/// A phi with at most this many sources is always built.
const MAX_SMALL_PHI_SOURCE_COUNT: usize = 16;
/// Larger phis may have this many sources in one function, plus one for each instruction.
const BASE_SOURCE_BUDGET: usize = 1 << 15;

/// Each variable may always plan this many phis, which is linear in the number of variables.
pub const UNBUDGETED_PHI_COUNT: usize = 16;
/// Beyond those, a function may plan this many phis, plus [`PHIS_PER_INSTR`] for each other
/// instruction. If it needs more, as with many variables in deeply nested constructs, the variables
/// with many phis stay in memory.
const BASE_PHI_BUDGET: usize = 1 << 14;
/// Real shaders plan less than one phi for each instruction.
const PHIS_PER_INSTR: usize = 2;

/// How many more phis the function may plan.
pub fn compute_phi_budget(ir: View<'_>) -> usize {
    let phi_count = ir
        .iter_all_blocks()
        .flat_map(|block| ir.body.iter_phis(block))
        .count();
    (BASE_PHI_BUDGET + PHIS_PER_INSTR * (ir.instr_count() - phi_count)).saturating_sub(phi_count)
}

/// How many more sources the large phis of a function may have.
#[derive(Default)]
pub struct PhiSourceBudget {
    remaining: Option<usize>,
    /// The cached cost of a phi in each block.
    costs: Table<Block, Option<usize>>,
}

impl PhiSourceBudget {
    /// Deducts the cost of `phis`, those of one variable, or returns false if it exceeds the
    /// budget.
    pub fn reserve_sources(&mut self, ir: View<'_>, phis: &[Phi]) -> bool {
        let is_large = |phi: &&Phi| {
            ir.iter_incoming(phi.block)
                .nth(MAX_SMALL_PHI_SOURCE_COUNT)
                .is_some()
        };
        let get_cost = |block| {
            if ir.can_have_phis(block) {
                ir.iter_incoming(block).count()
            } else {
                usize::MAX
            }
        };
        let costs = phis.iter().filter(is_large).map(|phi| {
            *self
                .costs
                .entry(phi.block)
                .get_or_insert_with(|| get_cost(phi.block))
        });
        let cost = costs.fold(0, usize::saturating_add);
        if cost == 0 {
            return true;
        }
        let remaining = self.remaining.get_or_insert_with(|| {
            let existing = ir
                .iter_all_blocks()
                .flat_map(|block| ir.body.iter_phis(block))
                .map(|phi| ir.get_operands(phi).len() / 2);
            (BASE_SOURCE_BUDGET + ir.instr_count()).saturating_sub(
                existing
                    .filter(|&sources| sources > MAX_SMALL_PHI_SOURCE_COUNT)
                    .sum(),
            )
        });
        remaining
            .checked_sub(cost)
            .map(|rest| *remaining = rest)
            .is_some()
    }
}
