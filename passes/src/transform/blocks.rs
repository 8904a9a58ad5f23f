//! Queries on blocks, and edits to constructs, that several passes share.

use crate::prelude::*;

/// Whether a construct names the block as its merge block or its continue target.
pub fn is_merge_or_continue_target(body: &Body, block: Block) -> bool {
    body.get_header_of_merge(block).is_some() || body.get_header_of_continue(block).is_some()
}

/// The first instruction of `block` that is not a phi.
pub fn find_first_non_phi(body: &Body, block: Block) -> Instr {
    body.instrs(block)
        .find(|&instr| body.get_op(instr) != Op::Phi)
        .unwrap_or(body.get_jump(block))
}

/// The block in which a use reads its value: for a phi, the corresponding predecessor.
pub fn get_use_block(body: &Body, Use { user, position }: Use) -> Block {
    let from = if body.get_op(user) == Op::Phi {
        body.get_operands(user)[position + 1].as_block()
    } else {
        None
    };
    from.unwrap_or(body.block_of(user))
}

/// The condition of a two-way branch, and its true and false targets.
pub fn get_two_way_branch(body: &Body, block: Block) -> Option<(Value, [Block; 2])> {
    let jump = body.get_jump(block);
    if body.get_op(jump) != Op::BranchConditional {
        return None;
    }
    let targets = body.get_successors(block);
    (targets[0] != targets[1]).then(|| (body.get_arg(jump, 0), [targets[0], targets[1]]))
}

/// Makes `header` the header of a `switch` with only the default `first`, so that code inside can
/// break to `merge`.
#[helper]
pub fn insert_default_only_switch(b: &mut Editor, header: Block, first: Block, merge: Block) {
    b.set_jump(
        header,
        Jump::Switch {
            selector: b.intern_uint(0).into(),
            default: first,
            cases: &[],
        },
    );
    b.set_merge(header, Merge::new_selection(merge));
}

/// Inserts a dedicated merge block for the construct of `header`, before the old one.
#[helper]
pub fn insert_merge_block(b: &mut Editor, header: Block, index: &BlockIndex) -> Block {
    let construct = b.get_merge(header);
    let old = construct
        .get_merge_block()
        .expect("a header has a merge block");
    let mut incoming = b.get_predecessors(old);
    incoming.retain(|from| !index.contains(*from) || index.get_index(*from) < index.get_index(old));
    let new = b.split_predecessors(old, &incoming);
    b.set_merge(
        header,
        construct.map_blocks(|block| if block == old { new } else { block }),
    );
    if incoming.is_empty() {
        b.set_jump(new, Jump::Exit(Op::Unreachable, &[]));
    }
    new
}

/// Redirects the edge from `from` to `old` to `new`. The phis of `new` get the same source for
/// `from` as they have for `template`.
#[helper]
pub fn redirect_edge_with_phis(
    b: &mut Editor,
    from: Block,
    old: Block,
    new: Block,
    template: Block,
) {
    let sources: smallvec::SmallVec<(Instr, Value), 8> = b
        .iter_phis(new)
        .filter_map(|phi| Some((phi, b.get_phi_source(phi, template)?)))
        .collect();
    b.redirect_edges(from, old, new);
    for (phi, value) in sources {
        b.set_phi_source(phi, from, value);
    }
}

/// Returns the target of the conditional jump of `block`, if only one target is possible.
pub fn find_taken_target(ir: View<'_>, block: Block) -> Option<Block> {
    let jump = ir.get_jump(block);
    if !matches!(ir.get_op(jump), Op::BranchConditional | Op::Switch) {
        return None;
    }
    let selector = ir.iter_args(jump).next()?;
    let Some(bits) = ir.get_bits(selector).or(ir.is_undef(selector).then_some(0)) else {
        return ir.get_single_successor(block);
    };
    Some(ir.get_jump_target(block, bits))
}
