//! Builds the decision tree of a set of rules.

use shadewright_ops::rule::{Key, Rule, Term, TermId};
use shadewright_ops::{Props, Scalar, ScalarValue};
use std::collections::{BTreeSet, HashMap};

/// Operand indices, from the root instruction to a value.
type Path = Vec<u8>;

/// The run-time `Decision`, owned.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Test(Path, Vec<(Key, u16)>, u16),
    Candidates(Vec<(u16, u32)>),
}

/// A requirement that the value at `path` has one of `keys`.
struct KeyTest {
    path: Path,
    keys: Vec<Key>,
}

/// One operand order of one rule, and its remaining tests, outermost first.
#[derive(Clone)]
struct Row<'a> {
    candidate: (u16, u32),
    tests: Vec<&'a KeyTest>,
}

/// Operands, with the first two swapped or not.
pub fn order_operands(operands: &[TermId], is_swapped: bool) -> impl Iterator<Item = TermId> {
    (0..operands.len()).map(move |index| operands[index ^ usize::from(is_swapped && index < 2)])
}

/// Each combination of the pattern's commutative operations whose operand order is significant, as
/// a mask with a bit for each term.
pub fn enumerate_swap_masks(rule: &Rule) -> Vec<u32> {
    let all_operands = (0..=rule.root).flat_map(|id| rule.get_operands(id));
    let is_unconstrained = |&id: &TermId| {
        matches!(rule.get_term(id), Term::Any(_))
            && all_operands.clone().filter(|&&other| other == id).count() == 1
    };
    let mut masks = vec![0];
    for id in 0..=rule.root {
        if let Term::Op(op, operands) = rule.get_term(id)
            && op.get_props().contains(Props::COMMUTATIVE)
            && operands[0] != operands[1]
            && !operands[..2].iter().all(is_unconstrained)
        {
            masks.extend(masks.clone().into_iter().map(|mask| mask | 1 << id));
        }
    }
    masks
}

fn collect_tests(rule: &Rule, id: TermId, swap_mask: u32, path: Path, tests: &mut Vec<KeyTest>) {
    let keys = match rule.get_term(id) {
        Term::Any(_) | Term::Bits(_) => return,
        Term::Constant(_) => vec![Key::CONSTANT, Key::ZERO, Key::ONE, Key::MINUS_ONE],
        Term::Literal(literal) => {
            let scalars = [8, 16, 32, 64]
                .map(Scalar::Int)
                .into_iter()
                .chain([16, 32, 64].map(Scalar::Float));
            let get_key = |scalar| {
                Some(Key::from_splat(ScalarValue::new(
                    scalar,
                    literal.to_bits(scalar)?,
                )))
            };
            scalars.chain([Scalar::Bool]).filter_map(get_key).collect()
        }
        Term::Op(op, _) => vec![Key::from_op(op)],
    };
    tests.push(KeyTest {
        path: path.clone(),
        keys,
    });
    for (index, operand) in (0..).zip(order_operands(
        rule.get_operands(id),
        swap_mask >> id & 1 != 0,
    )) {
        collect_tests(
            rule,
            operand,
            swap_mask,
            [&path[..], &[index]].concat(),
            tests,
        );
    }
}

/// The nodes, with equal subtrees shared. The last node is the root.
pub fn build_tree(rules: &[Rule]) -> Vec<Node> {
    let mut variants = Vec::new();
    for (index, rule) in (0..).zip(rules) {
        for swap_mask in enumerate_swap_masks(rule) {
            let mut tests = Vec::new();
            collect_tests(rule, rule.root, swap_mask, Path::new(), &mut tests);
            variants.push(((index, swap_mask), tests));
        }
    }
    let rows = variants.iter().map(|(candidate, tests)| Row {
        candidate: *candidate,
        tests: tests.iter().collect(),
    });
    let mut builder = Builder::default();
    builder.build_node(&rows.collect::<Vec<_>>());
    builder.nodes
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    node_indices: HashMap<Node, u16>,
}

impl Builder {
    fn build_node(&mut self, rows: &[Row]) -> u16 {
        let next_path = rows
            .iter()
            .filter_map(|row| {
                row.tests
                    .iter()
                    .map(|test| &test.path)
                    .min_by_key(|path| path.len())
            })
            .min_by_key(|path| path.len());
        let node = match next_path {
            None => Node::Candidates(rows.iter().map(|row| row.candidate).collect()),
            Some(path) => {
                let tests = rows
                    .iter()
                    .flat_map(|row| &row.tests)
                    .filter(|test| test.path == *path);
                let keys: BTreeSet<Key> =
                    tests.flat_map(|test| test.keys.iter().copied()).collect();
                let arms = keys
                    .into_iter()
                    .map(|key| {
                        (
                            key,
                            self.build_node(&specialize_rows(rows, path, Some(key))),
                        )
                    })
                    .collect();
                Node::Test(
                    path.clone(),
                    arms,
                    self.build_node(&specialize_rows(rows, path, None)),
                )
            }
        };
        *self.node_indices.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            u16::try_from(self.nodes.len() - 1)
                .expect("the decision tree is too large; split the rules into sets")
        })
    }
}

/// The rows that remain if the value at `path` has `key`. `None` is any key that no row tests for.
fn specialize_rows<'a>(rows: &[Row<'a>], path: &Path, key: Option<Key>) -> Vec<Row<'a>> {
    let is_satisfied =
        |test: &&KeyTest| test.path != *path || key.is_some_and(|key| test.keys.contains(&key));
    let remove_path_tests = |row: &Row<'a>| Row {
        tests: row
            .tests
            .iter()
            .copied()
            .filter(|test| test.path != *path)
            .collect(),
        ..*row
    };
    rows.iter()
        .filter(|row| row.tests.iter().all(is_satisfied))
        .map(remove_path_tests)
        .collect()
}
