use crate::analysis::cost::count_value_registers;
use crate::prelude::*;
use crate::transform::speculate::{get_speculation_cost, is_bound_at, speculate_instr};
use std::hash::Hasher;

/// Replaces an instruction with an equal one that dominates it: arithmetic, derefs, phis, texture
/// reads and loads from constant memory. Equal instructions in two branches are hoisted to their
/// common dominator, if they are cheap or if both arms need them.
#[function_pass(function_local)]
pub fn cse(
    b: &mut Editor,
    dom: &Dominance,
    index: &BlockIndex,
    /// Also hoist to a block from which some paths do not use the result. That reduces code size,
    /// and execution time where invocations diverge.
    #[option(default = true)]
    speculate: bool,
) {
    eliminate_duplicates(b, dom, index, speculate.then_some(u32::MAX));
}

/// As `cse`, but only in functions that branch, and it hoists only where no more registers become live.
#[function_pass(matches(BranchConditional, Switch), function_local)]
pub fn hoist_duplicates(b: &mut Editor, dom: &Dominance, index: &BlockIndex) {
    if index
        .order()
        .iter()
        .any(|&block| b.iter_outgoing(block).nth(1).is_some())
    {
        eliminate_duplicates(b, dom, index, Some(0));
    }
}

/// Nothing is speculated if `register_limit` is `None`.
#[helper]
fn eliminate_duplicates(
    b: &mut Editor,
    dom: &Dominance,
    index: &BlockIndex,
    register_limit: Option<u32>,
) {
    let mut hoisted = register_limit.map(|limit| HoistedRegisters {
        limit,
        counts: Table::default(),
    });
    // In preorder, an instruction that fails to dominate one block dominates no later one, so a
    // newer equal instruction may replace it in its bucket, and the table needs no scopes.
    let mut buckets: Vec<(u32, Option<Instr>)> =
        vec![(0, None); (b.instr_count() * 2).next_power_of_two()];
    let mask = buckets.len() - 1;
    for &block in dom.get_preorder() {
        let mut cursor = InstrCursor::at_start(b.as_view(), block);
        while let Some(instr) = cursor.advance(b.as_view()) {
            if b.get_op(instr) == Op::DerefVar || !b.is_deterministic(instr) {
                continue;
            }
            let hash = hash_instr(b.as_view(), instr);
            let mut bucket = hash as usize & mask;
            while let (bucket_hash, Some(other)) = buckets[bucket]
                && (bucket_hash != hash || !is_equal(b.as_view(), other, instr))
            {
                bucket = (bucket + 1) & mask;
            }
            match buckets[bucket].1 {
                Some(earlier) if can_reuse(b.as_view(), dom, index, earlier, block) => {
                    replace_duplicate(b, earlier, instr)
                }
                Some(earlier)
                    if let Some(target_block) = find_hoist_target(
                        b.as_view(),
                        dom,
                        index,
                        earlier,
                        block,
                        hoisted.as_mut(),
                    ) =>
                {
                    speculate_instr(b, earlier, target_block);
                    replace_duplicate(b, earlier, instr);
                }
                _ => buckets[bucket] = (hash, Some(instr)),
            }
        }
    }
}

#[helper]
fn replace_duplicate(b: &mut Editor, earlier: Instr, later: Instr) {
    b.set_flags(earlier, b.flags(earlier).merge_strictest(b.flags(later)));
    b.replace_instr(later, earlier);
}

/// How many levels of the dominator tree an instruction is hoisted, which keeps the pass linear.
const MAX_HOIST_DEPTH: usize = 16;
/// The highest speculation cost of a hoisted instruction, since some paths do not need its result.
const MAX_HOIST_COST: u32 = 64;

/// The registers that speculated results occupy at the end of each block.
struct HoistedRegisters {
    limit: u32,
    counts: Table<Block, u32>,
}

impl HoistedRegisters {
    /// Accounts for hoisting `instr` to `block`, unless that exceeds the limit. An operand there
    /// that only `instr` and its duplicate use is no longer live.
    fn reserve_registers(&mut self, ir: View<'_>, instr: Instr, block: Block) -> bool {
        let becomes_dead =
            |&def: &Instr| ir.block_of(def) == block && ir.iter_users(def).nth(2).is_none();
        let dead_defs = ir
            .iter_args(instr)
            .filter_map(Value::as_instr)
            .filter(becomes_dead);
        let dead_register_count = dead_defs.map(|def| count_value_registers(ir, def)).sum();
        let count = self.counts.entry(block);
        let new_count =
            (*count + count_value_registers(ir, instr)).saturating_sub(dead_register_count);
        if new_count > self.limit {
            return false;
        }
        *count = new_count;
        true
    }
}

/// A block that dominates `earlier` and `block`, to which `earlier` can be hoisted cheaply.
fn find_hoist_target(
    ir: View<'_>,
    dom: &Dominance,
    index: &BlockIndex,
    earlier: Instr,
    block: Block,
    hoisted: Option<&mut HoistedRegisters>,
) -> Option<Block> {
    let earlier_block = ir.block_of(earlier);
    if hoisted.is_none() && dom.get_parent(earlier_block) != dom.get_parent(block) {
        return None;
    }
    let ancestors = std::iter::successors(dom.get_parent(earlier_block), |&child| {
        dom.get_parent(child)
    });
    let target_block = ancestors
        .take(MAX_HOIST_DEPTH)
        .find(|&ancestor| dom.dominates(ancestor, block))?;
    let end_of_loop = index
        .get_innermost_loop(target_block)
        .and_then(|header| ir.get_merge(header).get_merge_block());
    if end_of_loop.is_some_and(|end| !index.is_between(block, target_block, end))
        || !ir.is_repeatable(earlier)
    {
        return None;
    }
    // A callee may terminate the invocation before it reaches the instruction.
    let is_on_every_path = !ir.may_contain_op(Op::FunctionCall)
        && earlier_block != block
        && ir
            .iter_outgoing(target_block)
            .all(|arm| arm == earlier_block || arm == block);
    if is_on_every_path && !ir.needs_uniform_index(earlier) {
        return Some(target_block);
    }
    let hoisted = hoisted?;
    let is_safe = get_speculation_cost(ir, earlier).is_some_and(|cost| cost <= MAX_HOIST_COST)
        || is_bound_at(ir, earlier, target_block);
    (is_safe && hoisted.reserve_registers(ir, earlier, target_block)).then_some(target_block)
}

#[inline]
fn hash_instr(ir: View<'_>, instr: Instr) -> u32 {
    let op = ir.get_op(instr);
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write_usize((op as usize) << 16 ^ ir.get_result_type(instr).index());
    let rest = match ir.get_operands(instr) {
        [first, second, rest @ ..] if op.get_props().contains(Props::COMMUTATIVE) => {
            hasher.write_u64(
                u64::from(first.to_bits().min(second.to_bits())) << 32
                    | u64::from(first.to_bits().max(second.to_bits())),
            );
            rest
        }
        operands => operands,
    };
    rest.iter()
        .for_each(|operand| hasher.write_u32(operand.to_bits()));
    // Decorated instructions are equal only if they share their list.
    if ir.globals.has_decorations(ir.get_annotations(instr)) {
        std::hash::Hash::hash(&ir.get_annotations(instr), &mut hasher);
    }
    hasher.finish() as u32
}

#[inline]
fn is_equal(ir: View<'_>, first: Instr, second: Instr) -> bool {
    let op = ir.get_op(first);
    if op != ir.get_op(second) || ir.get_result_type(first) != ir.get_result_type(second) {
        return false;
    }
    let has_same_operands = match (ir.get_operands(first), ir.get_operands(second)) {
        (
            [first_left, first_right, first_tail @ ..],
            [second_left, second_right, second_tail @ ..],
        ) if first_left == second_right && op.get_props().contains(Props::COMMUTATIVE) => {
            first_right == second_left && first_tail == second_tail
        }
        (first_operands, second_operands) => first_operands == second_operands,
    };
    let is_decorated = |instr| ir.globals.has_decorations(ir.get_annotations(instr));
    has_same_operands
        && (op != Op::Phi || ir.block_of(first) == ir.block_of(second))
        && (ir.flags(first) ^ ir.flags(second)) & Flags::RELAXED == Flags::empty()
        && (ir.get_annotations(first) == ir.get_annotations(second)
            || !is_decorated(first) && !is_decorated(second))
}

/// A derivative is reused only within its construct, where at least the same invocations computed it.
#[inline]
fn can_reuse(
    ir: View<'_>,
    dom: &Dominance,
    index: &BlockIndex,
    earlier: Instr,
    block: Block,
) -> bool {
    let def_block = ir.block_of(earlier);
    let is_in_same_construct = || {
        let header = if ir.is_loop_header(def_block) {
            Some(def_block)
        } else {
            index.get_enclosing_construct(def_block)
        };
        let end = header.and_then(|header| ir.get_merge(header).get_merge_block());
        def_block == block
            || end.is_none_or(|end| {
                index.is_between(block, def_block, end) && !index.is_in_continue_construct(block)
            })
    };
    dom.dominates(def_block, block) && (!ir.is_convergent(earlier) || is_in_same_construct())
}
