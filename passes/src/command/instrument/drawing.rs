//! A control flow graph as SVG: blocks in layers, with long edges routed between the blocks.

use super::escape::Escaped;
use crate::text::{Graph, GraphBlock};
use std::fmt::Write;

/// The graph of a larger function is unreadable.
pub(super) const MAX_DRAWN_BLOCK_COUNT: usize = 300;
const BLOCK_WIDTH: f32 = 112.0;
const BLOCK_HEIGHT: f32 = 32.0;
const LAYER_HEIGHT: f32 = 56.0;
const MARGIN: f32 = 14.0;
const MAX_TOOLTIP_LINE_COUNT: usize = 16;

/// A block, or the point at which an edge crosses a layer.
struct Node {
    layer: usize,
    width: f32,
    /// The predecessors of this node in the layer above.
    predecessors: Vec<usize>,
    x: f32,
}

impl Node {
    fn get_y(&self) -> f32 {
        MARGIN + self.layer as f32 * LAYER_HEIGHT
    }
}

/// The nodes along an edge from top to bottom, and whether it is a back edge.
type Route = (Vec<usize>, bool);

/// Returns the nodes, starting with one for each of `blocks`, and the route of each edge. In
/// program order a block follows its predecessors, except along back edges.
fn assign_layers(blocks: &[GraphBlock]) -> (Vec<Node>, Vec<Route>) {
    let mut nodes: Vec<Node> = blocks
        .iter()
        .map(|_| Node {
            layer: 0,
            width: BLOCK_WIDTH,
            predecessors: Vec::new(),
            x: 0.0,
        })
        .collect();
    for (from, block) in blocks.iter().enumerate() {
        // A merge block is drawn below all blocks of its construct.
        let is_header = |header: &GraphBlock| header.merge == Some(from);
        if let Some(header) = blocks[..from].iter().position(is_header) {
            nodes[from].layer = nodes[header..from]
                .iter()
                .map(|node| node.layer + 1)
                .fold(nodes[from].layer, usize::max);
        }
        for to in block
            .successors
            .iter()
            .copied()
            .chain(block.continue_target)
            .filter(|&to| to > from)
        {
            nodes[to].layer = nodes[to].layer.max(nodes[from].layer + 1);
        }
    }
    let mut routes = Vec::new();
    for (from, block) in blocks.iter().enumerate() {
        let mut targets = block.successors.clone();
        targets.sort_unstable();
        targets.dedup();
        for to in targets {
            let mut route = vec![from.min(to)];
            let bottom = from.max(to);
            for layer in nodes[route[0]].layer + 1..nodes[bottom].layer {
                nodes.push(Node {
                    layer,
                    width: 0.0,
                    predecessors: vec![route[route.len() - 1]],
                    x: 0.0,
                });
                route.push(nodes.len() - 1);
            }
            if from < to {
                nodes[bottom].predecessors.extend(route.last());
            }
            route.push(bottom);
            routes.push((route, to <= from));
        }
    }
    (nodes, routes)
}

/// Moves each node as close to the mean position of its predecessors as its neighbours allow.
fn assign_positions(nodes: &mut [Node]) {
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    order.sort_by_key(|&node| nodes[node].layer);
    let layers: Vec<Vec<usize>> = order
        .chunk_by(|&first, &second| nodes[first].layer == nodes[second].layer)
        .map(<[_]>::to_vec)
        .collect();
    for layer in layers {
        let get_preferred_x = |node: &Node| {
            node.predecessors
                .iter()
                .map(|&predecessor| nodes[predecessor].x)
                .sum::<f32>()
                / node.predecessors.len().max(1) as f32
        };
        let mut preferred_positions: Vec<(f32, usize)> = layer
            .iter()
            .map(|&node| (get_preferred_x(&nodes[node]), node))
            .collect();
        preferred_positions.sort_by(|(first_x, _), (second_x, _)| first_x.total_cmp(second_x));
        let mut right_boundary = f32::MIN;
        let mut total_shift = 0.0;
        for &(preferred_x, node) in &preferred_positions {
            nodes[node].x = preferred_x.max(right_boundary + MARGIN + nodes[node].width / 2.0);
            right_boundary = nodes[node].x + nodes[node].width / 2.0;
            total_shift += nodes[node].x - preferred_x;
        }
        layer
            .iter()
            .for_each(|&node| nodes[node].x -= total_shift / layer.len() as f32);
    }
    let left_boundary = nodes
        .iter()
        .map(|node| node.x - node.width / 2.0)
        .fold(f32::MAX, f32::min);
    nodes
        .iter_mut()
        .for_each(|node| node.x += MARGIN - left_boundary);
}

fn draw_edge(svg: &mut String, nodes: &[Node], (route, is_back): &Route) {
    let first = &nodes[route[0]];
    let offset = if *is_back { BLOCK_WIDTH / 3.0 } else { 0.0 };
    let get_edge_x = |node: &Node| node.x + if node.width > 0.0 { offset } else { 0.0 };
    let mut path = format!(
        "M{:.0} {:.0}",
        get_edge_x(first),
        first.get_y() + BLOCK_HEIGHT
    );
    for [upper, lower] in route
        .array_windows()
        .map(|pair: &[usize; 2]| pair.map(|node| &nodes[node]))
    {
        let middle = lower.get_y() - (LAYER_HEIGHT - BLOCK_HEIGHT) / 2.0;
        if std::ptr::eq(upper, lower) {
            path = format!(
                "M{:.0} {:.0}c20 -8 20 24 0 16",
                first.x + BLOCK_WIDTH / 2.0,
                first.get_y() + 8.0
            );
        } else {
            _ = write!(
                path,
                "V{:.0}C{:.0} {middle:.0} {2:.0} {middle:.0} {2:.0} {3:.0}",
                upper.get_y() + BLOCK_HEIGHT + if *is_back { 6.0 } else { 0.0 },
                get_edge_x(upper),
                get_edge_x(lower),
                lower.get_y()
            );
        }
    }
    _ = write!(
        svg,
        r#"<path class="{}" d="{path}"/>"#,
        if *is_back { "back" } else { "edge" }
    );
}

/// Highlights the blocks that are new or changed relative to `old`.
pub(super) fn draw_graph(graph: &Graph, old: Option<&Graph>) -> String {
    let (mut nodes, routes) = assign_layers(&graph.blocks);
    assign_positions(&mut nodes);
    let width = nodes
        .iter()
        .map(|node| node.x + node.width / 2.0)
        .fold(0.0, f32::max)
        + 2.0 * MARGIN;
    let height = nodes.iter().map(Node::get_y).fold(0.0, f32::max) + BLOCK_HEIGHT + MARGIN;
    let mut svg =
        format!(r#"<svg class="cfg" width="{width:.0}" height="{height:.0}" role="img">"#);
    routes
        .iter()
        .for_each(|route| draw_edge(&mut svg, &nodes, route));
    for (block, node) in graph.blocks.iter().zip(&nodes) {
        let class =
            match old.and_then(|old| old.blocks.iter().find(|other| other.label == block.label)) {
                None => "new",
                Some(other) if other.lines != block.lines => "changed",
                Some(_) => "same",
            };
        let mut tooltip = format!(
            "{}:\n{}",
            block.label,
            block.lines[..block.lines.len().min(MAX_TOOLTIP_LINE_COUNT)].join("\n")
        );
        tooltip.extend((block.lines.len() > MAX_TOOLTIP_LINE_COUNT).then_some("\n…"));
        let label: String = block.label.chars().take(15).collect();
        let block_kind = block
            .continue_target
            .map(|_| "loop, ")
            .or(block.successors.is_empty().then_some("exit, "))
            .unwrap_or("");
        _ = write!(
            svg,
            r#"<g class="{class}" transform="translate({:.0} {:.0})"><title>{}</title><rect x="{}" width="{BLOCK_WIDTH}" height="{BLOCK_HEIGHT}" rx="4"/><text y="14">{}</text><text y="26" class="small">{block_kind}{} instr</text></g>"#,
            node.x,
            node.get_y(),
            Escaped(&tooltip),
            -BLOCK_WIDTH / 2.0,
            Escaped(&label),
            block.lines.len(),
        );
    }
    svg + "</svg>"
}
