//! The Semi-NCA dominator algorithm (Georgiadis, Tarjan and Werneck), on dense vectors.

use petgraph::Direction;
use petgraph::visit::{IntoNeighborsDirected, NodeIndexable};

const UNVISITED: u32 = u32::MAX;
/// Limits the initial allocation of the depth-first stack, which rarely contains every node.
const MAX_INITIAL_STACK_CAPACITY: usize = 64;

/// The state of one node, indexed by its depth-first number. The `u32` fields are depth-first
/// numbers too.
#[derive(Clone, Copy)]
struct Vertex<N> {
    node: N,
    /// The spanning-tree parent, which the second phase replaces by the immediate dominator.
    dominator: u32,
    /// The parent in the forest of finished vertices, shortened by path compression.
    ancestor: u32,
    semi: u32,
    /// The minimum semidominator on the path up to `ancestor`.
    label: u32,
}

/// Calls `on_dominator(node, dominator)` for each node reachable from `root`, except `root`.
/// Dominators are reported before the nodes that they dominate.
pub fn compute_immediate_dominators<G>(
    graph: G,
    root: G::NodeId,
    mut on_dominator: impl FnMut(G::NodeId, G::NodeId),
) where
    G: IntoNeighborsDirected + NodeIndexable,
{
    let mut numbers = vec![UNVISITED; graph.node_bound()];
    let mut vertices = Vec::with_capacity(numbers.len());
    let mut stack = Vec::with_capacity(numbers.len().min(MAX_INITIAL_STACK_CAPACITY));
    stack.push((root, 0));
    while let Some((node, parent)) = stack.pop() {
        let number = vertices.len() as u32;
        if numbers[graph.to_index(node)] == UNVISITED {
            numbers[graph.to_index(node)] = number;
            vertices.push(Vertex {
                node,
                dominator: parent,
                ancestor: parent,
                semi: number,
                label: number,
            });
            stack.extend(graph.neighbors(node).map(|next| (next, number)));
        }
    }

    let mut path = Vec::new();
    for current in (1..vertices.len()).rev() {
        let mut semi = vertices[current].dominator;
        for from in graph.neighbors_directed(vertices[current].node, Direction::Incoming) {
            let from = numbers[graph.to_index(from)];
            if from != UNVISITED {
                semi = semi.min(find_min_label(
                    &mut vertices,
                    &mut path,
                    from,
                    current as u32,
                ));
            }
        }
        vertices[current].semi = semi;
        vertices[current].label = semi;
    }

    for current in 1..vertices.len() {
        let mut dominator = vertices[current].dominator;
        while dominator > vertices[current].semi {
            dominator = vertices[dominator as usize].dominator;
        }
        vertices[current].dominator = dominator;
        on_dominator(vertices[current].node, vertices[dominator as usize].node);
    }
}

/// The minimum label on the path from `start` through the vertices numbered above `current`.
/// Compresses that path.
fn find_min_label<N: Copy>(
    vertices: &mut [Vertex<N>],
    path: &mut Vec<u32>,
    start: u32,
    current: u32,
) -> u32 {
    let mut top = start;
    while top > current && vertices[top as usize].ancestor > current {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    let Vertex {
        ancestor,
        mut label,
        ..
    } = vertices[top as usize];
    while let Some(descendant) = path.pop() {
        let vertex = &mut vertices[descendant as usize];
        label = label.min(vertex.label);
        vertex.ancestor = ancestor;
        vertex.label = label;
    }
    label
}
