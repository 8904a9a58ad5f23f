use crate::prelude::*;
use crate::transform::blocks::find_taken_target;
use crate::transform::blocks::insert_default_only_switch;
use smallvec::SmallVec;

/// Removes the constructs that no longer branch or loop, or that only contain a `break` or a
/// `continue`.
#[function_pass(matches(BranchConditional, Switch, Branch), function_local)]
pub fn simplify_constructs(
    b: &mut Editor,
    index: Snapshot<BlockIndex>,
    /// Also remove an `if` around a `continue`, or around a `break` from a `switch`. That saves an instruction, but a
    /// driver must then infer where the invocations reconverge, and may produce slower code.
    #[option(default = true)]
    exits: bool,
) {
    let mut nesting = Nesting {
        index: &index,
        replacements: Table::default(),
    };
    // Visits the constructs in the order of their merge blocks, so inner constructs come first.
    for &merge in index.order() {
        let Some(header) = b
            .get_header_of_merge(merge)
            .filter(|&header| index.is_reachable(header))
        else {
            continue;
        };
        let mut exit_blocks: SmallVec<Block, 4> = b.get_predecessors(merge);
        exit_blocks.retain(|from| *from != header && index.is_between(*from, header, merge));
        match b.get_merge(header) {
            Merge::Loop {
                continue_target, ..
            } if !index.is_reachable(continue_target) => {
                remove_loop(b, header, merge, &exit_blocks, &mut nesting);
            }
            Merge::Selection { .. }
                if let Some(first_block) = find_taken_target(b.as_view(), header) =>
            {
                remove_construct(b, header, first_block, merge, &exit_blocks, &mut nesting);
            }
            Merge::Selection { .. } if b.get_op(b.get_jump(header)) == Op::BranchConditional => {
                let is_loop_merge = |block| {
                    b.get_header_of_merge(block)
                        .is_some_and(|outer| b.is_loop_header(outer))
                };
                let exits_construct = b.iter_outgoing(header).any(|to| {
                    to != merge
                        && !index.is_between(to, header, merge)
                        && (exits || is_loop_merge(to))
                });
                let entry_count =
                    exit_blocks.len() + usize::from(b.iter_outgoing(header).any(|to| to == merge));
                // naga treats a case as a fall-through unless its `break` is outside every
                // selection construct.
                let is_in_case = nesting.get_enclosing_header(header).is_some_and(|outer| {
                    b.get_op(b.get_jump(outer)) == Op::Switch
                        && b.get_single_successor(outer).is_none()
                });
                if exits_construct
                    && !is_in_case
                    && entry_count <= 1
                    && exit_blocks
                        .iter()
                        .all(|&from| nesting.falls_through(b.as_view(), from, header))
                {
                    b.set_merge(header, Merge::None);
                    nesting.record_removal(header);
                }
            }
            _ => {}
        }
    }
}

/// How constructs nest, accounting for those that were removed.
struct Nesting<'a> {
    index: &'a BlockIndex,
    /// For a former header, the header that now encloses its blocks; `Some(None)` for the function.
    replacements: Table<Block, Option<Option<Block>>>,
}

impl Nesting<'_> {
    fn get_enclosing_header(&self, block: Block) -> Option<Block> {
        let mut enclosing = self.index.get_enclosing_construct(block);
        while let Some(outer) =
            enclosing.and_then(|header| self.replacements.get_or_default(header))
        {
            enclosing = outer;
        }
        enclosing
    }

    fn record_removal(&mut self, header: Block) {
        *self.replacements.entry(header) = Some(self.get_enclosing_header(header));
    }

    /// Whether `block` is directly in the construct of `header`, and ends in an unconditional
    /// branch that starts no construct.
    fn falls_through(&self, ir: View<'_>, block: Block, header: Block) -> bool {
        self.get_enclosing_header(block) == Some(header)
            && ir.get_op(ir.get_jump(block)) == Op::Branch
            && ir.get_merge(block) == Merge::None
    }
}

/// Removes the construct of `header`, which always jumps to `first_block`, unless its early exits
/// require it. Returns whether it was removed.
#[helper]
fn remove_construct(
    b: &mut Editor,
    header: Block,
    first_block: Block,
    merge: Block,
    exits: &[Block],
    nesting: &mut Nesting<'_>,
) -> bool {
    let early_exits: SmallVec<Block, 4> = exits
        .iter()
        .copied()
        .filter(|&from| !nesting.falls_through(b.as_view(), from, header))
        .collect();
    let new_header = match early_exits.is_empty() {
        true => None,
        false
            if let Some(new_header) =
                find_new_header(b.as_view(), header, &early_exits, nesting) =>
        {
            Some(new_header)
        }
        false => return false,
    };
    b.set_merge(header, Merge::None);
    b.set_jump(header, Jump::Branch(first_block));
    let Some(new_header) = new_header else {
        nesting.record_removal(header);
        return true;
    };
    let control = if let Merge::Selection { control, .. } = b.get_merge(new_header) {
        control
    } else {
        SelectionControl(0)
    };
    b.set_merge(new_header, Merge::Selection { merge, control });
    // Blocks before and after the new header now nest differently, so outer constructs are left for
    // the next run.
    true
}

/// Returns the header of an `if` that can use the merge block of `header` as its merge block. All
/// `early_exits` must be that header or the ends of its arms, and the code after the `if` must fit
/// into one arm: `if (c) break; rest` becomes `if (c) {} else { rest }`.
fn find_new_header(
    ir: View<'_>,
    header: Block,
    early_exits: &[Block],
    nesting: &Nesting<'_>,
) -> Option<Block> {
    let get_exit_header = |&from: &Block| {
        if nesting.get_enclosing_header(from) == Some(header) {
            Some(from)
        } else {
            nesting.get_enclosing_header(from)
        }
    };
    let new_header = get_exit_header(&early_exits[0]).filter(|&new_header| {
        new_header != header && nesting.get_enclosing_header(new_header) == Some(header)
    })?;
    let is_if = ir.get_op(ir.get_jump(new_header)) == Op::BranchConditional
        && !ir.is_loop_header(new_header)
        && ir.get_single_successor(new_header).is_none();
    if !is_if
        || early_exits
            .iter()
            .any(|&from| from != new_header && !nesting.falls_through(ir, from, new_header))
    {
        return None;
    }
    let Some(inner_merge) = ir.get_merge(new_header).get_merge_block() else {
        return Some(new_header);
    };
    let mut entries = ir
        .iter_incoming(inner_merge)
        .filter(|&from| nesting.index.is_between(from, new_header, inner_merge));
    let has_fall_through_entry = entries
        .next()
        .is_none_or(|from| from == new_header || nesting.falls_through(ir, from, new_header));
    (has_fall_through_entry
        && entries.next().is_none()
        && !nesting.index.is_in_continue_construct(new_header))
    .then_some(new_header)
}

/// Removes a loop whose continue target is unreachable, or converts it to a `switch`, which takes
/// fewer instructions.
#[helper]
fn remove_loop(
    b: &mut Editor,
    header: Block,
    merge: Block,
    exits: &[Block],
    nesting: &mut Nesting<'_>,
) {
    let index = nesting.index;
    if index.is_in_continue_construct(header) && exits.iter().any(|&from| !index.is_reachable(from))
    {
        return;
    }

    let is_switch = |&block: &Block| b.get_op(b.get_jump(block)) == Op::Switch;
    let crosses_switch = |&from: &Block| {
        let enclosing_headers =
            std::iter::successors(nesting.get_enclosing_header(from), |&inner| {
                nesting.get_enclosing_header(inner)
            });
        enclosing_headers
            .take_while(|&inner| inner != header)
            .any(|inner| is_switch(&inner))
    };
    let needs_loop = exits.iter().any(crosses_switch);
    let first_block = match b.get_single_successor(header) {
        Some(first_block) if remove_construct(b, header, first_block, merge, exits, nesting) => {
            return;
        }
        _ if needs_loop => return,
        Some(first_block) => first_block,
        // The header's branch moves into the `switch`, where the next run simplifies it as an
        // ordinary branch.
        None => b.split_block(b.get_jump(header)),
    };
    insert_default_only_switch(b, header, first_block, merge);
}
