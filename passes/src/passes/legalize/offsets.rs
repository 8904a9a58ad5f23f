//! Vulkan allows a computed texel offset only on gathers. HLSL compilers write the image operand `Offset` for any
//! offset that is not a literal, and rely on the optimizer to make it a `ConstOffset`.

use crate::analysis::texel_offset::TexelOffset;
use crate::prelude::*;

/// Turns the image operand `Offset` into `ConstOffset` where its value is a constant.
#[function_pass(
    matches(
        ImageSampleImplicitLod,
        ImageSampleExplicitLod,
        ImageSampleDrefImplicitLod,
        ImageSampleDrefExplicitLod,
        ImageSampleProjImplicitLod,
        ImageSampleProjExplicitLod,
        ImageSampleProjDrefImplicitLod,
        ImageSampleProjDrefExplicitLod,
        ImageSparseSampleImplicitLod,
        ImageSparseSampleExplicitLod,
        ImageSparseSampleDrefImplicitLod,
        ImageSparseSampleDrefExplicitLod,
        ImageFetch,
        ImageSparseFetch,
        ImageGather,
        ImageDrefGather,
        ImageSparseGather,
        ImageSparseDrefGather,
        ImageGatherQCOM,
        ImageSampleFootprintNV
    ),
    function_local
)]
pub fn fold_texel_offsets(b: &mut Editor) {
    let ir = b.as_view();
    let offsets: Vec<TexelOffset> = ir
        .iter_all_instrs()
        .filter_map(|instr| TexelOffset::from_instr(ir, instr))
        .collect();
    for offset in offsets {
        if let Some(constant) = fold_to_constant(b, offset.value) {
            let mask = b.encode_literal(
                offset.mask.0 & !ImageOperands::Offset.0 | ImageOperands::ConstOffset.0,
            );
            // The two bits are adjacent, so the value keeps its index.
            b.set_operand(offset.instr, offset.mask_index, mask);
            b.set_operand(offset.instr, offset.value_index, constant);
        }
    }
}

/// Marks `Unroll` each loop in which a texel offset that must be constant varies between
/// iterations.
#[function_pass(matches(Phi))]
pub fn mark_texel_offset_loops(b: &mut Editor) {
    for header in find_offset_loops(b.as_view()) {
        let mut merge = b.get_merge(header);
        if let Merge::Loop { control, .. } = &mut merge
            && !control.contains(LoopControl::DontUnroll)
        {
            *control = *control | LoopControl::Unroll;
            b.set_merge(header, merge);
        }
    }
}

/// `value` as a constant or a specialization constant. An undefined offset becomes zero.
#[helper]
fn fold_to_constant(b: &mut Editor, value: Value) -> Option<Const> {
    if b.is_undef(value) {
        return Some(b.intern_null(b.get_type(value)));
    }
    let Some(construct) = b.get_def_with_op(value, Op::CompositeConstruct) else {
        return value.as_constant();
    };
    let components: Vec<Const> = b
        .iter_args(construct)
        .map(Value::as_constant)
        .collect::<Option<_>>()?;
    if b.get_globals().get_element_count(b.get_type(value)) != Some(components.len() as u32) {
        return None;
    }
    Some(b.intern_composite(b.get_type(value), &components))
}

/// The headers of the loops with a phi that an illegal offset depends on, through operands, branch conditions
/// and local variables.
fn find_offset_loops(ir: View<'_>) -> Vec<Block> {
    let offsets = ir
        .iter_all_instrs()
        .filter_map(|instr| TexelOffset::find_illegal(ir, instr));
    let mut worklist: Vec<Instr> = offsets
        .filter_map(|offset| offset.value.as_instr())
        .collect();
    let mut is_visited = Table::<Instr, bool>::default();
    let mut headers = Vec::new();
    while let Some(instr) = worklist.pop() {
        if std::mem::replace(is_visited.entry(instr), true) {
            continue;
        }
        worklist.extend(ir.iter_args(instr).filter_map(Value::as_instr));
        let block = ir.block_of(instr);
        match ir.get_op(instr) {
            Op::Phi if ir.is_loop_header(block) => headers.push(block),
            Op::Phi => worklist.extend(
                ir.dominance()
                    .get_parent(block)
                    .map(|dominator| ir.get_jump(dominator)),
            ),
            op if op.get_kind() == Kind::Deref && ir.get_modes(instr) == Modes::FUNCTION => {
                worklist.extend(
                    ir.iter_users(instr)
                        .filter(|&user| ir.get_op(user) != Op::Load),
                );
            }
            _ => {}
        }
    }
    headers
}
