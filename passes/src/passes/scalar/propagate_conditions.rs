use crate::prelude::*;
use crate::transform::blocks::get_two_way_branch;
use smallvec::SmallVec;

/// How many subexpressions of one condition are visited, which keeps the pass linear.
const MAX_SUBEXPRESSION_COUNT: usize = 8;

/// Replaces a condition with its outcome in the code that its branch guards, and an integer with
/// the constant that the condition compared it equal to.
#[function_pass(matches(BranchConditional), function_local)]
pub fn propagate_conditions(b: &mut Editor, dom: &Dominance) {
    let mut facts = Vec::new();
    for &block in dom.get_preorder() {
        let Some((condition, targets)) = get_two_way_branch(&b.as_view(), block) else {
            continue;
        };
        for (target, outcome) in targets.into_iter().zip([true, false]) {
            if b.get_single_predecessor(target) == Some(block) {
                collect_facts(b.as_view(), condition, outcome, target, &mut facts);
            }
        }
    }
    // Facts about one value are then in preorder, and one that another dominates is redundant.
    facts.sort_unstable_by_key(|fact| (fact.value, dom.get_preorder_index(fact.from)));
    facts.dedup_by(|later, earlier| {
        later.value == earlier.value && dom.dominates(earlier.from, later.from)
    });
    for value_facts in facts.chunk_by(|first, second| first.value == second.value) {
        let value = value_facts[0].value;
        let find_constant = |used: Use| {
            let block = b.block_of(used.user);
            let fact = value_facts[..value_facts.partition_point(|fact| {
                dom.get_preorder_index(fact.from) <= dom.get_preorder_index(block)
            })]
                .last()?;
            // A constant phi source would prevent detecting that all sources are the same value.
            (dom.dominates(fact.from, block) && b.get_op(used.user) != Op::Phi)
                .then_some((used, fact.bits))
        };
        for (Use { user, position }, bits) in b
            .iter_uses(value)
            .filter_map(find_constant)
            .collect::<SmallVec<_, 4>>()
        {
            b.set_operand(user, position, b.intern_splat(b.get_type(value), bits));
        }
    }
}

/// `value` equals `bits` in the blocks that `from` dominates.
struct Fact {
    value: Instr,
    bits: u64,
    from: Block,
}

#[helper]
fn collect_facts(
    ir: View<'_>,
    condition: Value,
    outcome: bool,
    from: Block,
    facts: &mut Vec<Fact>,
) {
    let mut worklist: SmallVec<(Value, u64), 4> = SmallVec::from([(condition, outcome.into())]);
    for _ in 0..MAX_SUBEXPRESSION_COUNT {
        let Some((subexpression, bits)) = worklist.pop() else {
            return;
        };
        let Some(value) = subexpression.as_instr() else {
            continue;
        };
        if ir.get_single_user(value).is_none() {
            facts.push(Fact { value, bits, from });
        }
        match value {
            LogicalNot(inner) => worklist.push((inner, 1 - bits)),
            LogicalAnd(first, second) if bits == 1 => worklist.extend([(first, 1), (second, 1)]),
            LogicalOr(first, second) if bits == 0 => worklist.extend([(first, 0), (second, 0)]),
            IEqual(number, Uint(constant)) if bits == 1 => worklist.push((number, constant)),
            INotEqual(number, Uint(constant)) if bits == 0 => worklist.push((number, constant)),
            _ => {}
        }
    }
}
