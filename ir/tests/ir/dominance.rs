//! Dominance, dominance frontiers, and the block and instruction orders.

use crate::prelude::*;
use crate::random::{self, Random};
use petgraph::algo::dominators::simple_fast;
use petgraph::stable_graph::StableDiGraph;
use std::collections::{BTreeMap, BTreeSet};

#[test]
fn semi_nca_agrees_with_petgraph_on_any_graph() {
    for seed in 0..500 {
        let mut random = Random(seed);
        let mut graph = StableDiGraph::<(), ()>::new();
        let nodes: Vec<_> = (0..2 + random.next_below(30))
            .map(|_| graph.add_node(()))
            .collect();
        for _ in 0..random.next_below(3 * nodes.len()) {
            graph.add_edge(
                nodes[random.next_below(nodes.len())],
                nodes[random.next_below(nodes.len())],
                (),
            );
        }
        graph.remove_node(nodes[1]);
        let oracle = simple_fast(&graph, nodes[0]);
        let mut actual = BTreeMap::new();
        compute_immediate_dominators(&graph, nodes[0], |node, dominator| {
            assert!(actual.insert(node, dominator).is_none())
        });
        let expected = graph
            .node_indices()
            .filter_map(|node| Some((node, oracle.immediate_dominator(node)?)));
        assert_eq!(actual, expected.collect(), "seed {seed}");
    }
}

#[test]
fn the_dominator_tree_matches_petgraph() {
    for module in random::generate_modules(40) {
        let ir = get_last_function(&module);
        let tree = ir.dominance();
        let oracle = simple_fast(&ir.cfg(), ir.get_entry_block().to_node());
        let get_dominators = |block: Block| {
            oracle
                .dominators(block.to_node())
                .unwrap()
                .map(Block::from)
                .collect::<Vec<_>>()
        };
        for block in ir.iter_all_blocks() {
            let dominators = get_dominators(block);
            assert_eq!(
                (tree.get_parent(block), tree.get_depth(block) as usize),
                (dominators.get(1).copied(), dominators.len() - 1)
            );
            assert!(
                tree.iter_children(block)
                    .is_sorted_by_key(|child| ir.block_index().get_index(child))
            );
            for other in ir.iter_all_blocks() {
                assert_eq!(tree.dominates(other, block), dominators.contains(&other));
                let common = get_dominators(other)
                    .into_iter()
                    .find(|dominator| dominators.contains(dominator));
                assert_eq!(Some(tree.find_common_dominator(block, other)), common);
            }
        }
    }
}

#[test]
fn frontiers_match_their_definition() {
    for module in random::generate_modules(40) {
        let ir = get_last_function(&module);
        let tree = ir.dominance();
        let order = ir.body.block_index().order();
        let compute_frontier = |block| {
            let is_in_frontier = |&to: &Block| {
                ir.iter_incoming(to).any(|from| tree.dominates(block, from))
                    && (to == block || !tree.dominates(block, to))
            };
            order
                .iter()
                .copied()
                .filter(is_in_frontier)
                .collect::<Vec<_>>()
        };
        let mut frontiers = shadewright_ir::analysis::DominanceFrontiers::new(&ir);
        for &block in order {
            assert_eq!(
                BTreeSet::from_iter(frontiers.iter_frontier(block)),
                BTreeSet::from_iter(compute_frontier(block))
            );
            let mut closure = BTreeSet::new();
            let mut worklist = vec![block];
            while let Some(next) = worklist.pop() {
                worklist.extend(
                    compute_frontier(next)
                        .into_iter()
                        .filter(|&frontier_block| closure.insert(frontier_block)),
                );
            }
            let mut visited = BTreeSet::new();
            frontiers.visit_iterated_frontier([block], |join| visited.insert(join));
            assert_eq!(visited, closure);
        }
    }
}

#[test]
fn blocks_are_numbered_without_gaps_and_instructions_in_order() {
    for module in random::generate_modules(40) {
        let ir = get_last_function(&module);
        let blocks = ir.block_index();
        let instrs = ir.instr_index();
        assert!(
            blocks
                .order()
                .iter()
                .map(|&block| blocks.get_index(block))
                .eq(0..ir.iter_all_blocks().count())
        );
        let mut numbers = Vec::new();
        for &block in blocks.order() {
            assert!(
                ir.dominance()
                    .get_parent(block)
                    .is_none_or(|parent| blocks.get_index(parent) < blocks.get_index(block))
            );
            numbers.push(*instrs.get_block_range(block).start());
            numbers.extend(ir.instrs(block).map(|instr| instrs.get_index(instr)));
            numbers.push(*instrs.get_block_range(block).end());
        }
        assert!(numbers.is_sorted_by(|first, second| first < second));
    }
}

#[test]
fn an_unreachable_merge_block_is_a_child_of_its_header() {
    let module = parse_module(
        "fn @f(%c: bool) {; ^top:; BranchConditional %c, ^a, ^b merge ^end; ^a:; Return; ^b:; Return; ^end:; Unreachable; }",
    );
    let ir = get_last_function(&module);
    assert_eq!(
        ir.dominance().get_parent(find_block(ir, "end")),
        Some(find_block(ir, "top"))
    );
    assert!(!ir.block_index().is_reachable(find_block(ir, "end")));
}
