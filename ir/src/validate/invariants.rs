//! The IR's internal invariants: instruction lists, use lists, edge slots, merge references and
//! variable derefs.

use shadewright_ops::Op;

use super::ErrorLocation;
use super::error::{ValidationResult, WithLocation, ensure, fail};
use crate::ir::{Block, Instr, Operand, Table, View};

pub(super) fn check_function(ir: View<'_>) -> ValidationResult {
    let func = ir.get_func();
    let mut linked_count = 0;
    for block in ir.iter_all_blocks() {
        linked_count +=
            check_instr_list(ir, block).with_location(ErrorLocation::Block(func, block))?;
        check_references(ir, block).with_location(ErrorLocation::Block(func, block))?;
    }
    let mut use_counts = Table::with_value(ir.get_instr_capacity(), 0);
    for instr in ir.iter_all_instrs() {
        count_uses(ir, instr, &mut use_counts).with_location(ErrorLocation::Instr(func, instr))?;
    }
    for instr in ir.iter_all_instrs() {
        check_instr(ir, instr, use_counts[instr])
            .with_location(ErrorLocation::Instr(func, instr))?;
    }
    check_totals(ir, linked_count).with_location(ErrorLocation::Decl(func.into()))
}

/// Checks the linked list of `block`, and returns its instruction count.
fn check_instr_list(ir: View<'_>, block: Block) -> ValidationResult<usize> {
    let mut prev = None;
    let mut count = 0;
    // The loop terminates, because a cycle would give some instruction two different predecessors.
    for instr in std::iter::successors(ir.get_block_data(block).first, |&instr| {
        ir.get_next_instr(instr)
    }) {
        ensure!(
            ir.get_prev_instr(instr) == prev,
            "{instr:?} does not link back to {prev:?}"
        );
        ensure!(
            ir.get_data(instr).block == Some(block),
            "{instr:?} is in this block's list, but is removed or belongs to another block"
        );
        prev = Some(instr);
        count += 1;
    }
    ensure!(
        ir.get_block_data(block).last == prev,
        "the list does not end at the block's last instruction"
    );
    Ok(count)
}

fn check_references(ir: View<'_>, block: Block) -> ValidationResult {
    let merge = ir.get_merge(block);
    let mut referenced = ir
        .iter_outgoing(block)
        .chain(ir.iter_incoming(block))
        .chain(merge.get_merge_block())
        .chain(merge.get_continue_target());
    ensure!(
        referenced.all(|other| !ir.is_block_removed(other)),
        "the block is connected to a removed block"
    );

    let mut slots: Vec<u32> = ir
        .iter_edges(block, petgraph::Outgoing)
        .map(|edge| *edge.weight())
        .collect();
    slots.sort_unstable();
    ensure!(
        slots.iter().copied().eq(0..slots.len() as u32),
        "the block's edges have the slots {slots:?}"
    );

    let get_live_merge =
        |header: Block| (!ir.is_block_removed(header)).then(|| ir.get_merge(header));
    let are_targets_consistent = merge
        .get_merge_block()
        .is_none_or(|merge| ir.get_header_of_merge(merge) == Some(block))
        && merge
            .get_continue_target()
            .is_none_or(|target| ir.get_header_of_continue(target) == Some(block));
    ensure!(
        are_targets_consistent,
        "the header's merge block or continue target does not refer back to it"
    );
    let are_headers_consistent = ir.get_header_of_merge(block).is_none_or(|header| {
        get_live_merge(header).and_then(|merge| merge.get_merge_block()) == Some(block)
    }) && ir.get_header_of_continue(block).is_none_or(|header| {
        get_live_merge(header).and_then(|merge| merge.get_continue_target()) == Some(block)
    });
    ensure!(
        are_headers_consistent,
        "the block refers to a header that does not refer back to it"
    );
    Ok(())
}

fn count_uses(
    ir: View<'_>,
    instr: Instr,
    use_counts: &mut Table<Instr, usize>,
) -> ValidationResult {
    for def in ir
        .get_operands(instr)
        .iter()
        .filter_map(|operand| operand.as_instr())
    {
        ensure!(
            use_counts.get(def).is_some() && !ir.is_removed(def),
            "{} uses {def:?}, which was removed",
            ir.get_op(instr)
        );
        use_counts[def] += 1;
    }
    Ok(())
}

fn check_instr(ir: View<'_>, instr: Instr, use_count: usize) -> ValidationResult {
    let op = ir.get_op(instr);
    ensure!(
        ir.may_contain_op(op),
        "{op} is missing from the function's set of opcodes"
    );
    ensure!(
        ir.iter_users(instr).take(use_count + 1).count() == use_count,
        "the use list of {op} does not have its {use_count} uses"
    );
    for def_use in ir.iter_uses(instr) {
        let is_operand =
            ir.get_operands(def_use.user).get(def_use.position) == Some(&Operand::from(instr));
        ensure!(
            is_operand && !ir.is_removed(def_use.user),
            "the use list of {op} has {def_use:?}, which is not a use of it"
        );
    }
    if op == Op::DerefVar {
        let Some(var) = ir.get_operands(instr).first().and_then(|var| var.as_var()) else {
            fail!("the operand of DerefVar is not a variable")
        };
        ensure!(
            ir.get_variable_deref(var) == Some(instr),
            "the instruction is not the unique DerefVar of {var:?}"
        );
        ensure!(
            ir.block_of(instr) == ir.get_entry_block(),
            "a DerefVar must be in the entry block"
        );
    }
    Ok(())
}

fn check_totals(ir: View<'_>, linked_count: usize) -> ValidationResult {
    ensure!(
        linked_count == ir.iter_all_instrs().count(),
        "an instruction is in no block's list"
    );
    ensure!(
        linked_count == ir.instr_count(),
        "the function has {linked_count} instructions, but its stored count is {}",
        ir.instr_count()
    );
    ensure!(
        ir.body.block_index().order().len() == ir.iter_all_blocks().count(),
        "a block is unreachable from the entry"
    );
    Ok(())
}
