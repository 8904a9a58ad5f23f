//! Building each vector directly from the origins of its components.

use crate::analysis::components::is_vector;
use crate::prelude::*;
use crate::transform::build_vector::{ComponentList, PreparedVector, prepare_vector};
use smallvec::SmallVec;

/// Rewrites a construct, an insert or a shuffle that builds a vector.
#[helper]
pub fn rebuild_vector(b: &mut Editor, instr: Instr) {
    let has_long_source = || {
        b.get_op(instr) == Op::VectorShuffle
            && b.iter_args(instr)
                .any(|source| b.get_shape(source).is_none())
    };
    if !b.is_used(instr)
        || is_already_minimal(b.as_view(), instr)
        || has_long_source()
        || try_rebuild_vector(b, instr, None)
    {
        return;
    }
    // Tracing through all operands can give too many origins, so try stopping at each in turn.
    let is_vector_builder = |def: &Instr| {
        matches!(
            b.get_op(*def),
            Op::VectorShuffle | Op::CompositeInsert | Op::CompositeConstruct
        )
    };
    let vector_builders: SmallVec<Instr, 4> = b
        .iter_args(instr)
        .filter_map(Value::as_instr)
        .filter(is_vector_builder)
        .collect();
    vector_builders
        .into_iter()
        .any(|stop| try_rebuild_vector(b, instr, Some(stop.into())));
}

/// The fast path for the most common cases, in which there is nothing to trace through.
fn is_already_minimal(ir: View<'_>, instr: Instr) -> bool {
    let is_origin = |value: Value| match value.as_instr().map(|def| (ir.get_op(def), def)) {
        Some((Op::CompositeExtract, def)) => is_vector(ir, def),
        Some((op, _)) => !matches!(
            op,
            Op::VectorShuffle | Op::CompositeInsert | Op::CompositeConstruct
        ),
        None => false,
    };
    match (ir.get_op(instr), ir.get_operands(instr)) {
        (Op::VectorShuffle, [first, second, selectors @ ..])
            if first == second && is_origin(ir.get_arg(instr, 0)) =>
        {
            let rows = ir
                .get_shape(ir.get_arg(instr, 0))
                .map_or(0, |shape| u32::from(shape.rows));
            let components = selectors
                .iter()
                .map(|component| component.as_literal().unwrap_or(u32::MAX));
            components.clone().all(|component| component < rows) && !components.eq(0..rows)
        }
        (Op::CompositeConstruct, _) => {
            ir.iter_args(instr).any(is_origin)
                && ir
                    .iter_args(instr)
                    .all(|constituent| is_origin(constituent) || ir.get_bits(constituent).is_some())
        }
        _ => false,
    }
}

/// Returns whether `instr` is now, or already was, the cheapest way to build its vector.
#[helper]
fn try_rebuild_vector(b: &mut Editor, instr: Instr, stop: Option<Value>) -> bool {
    let rows = b.get_shape(instr).map_or(0, |shape| u32::from(shape.rows));
    let list = ComponentList::trace_components(
        b.as_view(),
        &[instr],
        (0..rows).map(|component| (instr.into(), component)),
        stop,
    );
    let plan = list.choose_plan(b.as_view());
    if plan.new_instr_count > 1 && plan.cost > list.dead_instrs.len() {
        return false;
    }
    match prepare_vector(b, &list, plan.strategy, b.get_type(instr)) {
        PreparedVector::Value(value) => b.replace_with(value),
        PreparedVector::Instr(op, operands)
            if op == b.get_op(instr) && *operands == *b.get_operands(instr) =>
        {
            return stop.is_none();
        }
        PreparedVector::Instr(op, operands) => b.rewrite_instr(instr, op, &operands),
    }
    true
}
