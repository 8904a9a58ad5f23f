use crate::analysis::components::{is_componentwise, is_vector};
use crate::prelude::*;
use crate::transform::build_vector::{ComponentList, build_vector};
use smallvec::SmallVec;

/// Computes only the components that are extracted from a vector operation, if that adds no code.
#[instr_pass(function_local)]
pub fn narrow_operations(b: &mut Editor, instr: Instr) {
    match instr {
        CompositeExtract(wide @ Alu(..), component) => narrow_operation(b, wide, &[component]),
        VectorShuffle(wide @ Alu(..), other, ..) if other == wide || b.is_undef(other) => {
            let components: SmallVec<u32, 4> = b
                .get_operands(instr)
                .iter()
                .filter_map(|component| component.as_literal())
                .collect();
            narrow_operation(b, wide, &components);
        }
        _ => {}
    }
}

#[helper]
fn narrow_operation(b: &mut Editor, wide: Instr, components: &[u32]) {
    let ir = b.as_view();
    let user = b.get_current_instr();
    if !ir.iter_users(wide).all(|other| other == user)
        || ir.block_of(wide) != ir.block_of(user)
        || !is_vector(ir, wide)
        || !is_componentwise(ir, wide)
    {
        return;
    }
    let rows = ir.get_shape(wide).map_or(0, |shape| u32::from(shape.rows));
    if components.len() > rows as usize || components.iter().any(|&component| component >= rows) {
        return;
    }
    let trace_operand = |arg| {
        is_vector(ir, arg).then(|| {
            ComponentList::trace_components(
                ir,
                &[wide],
                components.iter().map(|&component| (arg, component)),
                None,
            )
        })
    };
    let lists: SmallVec<(Value, Option<ComponentList>), 3> = ir
        .iter_args(wide)
        .map(|arg| (arg, trace_operand(arg)))
        .collect();
    let cost: isize = lists
        .iter()
        .filter_map(|(_, list)| list.as_ref())
        .map(|list| list.compute_net_cost(ir))
        .sum();
    if cost > isize::from(components.len() < rows as usize) {
        return;
    }
    b.set_cursor_before(user);
    let narrowed = lists.iter().map(|(arg, list)| {
        list.as_ref()
            .map_or(*arg, |list| {
                build_vector(b, list, b.get_globals().get_scalar_type(b.get_type(*arg)))
            })
            .into()
    });
    let operands: SmallVec<Operand, 3> = narrowed.collect();
    let op = if b.get_op(wide) == Op::VectorTimesScalar && components.len() == 1 {
        Op::FMul
    } else {
        b.get_op(wide)
    };
    let narrow_instr = b.build_instr(op, b.get_type(user), &operands);
    b.set_flags(narrow_instr, b.flags(wide));
    b.replace_instr(user, narrow_instr);
}
