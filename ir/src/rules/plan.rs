//! Decides whether a matched rule may fire, and then builds its result.

use super::matching::Match;
use crate::edit::EditState;
use crate::ir::{Flags, Inspect, Instr, Operand, Type, TypeKind, Value, Version, View};
use crate::semantics::Semantics;
use shadewright_ops::rule::{Rule, Shapes, Size, Term, TermId};
use shadewright_ops::{ConstantValue, Op, Props, Scalar, Shape, Signedness};
use smallvec::SmallVec;

/// The range of magnitudes that `RelaxedPrecision` guarantees to represent.
const RELAXED_RANGE: std::ops::Range<f64> = 1.0 / 16384.0..16384.0;

/// A rewrite that is fully checked, but not yet applied.
#[derive(Default)]
pub(super) struct Plan {
    shapes: Shapes,
    /// The constants of the result that the pattern does not bind.
    constants: SmallVec<(TermId, ConstantValue), 2>,
    /// The operations to build, operands first.
    operations: SmallVec<TermId, 4>,
    /// The terms of the pattern that the result uses, one bit for each.
    reused_mask: u32,
    added_size: Size,
}

impl Plan {
    #[inline(never)]
    pub(super) fn new(ir: View<'_>, rule_match: &Match) -> Option<Plan> {
        let rule = rule_match.rule;
        let mut plan = Plan::default();
        let is_reuse = rule.result < rule.root;
        let needs_cast = is_reuse
            && ir.get_type(rule_match.get_value(rule.result)) != ir.get_type(rule_match.root);
        // Reuse is also valid for types without a shape, such as a selection between structs.
        if is_reuse && !needs_cast && rule.guards.is_empty() {
            return (!eliminates_finiteness_test(ir, rule_match)).then_some(plan);
        }
        if !rule.may_grow
            && count_new_instrs(rule, rule.result) > count_removable_instrs(ir, rule_match)
        {
            return None;
        }
        for id in 0..=rule.root {
            plan.shapes[id] = ir.get_shape(rule_match.get_value(id))?;
        }
        rule.complete_typing(&mut plan.shapes).ok()?;
        if !rule.are_guards_satisfied(&plan.shapes, &|id| rule_match.get_constant(ir, id)) {
            return None;
        }
        plan.add_term(ir, rule_match, rule.result)?;
        if needs_cast {
            let is_same_cast = ir.get_op(rule_match.root) == Op::Bitcast
                && ir.get_arg(rule_match.root, 0) == rule_match.get_value(rule.result);
            if is_same_cast || !has_arithmetic(ir, plan.shapes[rule.root]) {
                return None;
            }
            plan.added_size += Size::from_op(Op::Bitcast, 1);
        }
        let is_rejected = !rule.may_grow && plan.is_more_costly(ir, rule_match)
            || !plan.operations.is_empty() && loses_precision(ir, rule_match)
            || plan.may_overflow(ir, rule_match)
            || plan.exposes_poison(ir, rule_match)
            || eliminates_finiteness_test(ir, rule_match);
        (!is_rejected).then_some(plan)
    }

    /// Whether the result has a new intermediate value in a float type of narrow range, as
    /// `(x + y) * z` has and `x * z + y * z` has not. An implementation may expand `FMix` likewise.
    fn may_overflow(&self, ir: View<'_>, rule_match: &Match) -> bool {
        let is_mix = |&id: &TermId| matches!(rule_match.rule.get_term(id), Term::Op(Op::FMix, _));
        rule_match.rule.is_inexact
            && (self.operations.len() > 1 || self.operations.iter().any(is_mix))
            && rule_match
                .iter_instrs()
                .any(|(_, instr)| ir.has_narrow_range(instr))
    }

    /// Whether the result computes with a value that may be poison, and that a select of the
    /// pattern guards: `Select(c, x, false)` blocks the propagation of poison from `x`, and
    /// `LogicalAnd(c, x)` does not.
    fn exposes_poison(&self, ir: View<'_>, rule_match: &Match) -> bool {
        let rule = rule_match.rule;
        if self.operations.is_empty()
            || rule_match
                .iter_instrs()
                .all(|(_, instr)| ir.get_op(instr) != Op::Select)
        {
            return false;
        }
        let exposed = get_unguarded_terms(rule_match, rule.result)
            & !get_unguarded_terms(rule_match, rule.root);
        (0..rule.root)
            .any(|id| exposed >> id & 1 != 0 && ir.may_be_poison(rule_match.get_value(id)))
    }

    /// Adds the result term `id` and its operands to the plan.
    fn add_term(&mut self, ir: View<'_>, rule_match: &Match, id: TermId) -> Option<()> {
        let rule = rule_match.rule;
        if id <= rule.root {
            self.reused_mask |= 1 << id;
        } else if rule.is_constant(id) {
            let value =
                rule.evaluate_term(id, &self.shapes, &|id| rule_match.get_constant(ir, id))?;
            if !has_arithmetic(ir, value.get_shape())
                || can_round(rule_match, id) && !is_safe_rounding(rule_match, &value)
            {
                return None;
            }
            if (0..rule.root).all(|id| rule_match.get_constant(ir, id) != Some(value)) {
                self.added_size += Size::CONSTANT;
            }
            self.constants.push((id, value));
        } else if let Term::Op(op, operands) = rule.get_term(id) {
            operands
                .iter()
                .try_for_each(|&operand| self.add_term(ir, rule_match, operand))?;
            self.is_valid(ir, rule_match, id, op).then_some(())?;
            self.added_size += Size::from_op(op, operands.len());
            self.operations.push(id);
        }
        Some(())
    }

    /// The type of a term. A new one takes that of the outermost matched value with its shape, if there is one.
    fn find_type(&self, ir: View<'_>, rule_match: &Match, id: TermId) -> Option<Type> {
        let find_same_shape = || {
            (0..=rule_match.rule.root)
                .rev()
                .find(|&other| self.shapes[other] == self.shapes[id])
        };
        let template = if id <= rule_match.rule.root {
            id
        } else {
            find_same_shape()?
        };
        Some(ir.get_type(rule_match.get_value(template)))
    }

    /// Whether `op` satisfies the SPIR-V constraints that shapes do not express.
    fn is_valid(&self, ir: View<'_>, rule_match: &Match, id: TermId, op: Op) -> bool {
        let operands = rule_match.rule.get_operands(id);
        let ty = self.find_type(ir, rule_match, id);
        let has_result_type = |&operand: &TermId| self.find_type(ir, rule_match, operand) == ty;
        let is_signed = |ty| {
            matches!(
                ir.globals.get_type_kind(ir.globals.get_scalar_type(ty)),
                TypeKind::Int { signed: true, .. }
            )
        };
        let is_signedness_valid = match op
            .get_signature()
            .map_or(Signedness::Any, |signature| signature.get_signedness())
        {
            Signedness::Any => op != Op::Select || operands[1..].iter().all(has_result_type),
            Signedness::Same => operands[..if op == Op::BitFieldInsert { 2 } else { 1 }]
                .iter()
                .all(has_result_type),
            Signedness::UnsignedResult => !ty.is_some_and(is_signed),
            Signedness::Unsigned => {
                !ty.is_some_and(is_signed) && operands.iter().all(has_result_type)
            }
        };
        let has_scalar_condition = op == Op::Select
            && self.shapes[operands[0]].get_component_count()
                != self.shapes[id].get_component_count();
        let is_supported = matches!(op, Op::UConvert | Op::SConvert | Op::FConvert)
            || operands
                .iter()
                .chain([&id])
                .all(|&term| has_arithmetic(ir, self.shapes[term]));
        // naga rejects vector logic and unsigned negation, so a rule may build one only if its
        // pattern matched one.
        let is_untranslatable = |op, id| match op {
            Op::LogicalAnd | Op::LogicalOr => self.shapes[id].rows > 1,
            Op::SNegate => !self.find_type(ir, rule_match, id).is_some_and(is_signed),
            _ => false,
        };
        let is_translatable = !is_untranslatable(op, id)
            || rule_match
                .iter_instrs()
                .any(|(id, instr)| is_untranslatable(ir.get_op(instr), id));
        is_signedness_valid
            && is_translatable
            && is_supported
            && (!has_scalar_condition || ir.globals.get_header().version >= Version::V1_4)
    }

    /// Whether the result is larger, or has a higher machine cost, than the matched instructions
    /// that are dead after the rewrite.
    fn is_more_costly(&self, ir: View<'_>, rule_match: &Match) -> bool {
        let mut size = Size::default();
        let mut machine_cost = 0;
        let mut dead_instrs = SmallVec::<Instr, 8>::new();
        let is_reused = |instr: Instr| {
            (0..rule_match.rule.root)
                .any(|id| self.reused_mask >> id & 1 != 0 && rule_match.get_value(id) == instr)
        };
        for (id, instr) in rule_match.iter_instrs() {
            if instr == rule_match.root
                || ir.iter_users(instr).all(|user| dead_instrs.contains(&user))
                    && !is_reused(instr)
                    && !dead_instrs.contains(&instr)
            {
                size += Size::from_op(ir.get_op(instr), rule_match.rule.get_operands(id).len());
                machine_cost += self.get_machine_cost(ir, rule_match, id);
                dead_instrs.push(instr);
            }
        }
        let added_costs = self
            .operations
            .iter()
            .map(|&id| self.get_machine_cost(ir, rule_match, id));
        self.added_size.exceeds(size) || added_costs.sum::<u32>() > machine_cost
    }

    fn get_machine_cost(&self, ir: View<'_>, rule_match: &Match, id: TermId) -> u32 {
        let rule = rule_match.rule;
        let Term::Op(op, operands) = rule.get_term(id) else {
            return 0;
        };
        let is_constant = |&operand: &TermId| {
            rule.is_constant(operand)
                || operand < rule.root && rule_match.get_constant(ir, operand).is_some()
        };
        op.get_machine_cost(
            self.shapes[id],
            self.shapes[operands[0]],
            operands.get(1).is_some_and(is_constant),
        )
    }

    pub(super) fn apply_plan(self, state: &mut EditState, mut rule_match: Match) {
        state.set_cursor_at(rule_match.root);
        for (id, value) in &self.constants {
            let ty = self.declare_type(state, &rule_match, *id);
            rule_match.values[usize::from(*id)] = Some(
                state
                    .get_globals_mut()
                    .intern_constant(ty, value.get_bits())
                    .into(),
            );
        }
        for &id in &self.operations {
            let Term::Op(op, operands) = rule_match.rule.get_term(id) else {
                unreachable!("only operations are listed")
            };
            let operands: SmallVec<Value, 4> = operands
                .iter()
                .map(|&operand| rule_match.get_value(operand))
                .collect();
            let ty = self.declare_type(state, &rule_match, id);
            let new_value = state.build_arithmetic(op, Some(ty), &operands);
            if op.get_props().contains(Props::FLOAT)
                && let Some(instr) = new_value.as_instr()
            {
                state.body.get_data_mut(instr).flags |=
                    rule_match.float_flags & (Flags::EXACT | Flags::NO_CONTRACTION);
            }
            rule_match.values[usize::from(id)] = Some(new_value);
        }
        let mut result = rule_match.get_value(rule_match.rule.result);
        let ty = state.body.get_result_type(rule_match.root);
        if state.as_view().get_type(result) != ty {
            result = state
                .insert(Op::Bitcast, ty, &[Operand::from(result)])
                .into();
        }
        state.replace_uses(rule_match.root, result);
        for (_, instr) in rule_match.iter_instrs() {
            if !state.body.is_removed(instr) && !state.body.is_used(instr) {
                state.delete_instr(instr);
            }
        }
    }

    fn declare_type(&self, state: &mut EditState, rule_match: &Match, id: TermId) -> Type {
        self.find_type(state.as_view(), rule_match, id)
            .unwrap_or_else(|| {
                state
                    .get_globals_mut()
                    .intern_shape_type(self.shapes[id], false)
            })
    }
}

/// A lower bound on the instructions that the result term `id` builds.
fn count_new_instrs(rule: &Rule<'_>, id: TermId) -> usize {
    if id <= rule.root || rule.is_constant(id) {
        return 0;
    }
    let operands = rule.get_operands(id).iter();
    1 + operands
        .map(|&operand| count_new_instrs(rule, operand))
        .sum::<usize>()
}

/// An upper bound on the instructions that the rewrite deletes. Most rewrites that would add code are rejected by it,
/// before their types and constants are computed.
fn count_removable_instrs(ir: View<'_>, rule_match: &Match) -> usize {
    let is_matched = |user: Instr| rule_match.iter_instrs().any(|(_, instr)| instr == user);
    rule_match
        .iter_instrs()
        .filter(|&(_, instr)| instr == rule_match.root || ir.iter_users(instr).all(is_matched))
        .count()
}

fn has_arithmetic(ir: View<'_>, shape: Shape) -> bool {
    ir.globals.get_header().has_arithmetic(shape.scalar)
}

/// Whether computing a constant involves float arithmetic that can round.
fn can_round(rule_match: &Match, id: TermId) -> bool {
    let Term::Op(op, operands) = rule_match.rule.get_term(id) else {
        return false;
    };
    op.get_props().contains(Props::FLOAT) && !matches!(op, Op::FNegate | Op::FAbs)
        || operands
            .iter()
            .any(|&operand| can_round(rule_match, operand))
}

/// A rounded constant must not have overflowed, underflowed or cancelled to zero.
fn is_safe_rounding(rule_match: &Match, value: &ConstantValue) -> bool {
    let mut floats =
        (0..value.get_shape().get_component_count()).map(|index| value.get_component(index));
    let is_relaxed = rule_match.float_flags.contains(Flags::RELAXED);
    !rule_match.requires_exact_result()
        && (!matches!(value.get_shape().scalar, Scalar::Float(_))
            || floats.all(|component| {
                component.is_normal()
                    && (!is_relaxed || RELAXED_RANGE.contains(&component.to_float().abs()))
            }))
}

/// New instructions have the precision of the root, which must not be lower than that of the rest
/// of the pattern.
fn loses_precision(ir: View<'_>, rule_match: &Match) -> bool {
    let is_relaxed = |instr| ir.flags(instr).contains(Flags::RELAXED);
    is_relaxed(rule_match.root) && !rule_match.iter_instrs().all(|(_, instr)| is_relaxed(instr))
}

/// The terms whose poison reaches term `id` regardless of any select condition, as one bit for each.
fn get_unguarded_terms(rule_match: &Match, id: TermId) -> u32 {
    let operands = match rule_match.rule.get_term(id) {
        Term::Op(Op::Select, operands) => &operands[..1],
        _ => rule_match.rule.get_operands(id),
    };
    operands.iter().fold(1 << id, |terms, &operand| {
        terms | get_unguarded_terms(rule_match, operand)
    })
}

/// Whether an inexact rule would drop a variable whose NaN or infinity a comparison could observe,
/// as in `x * 0.0 != 0.0`.
fn eliminates_finiteness_test(ir: View<'_>, rule_match: &Match) -> bool {
    let rule = rule_match.rule;
    let is_dropped = |id| {
        matches!(rule.get_term(id), Term::Any(_)) && !contains_term(rule_match, rule.result, id)
    };
    rule.is_inexact
        && (0..rule.root).any(is_dropped)
        && ir.is_compared_for_special_values(rule_match.root)
}

fn contains_term(rule_match: &Match, outer: TermId, inner: TermId) -> bool {
    outer == inner
        || rule_match
            .rule
            .get_operands(outer)
            .iter()
            .any(|&operand| contains_term(rule_match, operand, inner))
}
