use crate::prelude::*;
use crate::transform::blocks::is_merge_or_continue_target;
use crate::transform::speculate::{
    build_select, can_select, is_cheap_to_speculate, speculate_block,
};
use smallvec::SmallVec;

/// Runs both arms of a small `if` without side effects, and selects between their results.
#[function_pass(matches(BranchConditional), function_local)]
pub fn if_to_select(
    b: &mut Editor,
    index: Snapshot<BlockIndex>,
    /// The maximum machine cost, in scalar operations, in an arm that is not marked `Flatten`.
    #[option(default = 8)]
    limit: u32,
) {
    // Visits the constructs in the order of their merge blocks, so inner constructs come first.
    for &merge in index.order() {
        if !b.is_block_removed(merge)
            && let Some(diamond) = Diamond::match_diamond(b.as_view(), merge)
            && diamond.is_flattening_profitable(b.as_view(), limit)
        {
            flatten_diamond(b, &diamond);
        }
    }
}

/// An `if` whose arms are at most one block each.
struct Diamond {
    header: Block,
    /// The merge block's predecessor on each side: its arm, or the header if it has none.
    sides: [Block; 2],
    merge: Block,
    control: SelectionControl,
}

impl Diamond {
    fn match_diamond(ir: View<'_>, merge: Block) -> Option<Self> {
        let header = ir
            .get_header_of_merge(merge)
            .filter(|&header| ir.get_op(ir.get_jump(header)) == Op::BranchConditional)?;
        let Merge::Selection { control, .. } = ir.get_merge(header) else {
            return None;
        };
        let find_side = |arm: Block| {
            let is_linear_arm = ir.get_single_predecessor(arm) == Some(header)
                && ir.get_op(ir.get_jump(arm)) == Op::Branch;
            let is_structural =
                ir.get_merge(arm) != Merge::None || is_merge_or_continue_target(&ir, arm);
            if arm == merge {
                return Some(header);
            }
            (is_linear_arm && !is_structural && ir.get_single_successor(arm) == Some(merge))
                .then_some(arm)
        };
        let targets = ir.get_successors(header);
        let sides = [find_side(targets[0])?, find_side(targets[1])?];
        (sides[0] != sides[1] && !ir.is_loop_header(merge)).then_some(Self {
            header,
            sides,
            merge,
            control,
        })
    }

    fn iter_arms(&self) -> impl Iterator<Item = Block> {
        self.sides.into_iter().filter(|&side| side != self.header)
    }

    fn is_flattening_profitable(&self, ir: View<'_>, limit: u32) -> bool {
        let limit = if self.control.contains(SelectionControl::Flatten) {
            u32::MAX
        } else {
            limit
        };
        !self.control.contains(SelectionControl::DontFlatten)
            && self
                .iter_arms()
                .all(|arm| is_cheap_to_speculate(ir, arm, limit))
            && ir
                .iter_phis(self.merge)
                .all(|phi| can_select(ir.globals, ir.get_type(phi)))
    }
}

#[helper]
fn flatten_diamond(b: &mut Editor, diamond: &Diamond) {
    let Diamond {
        header,
        sides,
        merge,
        ..
    } = *diamond;
    let condition = b.get_arg(b.get_jump(header), 0);
    diamond
        .iter_arms()
        .for_each(|arm| speculate_block(b, arm, header));
    b.set_cursor_at_end(header);
    for phi in b.iter_phis(merge).collect::<SmallVec<Instr, 8>>() {
        let [Some(then), Some(otherwise)] = sides.map(|side| b.get_phi_source(phi, side)) else {
            continue;
        };
        let select = build_select(b, condition, then, otherwise);
        b.set_flags(select, b.flags(phi));
        b.replace_instr(phi, select);
    }
    b.set_merge(header, Merge::None);
    b.set_jump(header, Jump::Branch(merge));
    diamond
        .iter_arms()
        .for_each(|arm| b.set_jump(arm, Jump::Exit(Op::Unreachable, &[])));
    while b.join_blocks(header) {}
}
