use crate::analysis::components::can_compute_with;
use crate::prelude::*;
use crate::transform::speculate::{build_select, can_select};
use smallvec::SmallVec;

/// Moves an operation after a phi or a select, if all sources are that operation and differ in only
/// one operand.
#[instr_pass(function_local)]
pub fn merge_operations(b: &mut Editor, instr: Instr) {
    match instr {
        Phi(Alu(..), ..)
            if let Some(common) = CommonOperation::from_sources(b.as_view(), instr, 0) =>
        {
            let block = b.block_of(instr);
            if !b.is_loop_header(block) {
                let sources = b
                    .iter_phi_sources(instr)
                    .zip(&common.differing)
                    .map(|((from, _), &value)| (from, value));
                let sources: SmallVec<_, 4> = sources.collect();
                let merged_operand = b.phi(block, b.get_type(sources[0].1), &sources);
                rebuild_operation(b, &common, merged_operand);
            }
        }
        Select(condition, Alu(..), Alu(..))
            if let Some(common) = CommonOperation::from_sources(b.as_view(), instr, 1) =>
        {
            let then = common.differing[0];
            let otherwise = common.differing[1];
            let get_dimensions =
                |value| b.get_shape(value).map(|shape| (shape.rows, shape.columns));
            let is_componentwise = b
                .get_op(common.template)
                .get_props()
                .contains(Props::COMPONENTWISE);
            if get_dimensions(condition) == get_dimensions(then)
                && (get_dimensions(then) == Some((1, 1)) || is_componentwise)
            {
                let merged_operand = b.build_instr(
                    Op::Select,
                    b.get_type(then),
                    &[condition.into(), then.into(), otherwise.into()],
                );
                rebuild_operation(b, &common, merged_operand);
            } else if b.get_type(condition) == Type::BOOL
                && can_select(b.get_globals(), b.get_type(then))
            {
                rebuild_operation(b, &common, build_select(b, condition, then, otherwise));
            }
        }
        _ => {}
    }
}

/// Instructions that differ in one operand.
struct CommonOperation {
    template: Instr,
    position: usize,
    differing: SmallVec<Value, 4>,
}

impl CommonOperation {
    /// Matches the sources of `user` after the first `skip_count`. Each must have no other user.
    fn from_sources(ir: View<'_>, user: Instr, skip_count: usize) -> Option<Self> {
        let template = ir.iter_args(user).nth(skip_count)?.as_instr()?;
        let matches_template = |other: &Instr| {
            (
                ir.get_op(*other),
                ir.flags(*other),
                ir.get_operands(*other).len(),
            ) == (
                ir.get_op(template),
                ir.flags(template),
                ir.get_operands(template).len(),
            ) && ir.get_single_user(*other).is_some()
                && !ir.is_convergent(*other)
                && !ir.globals.has_decorations(ir.get_annotations(*other))
        };
        let sources: SmallVec<Instr, 4> = ir
            .iter_args(user)
            .skip(skip_count)
            .map(|arg| arg.as_instr().filter(matches_template))
            .collect::<Option<_>>()?;
        let differs_at_position = |&position: &usize| {
            sources.iter().any(|&other| {
                ir.get_operands(other)[position] != ir.get_operands(template)[position]
            })
        };
        let mut positions = (0..ir.get_operands(template).len()).filter(differs_at_position);
        let position = positions.next()?;
        if positions.next().is_some() {
            return None;
        }
        let differing: SmallVec<Value, 4> = sources
            .iter()
            .map(|&other| ir.get_operands(other)[position].as_value())
            .collect::<Option<_>>()?;
        let ty = ir.get_type(differing[0]);
        // A driver optimizes a constant divisor or exponent far better, and a phi or a select would
        // hide the origin of an extracted element from other passes.
        let is_unprofitable = match ir.get_op(template) {
            Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem | Op::Pow => {
                differing.iter().any(|value| value.as_constant().is_some())
            }
            op => matches!(
                op,
                Op::CompositeExtract | Op::VectorShuffle | Op::VectorExtractDynamic
            ),
        };
        let can_merge = ir.globals.get_shape(ty).is_some() && can_compute_with(ir.globals, ty);
        (can_merge && !is_unprofitable && differing.iter().all(|&value| ir.get_type(value) == ty))
            .then_some(Self {
                template,
                position,
                differing,
            })
    }
}

#[helper]
fn rebuild_operation(b: &mut Editor, common: &CommonOperation, merged_operand: Instr) {
    let mut operands: SmallVec<Operand, 6> = b.get_operands(common.template).into();
    operands[common.position] = merged_operand.into();
    b.set_flags(merged_operand, b.flags(merged_operand) - Flags::RELAXED);
    // The operation keeps its precision, regardless of that of the phi or select.
    let phi_or_select = b.get_current_instr();
    b.set_cursor_before(phi_or_select);
    b.replace_instr(phi_or_select, b.duplicate_instr(common.template, &operands));
}
