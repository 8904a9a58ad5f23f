//! Conversion of early returns to breaks.

use crate::prelude::*;
use crate::transform::blocks::{insert_default_only_switch, insert_merge_block};
use crate::transform::ssa_repair::repair_ssa;

/// Rewrites the current function to have at most one return, in its last block.
///
/// The body is wrapped in a `switch` with only a default, and each return becomes a break. A return
/// inside a loop or another `switch` can break only out of that construct, so it sets a flag that
/// is tested at the construct's merge block.
#[helper]
pub fn unify_returns(b: &mut Editor) {
    if !has_early_return(b.as_view()) {
        return;
    }
    let body = b.split_block(b.get_first_instr(b.get_entry_block()));
    let index = b.block_index().clone();
    let returns = get_return_blocks(b.as_view()).collect::<Vec<_>>();
    let return_type = b.get_globals().get_type(b.get_func());
    let result =
        (return_type != Type::VOID).then(|| b.add_local(return_type, None, AnnotationList::NONE));
    let mut exits = ReturnExits::new(b.as_view(), &index, &returns);
    exits.flag = (!exits.exited_headers.is_empty())
        .then(|| b.add_local(Type::BOOL, None, AnnotationList::NONE));
    let end = wrap_in_switch(b, body, result, exits.flag);
    for &header in &exits.exited_headers {
        *exits.flag_test_blocks.entry(header) = Some(insert_merge_block(b, header, &index));
    }
    for &(block, enclosing) in &exits.returns {
        b.set_cursor_at_end(block);
        if let (Some(result), Some(value)) = (
            result,
            b.get_operands(b.get_jump(block))
                .first()
                .and_then(|value| value.as_value()),
        ) {
            b.store(result, value);
        }
        if let (Some(flag), Some(_)) = (exits.flag, enclosing) {
            b.store(flag, b.intern_bool(true));
        }
        b.set_jump(block, Jump::Branch(exits.get_break_target(enclosing, end)));
    }
    for &header in &exits.exited_headers {
        build_flag_test(
            b,
            exits.get_break_target(Some(header), end),
            exits.get_break_target(exits.breakable[header], end),
            exits.flag,
        );
    }
    if !exits.exited_headers.is_empty() {
        repair_ssa(b);
    }
}

/// Whether a single return would need a variable for an image or another handle.
pub fn returns_handle_early(ir: View<'_>) -> bool {
    let ty = ir.globals.get_type(ir.get_func());
    ty != Type::VOID
        && !ir.globals.is_non_opaque_type(ty)
        && ir.globals.get_storage_class(ty).is_none()
        && has_early_return(ir)
}

fn has_early_return(ir: View<'_>) -> bool {
    get_return_blocks(ir).any(|block| ir.block_index().get_enclosing_construct(block).is_some())
}

fn get_return_blocks(ir: View<'_>) -> impl Iterator<Item = Block> {
    ir.body
        .iter_all_blocks()
        .filter(move |&block| matches!(ir.get_op(ir.get_jump(block)), Op::Return | Op::ReturnValue))
}

/// The constructs that the returns of a function break out of.
struct ReturnExits {
    /// For each block, the construct that a break from it leaves: the innermost loop, or else
    /// `switch`. For a header, it is the construct that encloses the header's construct.
    breakable: Table<Block, Option<Block>>,
    /// Each return, and the construct that it breaks out of first.
    returns: Vec<(Block, Option<Block>)>,
    /// The constructs that some return breaks out of, and the block in which each tests `flag`.
    exited_headers: Vec<Block>,
    flag_test_blocks: Table<Block, Option<Block>>,
    flag: Option<Instr>,
}

impl ReturnExits {
    fn new(ir: View<'_>, index: &BlockIndex, returns: &[Block]) -> Self {
        let mut breakable = Table::with_value(ir.get_block_capacity(), None);
        for &block in index.order() {
            let Some(header) = index.get_enclosing_construct(block) else {
                continue;
            };
            let switch =
                Some(header).filter(|&header| ir.get_op(ir.get_jump(header)) == Op::Switch);
            breakable[block] = index
                .get_innermost_loop(header)
                .or(switch)
                .or(breakable[header]);
        }
        let mut exited_headers = Vec::new();
        let mut is_exited = Table::with_value(ir.get_block_capacity(), false);
        for &block in returns {
            let enclosing_headers =
                std::iter::successors(breakable[block], |&header| breakable[header]);
            exited_headers.extend(
                enclosing_headers
                    .take_while(|&header| !std::mem::replace(&mut is_exited[header], true)),
            );
        }
        let returns = returns
            .iter()
            .map(|&block| (block, breakable[block]))
            .collect();
        Self {
            breakable,
            returns,
            exited_headers,
            flag_test_blocks: Table::default(),
            flag: None,
        }
    }

    fn get_break_target(&self, construct: Option<Block>, end: Block) -> Block {
        construct
            .and_then(|header| self.flag_test_blocks.get_or_default(header))
            .unwrap_or(end)
    }
}

/// Returns the new last block, which returns the value stored in `result`.
#[helper]
fn wrap_in_switch(
    b: &mut Editor,
    body: Block,
    result: Option<Instr>,
    flag: Option<Instr>,
) -> Block {
    let entry = b.get_entry_block();
    b.set_cursor_at_start(entry);
    let end = b.add_block();
    b.set_cursor_at_end(end);
    let value = result.map(|result| b.load(result));
    b.set_jump(end, Jump::Return(value));
    if let Some(flag) = flag {
        b.set_cursor_at_end(entry);
        b.store(flag, b.intern_bool(false));
    }
    insert_default_only_switch(b, entry, body, end);
    end
}

/// Makes the new merge block `test_block` break to `outer` if a return branched to it.
#[helper]
fn build_flag_test(b: &mut Editor, test_block: Block, outer: Block, flag: Option<Instr>) {
    b.set_cursor_at_end(test_block);
    let jump = match (b.get_single_successor(test_block), flag) {
        (Some(successor), Some(flag)) => Jump::If(b.load(flag), outer, successor),
        _ => Jump::Branch(outer),
    };
    b.set_jump(test_block, jump);
}
