use crate::analysis::components::{is_componentwise, is_vector};
use crate::prelude::*;
use crate::transform::build_vector::{ComponentList, build_vector};
use smallvec::SmallVec;

/// Replaces the same operation on adjacent components of a vector with one vector operation, if
/// that takes fewer instructions.
#[instr_pass(function_local)]
pub fn join_scalars(b: &mut Editor, instr: Instr) {
    if let CompositeConstruct(_, _, ..) = instr
        && b.get_operands(instr)
            .windows(2)
            .any(|pair| is_same_arithmetic(b.as_view(), pair[0], pair[1]))
        && is_vector(b.as_view(), instr)
    {
        let constituents: SmallVec<Value, 4> = b.iter_args(instr).collect();
        let mut start = 0;
        for run in constituents
            .chunk_by(|&first, &second| can_join_scalars(b.as_view(), instr, first, second))
            .collect::<SmallVec<_, 4>>()
        {
            let is_entire_vector = run.len() == constituents.len();
            if let Some(joined) = vectorize_run(b, instr, run, is_entire_vector) {
                let new_constituents = constituents[..start]
                    .iter()
                    .chain([&joined])
                    .chain(&constituents[start + run.len()..]);
                let operands: SmallVec<Operand, 4> = new_constituents
                    .map(|&constituent| constituent.into())
                    .collect();
                return if is_entire_vector {
                    b.replace_instr(instr, joined)
                } else {
                    b.set_operands(instr, &operands)
                };
            }
            start += run.len();
        }
    }
}

fn is_same_arithmetic(ir: View<'_>, first: Operand, second: Operand) -> bool {
    let get_def_op = |operand: Operand| operand.as_instr().map(|def| ir.get_op(def));
    first != second
        && get_def_op(first) == get_def_op(second)
        && get_def_op(first).is_some_and(Op::can_evaluate)
}

fn can_join_scalars(ir: View<'_>, construct: Instr, first: Value, second: Value) -> bool {
    let Some((first, second)) = first
        .as_instr()
        .zip(second.as_instr())
        .filter(|&(first, second)| ir.get_op(first) == ir.get_op(second))
    else {
        return false;
    };
    let can_join = |scalar| {
        ir.get_single_user(scalar).is_some()
            && ir.block_of(scalar) == ir.block_of(construct)
            && !is_vector(ir, scalar)
            && is_componentwise(ir, scalar)
// naga rejects these two on vectors.
&& !matches!(ir.get_op(scalar), Op::LogicalAnd | Op::LogicalOr)
    };
    can_join(first)
        && can_join(second)
        && ir.flags(first) == ir.flags(second)
        && ir
            .iter_args(first)
            .map(|arg| ir.get_type(arg))
            .eq(ir.iter_args(second).map(|arg| ir.get_type(arg)))
}

#[helper]
fn vectorize_run(
    b: &mut Editor,
    construct: Instr,
    run: &[Value],
    is_entire_vector: bool,
) -> Option<Value> {
    if run.len() < 2 {
        return None;
    }
    let scalars: SmallVec<Instr, 4> = run.iter().filter_map(|scalar| scalar.as_instr()).collect();
    let ir = b.as_view();
    let &template = scalars.first()?;
    let get_vector_shape = |value: Value| {
        ir.get_shape(value).map(|shape| Shape {
            rows: run.len() as u8,
            ..shape
        })
    };
    let shapes: SmallVec<Shape, 4> = ir
        .iter_args(template)
        .map(get_vector_shape)
        .collect::<Option<_>>()?;
    ir.get_op(template)
        .get_signature()?
        .check_shapes(get_vector_shape(template.into())?, &shapes)
        .ok()?;
    let columns = transpose_operands(ir, &scalars);
    let is_splat = |column: &Column| {
        column[0].as_instr().is_some() && column.iter().all(|&value| value == column[0])
    };
    let splat_position = if ir.get_op(template) == Op::FMul {
        columns.iter().position(is_splat)
    } else {
        None
    };
    let trace_column = |(position, column): (usize, &Column)| {
        let length = if Some(position) == splat_position {
            1
        } else {
            column.len()
        };
        ComponentList::trace_components(
            ir,
            &scalars,
            column[..length].iter().map(|&value| (value, 0)),
            None,
        )
    };
    let lists: SmallVec<ComponentList, 3> = columns.iter().enumerate().map(trace_column).collect();
    if 1 + lists
        .iter()
        .map(|list| list.compute_net_cost(ir))
        .sum::<isize>()
        >= (run.len() + usize::from(is_entire_vector)) as isize
    {
        return None;
    }
    b.set_cursor_before(construct);
    let mut operands: SmallVec<Operand, 3> = lists
        .iter()
        .zip(&columns)
        .map(|(list, column)| build_vector(b, list, b.get_type(column[0])).into())
        .collect();
    if splat_position == Some(0) {
        operands.swap(0, 1);
    }
    let op = if splat_position.is_some() {
        Op::VectorTimesScalar
    } else {
        b.get_op(template)
    };
    let joined = b.build_instr(
        op,
        b.intern_vector_type(b.get_type(template), run.len() as u32),
        &operands,
    );
    b.set_flags(joined, b.flags(template));
    Some(joined.into())
}

type Column = SmallVec<Value, 4>;

/// The first operands of all `scalars`, then the second, and so on. Commutative operands are
/// ordered to resemble those of the first scalar.
fn transpose_operands(ir: View<'_>, scalars: &[Instr]) -> SmallVec<Column, 3> {
    let mut columns: SmallVec<Column, 3> = ir
        .iter_args(scalars[0])
        .map(|arg| SmallVec::from([arg]))
        .collect();
    let get_source_vector = |value| {
        ir.get_def_with_op(value, Op::CompositeExtract)
            .map(|extract| ir.get_arg(extract, 0))
    };
    let score_similarity = |first: Value, second: Value| {
        u8::from(first == second)
            + u8::from(ir.get_def_op(first) == ir.get_def_op(second))
            + u8::from(
                get_source_vector(first).is_some()
                    && get_source_vector(first) == get_source_vector(second),
            )
    };
    for &scalar in &scalars[1..] {
        let mut args: Column = ir.iter_args(scalar).collect();
        if ir.get_op(scalar).get_props().contains(Props::COMMUTATIVE) {
            let score_order = |first, second| {
                score_similarity(columns[0][0], first) + score_similarity(columns[1][0], second)
            };
            if score_order(args[1], args[0]) > score_order(args[0], args[1])
                && ir.get_type(args[0]) == ir.get_type(args[1])
            {
                args.swap(0, 1);
            }
        }
        columns
            .iter_mut()
            .zip(args)
            .for_each(|(column, arg)| column.push(arg));
    }
    columns
}
