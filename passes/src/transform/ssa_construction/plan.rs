//! Which variables can be promoted, and where they may need phis.

use super::budget::{PhiSourceBudget, UNBUDGETED_PHI_COUNT, compute_phi_budget};
use crate::deref::{get_constant_index, is_non_volatile_access, visit_transitive_uses};
use crate::prelude::*;

/// A variable that is being promoted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(u32);

impl Handle for Slot {
    fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into `Plan::phis`.
#[derive(Clone, Copy)]
pub struct PlannedPhi(u32);

#[derive(Clone, Copy)]
pub struct Phi {
    pub block: Block,
    pub slot: Slot,
    pub built: Option<Instr>,
    pub last_incoming: Option<u32>,
}

#[derive(Default)]
pub struct Plan {
    pub variables: Vec<(Var, Instr)>,
    /// Every deref of a promoted variable.
    pub derefs: Vec<Instr>,
    pub deref_slots: Table<Instr, Option<Slot>>,
    /// Sorted by block, with each block's range.
    phis: Vec<Phi>,
    ranges: Table<Block, (u32, u32)>,
}

impl Plan {
    /// Returns `None` if no variable can be promoted. Only types that `can_merge` accepts get phis.
    pub fn new(
        ir: View<'_>,
        first_decl_index: usize,
        can_merge: impl Fn(Type) -> bool,
    ) -> Option<Self> {
        let mut inserter = PhiInserter::default();
        let plan = Self::with_inserter(ir, first_decl_index, &can_merge, &mut inserter);
        if inserter.remaining_phi_count != Some(0) {
            return plan;
        }
        // The budget is exhausted, so plan again with a remaining budget of zero. Otherwise each
        // later run would promote a few more variables, which takes quadratic time.
        Self::with_inserter(ir, first_decl_index, &can_merge, &mut inserter)
    }

    fn with_inserter(
        ir: View<'_>,
        first_decl_index: usize,
        can_merge: impl Fn(Type) -> bool,
        inserter: &mut PhiInserter,
    ) -> Option<Self> {
        let locals = ir.iter_variable_derefs().filter(|root| {
            root.0.index() >= first_decl_index && ir.globals.get_mode(root.0) == Modes::FUNCTION
        });
        let count = Some(locals.clone().count()).filter(|&count| count > 0)?;
        let mut plan = Self {
            variables: Vec::with_capacity(count),
            derefs: Vec::with_capacity(count * 4),
            ..Self::default()
        };
        let mut budget = PhiSourceBudget::default();
        let mut accesses = Vec::with_capacity(32);
        for (var, root) in locals {
            let first_deref_index = plan.derefs.len();
            let first_phi_index = plan.phis.len();
            let slot = Slot::from_index(plan.variables.len());
            accesses.clear();
            let is_promotable = collect_accesses(ir, var, root, &mut plan.derefs, &mut accesses)
                && inserter.insert_phis(ir, slot, root, &accesses, &mut plan.phis)
                && (plan.phis.len() == first_phi_index
                    || ir.get_pointee_type(root).is_some_and(&can_merge)
                        && budget.reserve_sources(ir, &plan.phis[first_phi_index..]));
            if is_promotable {
                if plan.variables.is_empty() {
                    plan.deref_slots = Table::with_value(ir.get_instr_capacity(), None);
                }
                plan.derefs[first_deref_index..]
                    .iter()
                    .for_each(|&deref| plan.deref_slots[deref] = Some(slot));
                plan.variables.push((var, root));
            } else {
                plan.derefs.truncate(first_deref_index);
                plan.phis.truncate(first_phi_index);
            }
        }
        plan.phis.sort_unstable_by_key(|phi| (phi.block, phi.slot));
        let mut start = 0;
        for block_phis in plan
            .phis
            .chunk_by(|first, second| first.block == second.block)
        {
            *plan.ranges.entry(block_phis[0].block) = (start, start + block_phis.len() as u32);
            start += block_phis.len() as u32;
        }
        (!plan.variables.is_empty()).then_some(plan)
    }

    pub fn get_phi_count(&self) -> usize {
        self.phis.len()
    }

    pub fn get_block_phis(&self, block: Block) -> impl Iterator<Item = PlannedPhi> + use<> {
        let (start, end) = self.ranges.get_or_default(block);
        (start..end).map(PlannedPhi)
    }

    pub fn get_phi(&self, planned: PlannedPhi) -> &Phi {
        &self.phis[planned.0 as usize]
    }

    pub fn get_phi_mut(&mut self, planned: PlannedPhi) -> &mut Phi {
        &mut self.phis[planned.0 as usize]
    }
}

/// Appends the derefs of `var` to `derefs` and its loads and stores to `accesses`, and returns
/// whether it has no other uses.
fn collect_accesses(
    ir: View<'_>,
    var: Var,
    root: Instr,
    derefs: &mut Vec<Instr>,
    accesses: &mut Vec<Instr>,
) -> bool {
    derefs.push(root);
    ir.globals.get_op(var) == Op::Variable
        && ir
            .globals
            .get_initializer(var)
            .is_none_or(|initializer| initializer.as_constant().is_some())
        && visit_transitive_uses(ir, root, |used| {
            if !matches!(ir.get_op(used.user), Op::DerefStruct | Op::DerefArray) {
                accesses.push(used.user);
                return is_non_volatile_access(ir, used);
            }
            derefs.push(used.user);
            let parent = ir.get_pointee_type(ir.get_arg(used.user, 0));
            get_constant_index(ir, used.user).is_some()
                || parent.is_some_and(|parent| ir.globals.get_op(parent) == Op::TypeVector)
        })
}

/// Plans phis at iterated dominance frontiers, which it computes when they are first needed.
#[derive(Default)]
struct PhiInserter {
    frontiers: Option<DominanceFrontiers>,
    remaining_phi_count: Option<usize>,
}

impl PhiInserter {
    /// Plans the phis of one variable, and returns whether they are within the budget.
    fn insert_phis(
        &mut self,
        ir: View<'_>,
        slot: Slot,
        root: Instr,
        accesses: &[Instr],
        phis: &mut Vec<Phi>,
    ) -> bool {
        if ir.get_block_capacity() == 1
            || accesses
                .iter()
                .all(|&access| ir.get_op(access) == Op::Store)
        {
            return true;
        }
        let dom = ir.dominance();
        let scope = find_scope_block(ir, root, accesses);
        let stores = accesses
            .iter()
            .filter(|&&access| ir.get_op(access) == Op::Store);
        let mut blocks = stores
            .map(|&store| ir.block_of(store))
            .filter(|&block| Some(block) != scope)
            .peekable();
        if blocks.peek().is_none() {
            return true;
        }
        let frontiers = self
            .frontiers
            .get_or_insert_with(|| DominanceFrontiers::new(&ir));
        let first_budgeted_index = phis.len() + UNBUDGETED_PHI_COUNT;
        let mut is_within_budget = true;
        frontiers.visit_iterated_frontier(blocks, |join| {
            if scope.is_some_and(|scope| scope == join || !dom.dominates(scope, join)) {
                return false;
            }
            if phis.len() >= first_budgeted_index {
                let remaining_count = self
                    .remaining_phi_count
                    .get_or_insert_with(|| compute_phi_budget(ir));
                is_within_budget &= *remaining_count > 0;
                *remaining_count = remaining_count.saturating_sub(1);
            }
            if is_within_budget {
                phis.push(Phi {
                    block: join,
                    slot,
                    built: None,
                    last_incoming: None,
                });
            }
            is_within_budget
        });
        is_within_budget
    }
}

/// A block that dominates every access, such that no stored value reaches a load from outside the blocks that it
/// dominates: it is in no loop, or it overwrites the variable before reading it.
fn find_scope_block(ir: View<'_>, root: Instr, accesses: &[Instr]) -> Option<Block> {
    let dom = ir.dominance();
    let blocks = accesses.iter().map(|&access| ir.block_of(access));
    let first_block = blocks
        .clone()
        .min_by_key(|&block| dom.get_preorder_index(block))?;
    let last = blocks.max_by_key(|&block| dom.get_preorder_index(block))?;
    let index = ir.block_index();
    let enclosing = std::iter::successors(Some(first_block), |&inner| {
        index.get_enclosing_construct(inner)
    })
    .find(|&enclosing| dom.dominates(enclosing, last) && dom.dominates(enclosing, first_block))?;
    if index.get_innermost_loop(enclosing).is_none() {
        return Some(enclosing);
    } else if enclosing != first_block {
        return None;
    }
    let is_whole_store =
        |access: Instr| ir.get_op(access) == Op::Store && ir.get_arg(access, 0) == root;
    let first_block_accesses = accesses
        .iter()
        .copied()
        .filter(|&access| ir.block_of(access) == first_block);
    let first = first_block_accesses
        .min_by_key(|&access| ir.get_analysis::<InstrIndex>().get_index(access))?;
    is_whole_store(first).then_some(first_block)
}
