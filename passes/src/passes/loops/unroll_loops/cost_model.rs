//! The cost model of full unrolling: the size of each copy of a loop body once its induction
//! variables are constants.

use crate::analysis::code_size::count_emitted_instrs;
use crate::deref::{is_non_volatile_access, visit_transitive_uses};
use crate::prelude::*;

/// How unrolling changes the cost of an instruction, cheapest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum CostClass {
    /// The instruction folds to a constant in each copy.
    Folded,
    /// The instruction is loop-invariant, so all copies share one instance.
    #[default]
    Shared,
    /// The instruction is repeated in each copy.
    Repeated,
}

#[derive(Default)]
pub struct CostModel {
    cost_classes: Table<Instr, CostClass>,
    /// A cache, indexed by the deref of a local variable.
    is_promotable: Table<Instr, Option<bool>>,
}

impl CostModel {
    /// Whether unrolling reduces code size, or makes a local array promotable to SSA values for at
    /// most `growth` more instructions.
    pub fn is_profitable(
        &mut self,
        ir: View<'_>,
        loops: &LoopAnalysis,
        candidate: &Loop,
        trip_count: u64,
        growth: u32,
    ) -> bool {
        let blocks = ir
            .block_index()
            .get_blocks_between(candidate.header, candidate.merge);
        // The jump into the loop, and the label of its merge block.
        let mut size_before = 2;
        let mut size_after = 0;
        let mut promotes_array = false;
        for &block in blocks {
            for instr in ir.instrs(block) {
                let mut cost_class = self.classify_instr(ir, candidate, instr);
                *self.cost_classes.entry(instr) = cost_class;
                let mut size = count_emitted_instrs(ir, instr);
                size_before += size;
                if matches!(
                    ir.get_op(instr),
                    Op::Load | Op::Store | Op::DerefArray | Op::DerefStruct
                ) && self.is_in_promotable_array(ir, loops, ir.get_arg(instr, 0))
                {
                    promotes_array = true;
                    cost_class = CostClass::Folded;
                }
                if block == candidate.header && ir.get_op(instr) == Op::Phi
                    || ir.get_op(instr) == Op::Branch && block == candidate.latch
                {
                    size = 0;
                }
                size_after += size * [0, 1, trip_count.max(1)][cost_class as usize];
            }
        }
        blocks
            .iter()
            .flat_map(|&block| ir.body.instrs(block))
            .for_each(|instr| self.cost_classes[instr] = CostClass::Shared);
        size_after < size_before || promotes_array && size_after < size_before + u64::from(growth)
    }

    fn classify_instr(&self, ir: View<'_>, candidate: &Loop, instr: Instr) -> CostClass {
        let classify_value = |value: Value| match value.as_constant() {
            Some(constant) if !ir.globals.is_specializable(constant) => CostClass::Folded,
            _ => value.as_instr().map_or(CostClass::Shared, |def| {
                self.cost_classes.get_or_default(def)
            }),
        };
        let max_operand_class = ir
            .iter_args(instr)
            .map(classify_value)
            .max()
            .unwrap_or(CostClass::Repeated);
        // An instruction with a folded operand that is not yet a constant differs between copies.
        let differs_between_copies = ir
            .iter_args(instr)
            .any(|arg| arg.as_instr().is_some() && classify_value(arg) == CostClass::Folded);
        let unfolded_class = if differs_between_copies {
            CostClass::Repeated
        } else {
            max_operand_class.max(CostClass::Shared)
        };
        match ir.get_op(instr) {
            Op::Phi if is_constant_induction(ir, candidate, instr) => CostClass::Folded,
            Op::Phi => CostClass::Repeated,
            Op::BranchConditional | Op::Switch if max_operand_class == CostClass::Folded => {
                CostClass::Folded
            }
            Op::Branch
                if ir
                    .get_single_successor(ir.block_of(instr))
                    .and_then(|to| ir.get_single_predecessor(to))
                    .is_some() =>
            {
                CostClass::Folded
            }
            Op::Select if classify_value(ir.get_arg(instr, 0)) == CostClass::Folded => {
                CostClass::Folded
            }
            op if op.get_kind() == Kind::Alu && max_operand_class == CostClass::Folded => {
                CostClass::Folded
            }
            _ if ir.is_repeatable(instr) => unfolded_class,
            _ => CostClass::Repeated,
        }
    }

    /// Whether `pointer` is into a local variable whose dynamic indices all depend only on
    /// induction variables of loops with a low trip count.
    fn is_in_promotable_array(
        &mut self,
        ir: View<'_>,
        loops: &LoopAnalysis,
        pointer: Value,
    ) -> bool {
        let Some(root) = ir.get_def_with_op(ir.get_deref_root(pointer), Op::DerefVar) else {
            return false;
        };
        let is_promotable = || {
            visit_transitive_uses(ir, root, |used| match ir.get_op(used.user) {
                Op::DerefArray => is_constant_after_unrolling(
                    ir,
                    loops,
                    ir.get_arg(used.user, 1),
                    MAX_INDEX_DEPTH,
                ),
                _ => ir.is_element_deref(used.user) || is_non_volatile_access(ir, used),
            })
        };
        ir.get_modes(root) == Modes::FUNCTION
            && *self
                .is_promotable
                .entry(root)
                .get_or_insert_with(is_promotable)
    }
}

/// How many operations deep an index is traced to its induction variables.
const MAX_INDEX_DEPTH: u32 = 4;
/// A loop with a higher trip count is not expected to be unrolled to promote an array.
const MAX_PROMOTION_TRIP_COUNT: u64 = 16;

fn is_constant_after_unrolling(
    ir: View<'_>,
    loops: &LoopAnalysis,
    index: Value,
    depth: u32,
) -> bool {
    let Some(def) = index.as_instr() else {
        return ir.get_bits(index).is_some();
    };
    if ir.get_op(def) != Op::Phi {
        return depth > 0
            && ir.get_op(def).can_evaluate()
            && ir
                .iter_args(def)
                .all(|arg| is_constant_after_unrolling(ir, loops, arg, depth - 1));
    }
    loops
        .get_innermost_loop(ir.block_of(def))
        .is_some_and(|enclosing_loop| {
            enclosing_loop
                .trip_count
                .get_upper_bound()
                .is_some_and(|trip_count| trip_count <= MAX_PROMOTION_TRIP_COUNT)
                && !enclosing_loop
                    .loop_control
                    .contains(LoopControl::DontUnroll)
                && is_constant_induction(ir, enclosing_loop, def)
        })
}

fn is_constant_induction(ir: View<'_>, enclosing_loop: &Loop, phi: Instr) -> bool {
    let has_constant_start_and_step = |induction: &Induction| {
        ir.get_bits(induction.initial)
            .and(ir.get_bits(induction.step))
            .is_some()
    };
    enclosing_loop
        .inductions
        .iter()
        .any(|induction| induction.phi == phi && has_constant_start_and_step(induction))
}
