//! A module's control flow graphs, with the text of each block.

use crate::ir::Module;
use std::fmt::Write;

/// One function's blocks, in program order, named as in [`print_stable`](super::print_stable).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    /// The function's name, with its `@`.
    pub name: String,
    /// The blocks, starting with the entry block.
    pub blocks: Vec<GraphBlock>,
}

/// One block of a [`Graph`]. It references other blocks by index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphBlock {
    /// Its name, with its `^`.
    pub label: String,
    /// Its instructions, of which the last is its jump.
    pub lines: Vec<String>,
    /// Its successors, in the order of the jump's operands.
    pub successors: Vec<usize>,
    /// The merge block, if this block is a construct's header.
    pub merge: Option<usize>,
    /// The continue target, if this block is a loop header.
    pub continue_target: Option<usize>,
}

/// Escapes `text` for a quoted label, in which Graphviz interprets backslashes and HTML entities.
fn escape_label(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

/// The control flow graphs in Graphviz's DOT. Dashed edges lead to merge blocks, and dotted ones to continue targets.
pub fn to_dot(module: &Module) -> String {
    let mut dot =
        "digraph module {\n  node [shape=box, fontname=monospace, fontsize=10];\n".to_string();
    for (function_index, graph) in super::build_graphs(module).iter().enumerate() {
        _ = writeln!(
            dot,
            "  subgraph cluster_{function_index} {{\n    label=\"{}\";",
            escape_label(&graph.name)
        );
        for (from, block) in graph.blocks.iter().enumerate() {
            // Graphviz limits the length of a string, so each line is a separate string.
            let lines: String = block
                .lines
                .iter()
                .map(|line| format!("\n      + \"  {}\\l\"", escape_label(line)))
                .collect();
            _ = writeln!(
                dot,
                "    f{function_index}b{from} [label=\"{}:\\l\"{lines}];",
                escape_label(&block.label)
            );
            let jump_edges = block.successors.iter().map(|&to| (to, ""));
            let merge = block.merge.map(|to| (to, " [style=dashed, color=gray]"));
            let continue_edge = block
                .continue_target
                .map(|to| (to, " [style=dotted, color=gray]"));
            for (to, style) in jump_edges.chain(merge).chain(continue_edge) {
                _ = writeln!(
                    dot,
                    "    f{function_index}b{from} -> f{function_index}b{to}{style};"
                );
            }
        }
        dot += "  }\n";
    }
    dot + "}\n"
}
