use crate::prelude::*;
use crate::transform::blocks::{
    find_first_non_phi, get_two_way_branch, get_use_block, is_merge_or_continue_target,
    redirect_edge_with_phis,
};
use smallvec::SmallVec;

/// Joins two consecutive `if`s, if the arm taken in the first determines the arm of the second.
#[function_pass(matches(BranchConditional), function_local)]
pub fn thread_jumps(b: &mut Editor, index: Snapshot<BlockIndex>) {
    // `index` remains valid for the code after the last join.
    let mut joined_until = 0;
    let mut threads = Vec::new();
    for (position, &second_header) in index.order().iter().enumerate() {
        if let Some(thread) = JumpThread::match_thread(b.as_view(), &index, second_header)
            .filter(|thread| index.get_index(thread.header) >= joined_until)
        {
            joined_until = index.get_index(thread.end).max(position) + 1;
            threads.push(thread);
        }
    }
    if !threads.is_empty() {
        let dom = b.dominance().clone();
        threads
            .iter()
            .for_each(|thread| apply_thread(b, &index, thread, &dom));
    }
}

/// An `if` whose merge block contains only phis and the branch of a second `if`.
struct JumpThread {
    header: Block,
    second_header: Block,
    end: Block,
    /// For each arm of the first `if`: its last block, and the arm of the second `if` that it leads
    /// to.
    edges: [(Block, Block); 2],
}

impl JumpThread {
    fn match_thread(ir: View<'_>, index: &BlockIndex, second_header: Block) -> Option<Self> {
        let header = ir.get_header_of_merge(second_header)?;
        if find_first_non_phi(&ir, second_header) != ir.get_jump(second_header) {
            return None;
        }
        let (Merge::Selection { .. }, Merge::Selection { merge: end, .. }) =
            (ir.get_merge(header), ir.get_merge(second_header))
        else {
            return None;
        };
        let (first, first_arms) = get_two_way_branch(&ir, header)?;
        let (second, second_arms) = get_two_way_branch(&ir, second_header)?;
        let &[first_predecessor, second_predecessor] = &*ir.get_predecessors(second_header) else {
            return None;
        };
        let find_edge = |from: Block| {
            let falls_through = from == header
                || index.get_enclosing_construct(from) == Some(header)
                    && ir.get_op(ir.get_jump(from)) == Op::Branch;
            let is_true = match second
                .as_instr()
                .filter(|&def| ir.block_of(def) == second_header)
            {
                Some(phi) => ir.get_bits(ir.get_phi_source(phi, from)?)? != 0,
                None if second != first => return None,
                None if from == header => first_arms[0] == second_header,
                None => {
                    first_arms[0] != second_header && ir.dominance().dominates(first_arms[0], from)
                }
            };
            let arm = second_arms[usize::from(!is_true)];
            let is_exclusive_arm = arm == end
                || !is_merge_or_continue_target(&ir, arm)
                    && ir.get_single_predecessor(arm) == Some(second_header);
            (falls_through && is_exclusive_arm && index.is_reachable(from)).then_some((from, arm))
        };
        let thread = Self {
            header,
            second_header,
            end,
            edges: [
                find_edge(first_predecessor)?,
                find_edge(second_predecessor)?,
            ],
        };
        // A value that the first `if` defines is available after a `break` only through its merge
        // block.
        let is_in_scope = |used| {
            let block = get_use_block(&ir, used);
            index.is_between(block, second_header, end) || ir.dominance().dominates(end, block)
        };
        let can_move_phi = |phi| {
            ir.iter_uses(phi).all(is_in_scope) && ir.globals.is_non_opaque_type(ir.get_type(phi))
        };
        let are_arms_disjoint = first_arms
            .iter()
            .all(|&arm| arm == second_header || ir.get_single_predecessor(arm) == Some(header));
        // Invocations no longer reconverge between the two `if`s, but each arm of the second is
        // entered from only one arm of the first.
        let [(_, first_target), (_, second_target)] = thread.edges;
        (first_target != second_target
            && are_arms_disjoint
            && !ir.is_loop_header(end)
            && ir.can_have_phis(end)
            && ir.iter_phis(second_header).all(can_move_phi)
            && (is_invocation_private(ir, &index.get_blocks_between(header, second_header)[1..])
                || is_invocation_private(ir, &index.get_blocks_between(second_header, end)[1..])))
        .then_some(thread)
    }

    /// Returns the last block of the arm of the first `if` that leads to `block`, which is in the
    /// second.
    fn find_source_block(&self, dom: &Dominance, block: Block) -> Block {
        let reaches_block = |&(_, arm): &(Block, Block)| {
            if block == self.second_header {
                arm == self.end
            } else {
                arm != self.end && dom.dominates(arm, block)
            }
        };
        let (source, _) = self
            .edges
            .into_iter()
            .find(reaches_block)
            .unwrap_or(self.edges[0]);
        source
    }
}

#[helper]
fn apply_thread(b: &mut Editor, index: &BlockIndex, thread: &JumpThread, dom: &Dominance) {
    let JumpThread {
        header,
        second_header,
        end,
        edges,
    } = *thread;
    let [(first_source, _), _] = edges;
    for phi in b.iter_phis(second_header).collect::<SmallVec<Instr, 8>>() {
        let sources = edges.map(|(from, _)| b.get_phi_source(phi, from).unwrap_or(phi.into()));
        let get_value_in_block =
            |block| sources[usize::from(thread.find_source_block(dom, block) != first_source)];
        let end_sources: SmallVec<_, 4> = b
            .get_predecessors(end)
            .into_iter()
            .map(|from| (from, get_value_in_block(from)))
            .collect();
        let end_phi = b.phi(end, b.get_type(phi), &end_sources);
        b.set_flags(end_phi, b.flags(phi));
        for used in b.iter_uses(phi).collect::<SmallVec<Use, 8>>() {
            let block = get_use_block(&b.as_view(), used);
            b.set_operand(
                used.user,
                used.position,
                if index.is_between(block, second_header, end) {
                    get_value_in_block(block)
                } else {
                    end_phi.into()
                },
            );
        }
    }
    for (from, arm) in edges {
        redirect_edge_with_phis(b, from, second_header, arm, second_header);
    }
    b.set_merge(second_header, Merge::None);
    b.set_jump(second_header, Jump::Exit(Op::Unreachable, &[]));
    b.set_merge(header, b.get_merge(header).map_blocks(|_| end));
}

/// How many instructions of a construct are inspected, which keeps deep nesting linear.
const MAX_INSPECTED_COUNT: usize = 512;

/// Whether no other invocation can observe these blocks. If that is true for the arms of one of the
/// two `if`s, their order relative to the other's arms does not matter.
fn is_invocation_private(ir: View<'_>, blocks: &[Block]) -> bool {
    let mut instrs = blocks.iter().flat_map(|&block| ir.body.instrs(block));
    let mut inspected = instrs.by_ref().take(MAX_INSPECTED_COUNT);
    !inspected.any(|instr| ir.is_observable_by_other_invocations(instr)) && instrs.next().is_none()
}
