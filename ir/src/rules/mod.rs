//! Applies the rule sets that `rules!` generates.
//!
//! A set's decision tree inspects each operand at most once, and selects the few rules whose
//! opcodes all match. The engine, not a rule's author, then checks that a rewrite is well typed,
//! preserves the results of exact float operations and does not increase code size.

mod matching;
mod plan;

pub use shadewright_ops::rule::{Key, Literal, Rule, Term};

use crate::edit::{EditState, Editor};
use crate::effects::Contract;
use crate::ir::{Inspect, Instr, Value, View};
use matching::Match;
use plan::Plan;
use shadewright_macros::edits;
use shadewright_ops::{Op, OpSet, ScalarValue};

/// The start and end index of a slice of one of a tree's pools.
type PoolRange = (u32, u32);

/// One node of a decision tree. Nodes reference each other by index.
#[doc(hidden)]
#[derive(Debug)]
pub enum Decision {
    /// Follows an operand path from the instruction to a value, and branches on its key: to one of
    /// the arms, or else to the default node in the third field.
    /// The last field is the union of the arms' [`Key::to_filter_bit`].
    Test(PoolRange, PoolRange, u16, u64),
    /// The candidates to try.
    Candidates(PoolRange),
}

/// A decision tree. Its nodes contain no pointers, each of which would need a relocation at program
/// start.
#[doc(hidden)]
#[derive(Debug)]
pub struct DecisionTree {
    /// The last is the root.
    pub nodes: &'static [Decision],
    /// Operand indices.
    pub paths: &'static [u8],
    pub arms: &'static [(Key, u16)],
    /// Rules, each with a bit for every operation of its pattern whose operands are swapped.
    pub candidates: &'static [(u16, u32)],
}

#[inline(always)]
const fn slice_pool<T>(pool: &[T], (start, end): PoolRange) -> &[T] {
    pool.split_at(end as usize).0.split_at(start as usize).1
}

/// Rules and their decision tree.
#[derive(Debug)]
pub struct RuleSet {
    rules: &'static [Rule<'static>],
    tree: DecisionTree,
    included: &'static [&'static RuleSet],
    root_ops: OpSet,
    by_op: [OpEntry; Op::COUNT],
}

/// The entry point of the search for one opcode's rules.
#[derive(Clone, Copy, Debug)]
struct OpEntry {
    /// The child of the root node, if the set directly contains rules for the opcode.
    node: Option<u16>,
    /// The start and end index of the included sets that have rules for the opcode.
    included: [u8; 2],
}

impl RuleSet {
    #[doc(hidden)]
    pub const fn new(
        rules: &'static [Rule<'static>],
        tree: DecisionTree,
        included: &'static [&'static RuleSet],
    ) -> RuleSet {
        assert!(
            included.len() <= u8::MAX as usize,
            "a set of rules can include at most 255 others"
        );
        let mut arms: &[(Key, u16)] = if let [.., Decision::Test(_, arms, ..)] = tree.nodes {
            slice_pool(tree.arms, *arms)
        } else {
            &[]
        };
        let mut set = RuleSet {
            rules,
            tree,
            included,
            root_ops: OpSet::EMPTY,
            by_op: [OpEntry {
                node: None,
                included: [0; 2],
            }; _],
        };
        while let [(Key(op), node), rest @ ..] = arms {
            set.by_op[*op as usize].node = Some(*node);
            set.root_ops.insert(Op::ALL[*op as usize]);
            arms = rest;
        }
        let mut index = 0;
        while index < included.len() {
            set.root_ops = set.root_ops.union(included[index].root_ops);
            let mut op = 0;
            while op < Op::COUNT {
                if included[index].root_ops.contains(Op::ALL[op]) {
                    let [first, end] = set.by_op[op].included;
                    set.by_op[op].included =
                        [if end == 0 { index as u8 } else { first }, index as u8 + 1];
                }
                op += 1;
            }
            index += 1;
        }
        set
    }

    /// The opcodes of the instructions that a rule can replace.
    pub const fn get_root_ops(&self) -> OpSet {
        self.root_ops
    }

    /// Every rule, in the order in which they are tried: the set's direct rules, then those of the
    /// sets that it includes.
    pub fn collect_rules(&self) -> Vec<&'static Rule<'static>> {
        self.rules
            .iter()
            .chain(self.included.iter().flat_map(|set| set.collect_rules()))
            .collect()
    }

    /// Tests the set's direct rules called `name` with [`Rule::verify_soundness`].
    ///
    /// # Panics
    /// With a counterexample, if a rule is unsound.
    #[track_caller]
    pub fn assert_rule_is_sound(&self, name: &str) {
        let mut matching_rules = self
            .rules
            .iter()
            .filter(|rule| rule.name == name)
            .peekable();
        assert!(matching_rules.peek().is_some(), "there is no rule `{name}`");
        if let Err(counterexample) = matching_rules.try_for_each(Rule::verify_soundness) {
            panic!("{counterexample}");
        }
    }

    #[inline]
    fn find_candidates(
        &self,
        ir: View<'_>,
        instr: Instr,
        mut node: usize,
        operand_keys: &OperandKeys,
    ) -> &'static [(u16, u32)] {
        loop {
            match self.tree.nodes[node] {
                Decision::Candidates(candidates) => {
                    return slice_pool(self.tree.candidates, candidates);
                }
                Decision::Test(path, arms, default_node, key_filter) => {
                    let path = slice_pool(self.tree.paths, path);
                    let get_operand = |value: Value, &index: &u8| {
                        ir.get_operands(value.as_instr()?)
                            .get(index as usize)?
                            .as_value()
                    };
                    let key = match *path {
                        [index @ (0 | 1)] => operand_keys[usize::from(index)],
                        _ => path
                            .iter()
                            .try_fold(instr.into(), get_operand)
                            .and_then(|value| get_value_key(ir, value)),
                    };
                    node = key
                        .filter(|key| key.to_filter_bit() & key_filter != 0)
                        .and_then(|key| {
                            slice_pool(self.tree.arms, arms)
                                .iter()
                                .find(|&&(arm_key, _)| arm_key == key)
                        })
                        .map_or(default_node, |&(_, child)| child)
                        .into();
                }
            }
        }
    }
}

/// The keys of an instruction's first two operands, which nearly every tree tests.
type OperandKeys = [Option<Key>; 2];

#[inline]
fn get_value_key(ir: View<'_>, value: Value) -> Option<Key> {
    if let Some(instr) = value.as_instr() {
        return Some(Key::from_op(ir.get_op(instr)));
    }
    let scalar = ir.get_shape(value)?.scalar;
    Some(ir.get_splat_bits(value).map_or(Key::CONSTANT, |bits| {
        Key::from_splat(ScalarValue { scalar, bits })
    }))
}

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// Replaces `instr` using the first rule that applies, and returns whether one did.
    ///
    /// The instructions of the pattern that this leaves unused are deleted.
    #[effects(declare, insert, operands, remove)]
    #[inline]
    pub fn apply_rules(&mut self, rules: &RuleSet, instr: Instr) -> bool {
        let ir = self.as_view();
        let operand_key =
            |index: usize| get_value_key(ir, ir.get_operands(instr).get(index)?.as_value()?);
        let operand_keys = [operand_key(0), operand_key(1)];
        self.state.apply_rules(rules, instr, &operand_keys)
    }
}

impl EditState {
    fn apply_rules(&mut self, set: &RuleSet, instr: Instr, operand_keys: &OperandKeys) -> bool {
        let op = self.body.get_op(instr);
        self.apply_direct_rules(set, op, instr, operand_keys) || {
            let [first, end] = set.by_op[op as usize].included.map(usize::from);
            set.included[first..end]
                .iter()
                .any(|set| match set.included {
                    [] => self.apply_direct_rules(set, op, instr, operand_keys),
                    _ => self.apply_rules(set, instr, operand_keys),
                })
        }
    }

    #[inline(always)]
    fn apply_direct_rules(
        &mut self,
        set: &RuleSet,
        op: Op,
        instr: Instr,
        operand_keys: &OperandKeys,
    ) -> bool {
        let Some(node) = set.by_op[op as usize].node else {
            return false;
        };
        let candidates = set.find_candidates(self.as_view(), instr, node.into(), operand_keys);
        candidates.iter().any(|&(rule, swap_mask)| {
            self.apply_rule(&set.rules[usize::from(rule)], swap_mask, instr)
        })
    }

    #[inline(never)]
    fn apply_rule(&mut self, rule: &'static Rule<'static>, swap_mask: u32, instr: Instr) -> bool {
        let Some(rule_match) = Match::new(self.as_view(), rule, swap_mask, instr) else {
            return false;
        };
        let Some(plan) = Plan::new(self.as_view(), &rule_match) else {
            return false;
        };
        plan.apply_plan(self, rule_match);
        self.fired_rule = Some(rule.name);
        true
    }
}
