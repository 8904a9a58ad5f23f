use crate::prelude::*;
use crate::transform::ssa_repair::fits_in_phi;
use smallvec::SmallVec;

/// How many instructions a store may sink past, which bounds the search in each predecessor.
const MAX_SINK_DISTANCE: usize = 32;

/// Merges the stores that end all predecessors of a block into one store in that block, if they
/// write the same invocation-private address.
#[function_pass(matches(Store), function_local)]
pub fn merge_stores(b: &mut Editor, index: &BlockIndex) {
    for &block in index.order().iter().skip(1) {
        while let Some(stores) = find_mergeable_stores(b.as_view(), block) {
            let sources: SmallVec<_, 4> = stores
                .iter()
                .map(|&store| (b.block_of(store), b.get_arg(store, 1)))
                .collect();
            let mut operands: SmallVec<Operand, 4> = b.get_operands(stores[0]).into();
            operands[1] = b.phi(block, b.get_type(sources[0].1), &sources).into();
            b.set_cursor_at_start(block);
            b.duplicate_instr(stores[0], &operands);
            b.remove_instrs(&stores);
        }
    }
}

/// Returns one store from each predecessor of `block`, if they differ only in their values.
fn find_mergeable_stores(ir: View<'_>, block: Block) -> Option<SmallVec<Instr, 4>> {
    if ir.is_loop_header(block) || ir.get_single_predecessor(block).is_some() {
        return None;
    }
    let mut stores: SmallVec<Instr, 4> = ir
        .iter_incoming(block)
        .map(|from| find_last_store(ir, from))
        .collect::<Option<_>>()?;
    stores.sort_unstable();
    let template = *stores.first()?;
    let ty = ir.get_type(ir.get_arg(template, 1));
    let memory_operands = &ir.get_operands(template)[2..];
    let is_equivalent = |&store: &Instr| {
        ir.get_arg(store, 0) == ir.get_arg(template, 0)
            && ir.get_operands(store)[2..] == *memory_operands
            && fits_in_phi(ir, ir.get_arg(store, 1))
    };
    let can_move = || ir.can_cross_reconvergence(template) && ir.can_have_phis(block);
    (ir.globals.get_shape(ty).is_some() && stores.iter().all(is_equivalent) && can_move())
        .then_some(stores)
}

fn find_last_store(ir: View<'_>, block: Block) -> Option<Instr> {
    let mut reversed_instrs = ir.instrs(block).rev();
    reversed_instrs
        .next()
        .filter(|&jump| ir.get_op(jump) == Op::Branch)?;
    reversed_instrs
        .take(MAX_SINK_DISTANCE)
        .find(|&instr| !ir.get_op(instr).is_pure())
        .filter(|&last| ir.get_op(last) == Op::Store)
}
