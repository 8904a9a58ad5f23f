//! The division of a module's words into segments, and the references between the nodes that own them.

use crate::ir::{Block, Const, Func, Handle, Module, Operand, Table};
use crate::spirv::ReadError;
use crate::spirv::read::{Instruction, Instructions};
use shadewright_ops::{Class, Decoration, Op};
use std::ops::Range;

/// A unit that a variant keeps or deletes as a whole. Nodes are numbered in the order of their words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node(u32);

impl Node {
    /// The owner of the words that every variant has.
    pub const ROOT: Node = Node(0);
}

impl Handle for Node {
    fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeKind {
    Root,
    Constant,
    /// Its blocks are the nodes that directly follow it.
    Function(Func),
    Block(BlockNode),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockNode {
    pub block: Block,
    /// Every path through a continue construct must reach the back edge, so nothing in one is deleted.
    pub is_in_continue_construct: bool,
    /// For a loop header, its continue target.
    pub continue_target: Option<Node>,
    /// For a continue target, its loop's header.
    pub loop_header: Option<Node>,
}

#[derive(Clone, Debug)]
pub struct NodeData {
    /// The result id or the label.
    pub id: u32,
    pub kind: NodeKind,
    /// The range of [`SegmentIndex::references`] that lists the constants and functions that it uses.
    references: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SegmentKind {
    /// Any number of instructions that are copied unchanged.
    Verbatim,
    Label,
    Phi,
    SelectionMerge,
    ConditionalJump,
    SpecConstant(Const),
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub words: Range<usize>,
    pub owner: Node,
    pub kind: SegmentKind,
}

#[derive(Clone, Debug, Default)]
pub struct SegmentIndex {
    pub nodes: Vec<NodeData>,
    /// Every word after the header, except those of `SpecId` decorations.
    pub segments: Vec<Segment>,
    /// For each id, the node that defines it.
    pub owners_by_id: Vec<Node>,
    pub block_nodes: Table<Func, Table<Block, Node>>,
    references: Vec<Node>,
}

impl SegmentIndex {
    /// `definitions` has what each id of `words` is in `module`.
    pub fn new(
        words: &[u32],
        module: &Module,
        definitions: &[Option<Operand>],
    ) -> Result<Self, ReadError> {
        let mut instructions = Instructions::new(words);
        let instructions: Vec<Instruction<'_>> =
            std::iter::from_fn(|| instructions.next().transpose()).collect::<Result<_, _>>()?;
        let mut index = Self {
            owners_by_id: vec![Node::ROOT; definitions.len()],
            ..Self::default()
        };
        let owners = index.create_nodes(&instructions, definitions);
        index.link_loops(module);
        let mut references = Vec::new();
        for (&instruction, owner) in instructions.iter().zip(owners) {
            index.add_instruction(instruction, owner, definitions, &mut references);
        }
        index.store_references(references);
        Ok(index)
    }

    pub fn get_node(&self, node: Node) -> &NodeData {
        &self.nodes[node.index()]
    }

    pub fn get_block_node(&self, node: Node) -> Option<&BlockNode> {
        match &self.nodes.get(node.index())?.kind {
            NodeKind::Block(block) => Some(block),
            _ => None,
        }
    }

    /// The constants and functions that `node` uses.
    pub fn get_references(&self, node: Node) -> &[Node] {
        &self.references[self.get_node(node).references.clone()]
    }

    fn push_node(&mut self, id: u32, kind: NodeKind) -> Node {
        self.nodes.push(NodeData {
            id,
            kind,
            references: 0..0,
        });
        Node::from_index(self.nodes.len() - 1)
    }

    /// Returns the node that contains each instruction.
    fn create_nodes(
        &mut self,
        instructions: &[Instruction<'_>],
        definitions: &[Option<Operand>],
    ) -> Vec<Node> {
        let mut enclosing = self.push_node(0, NodeKind::Root);
        let mut function = Node::ROOT;
        let mut owners = Vec::with_capacity(instructions.len());
        for instruction in instructions {
            let op = instruction.op;
            let id = if op.has_result() {
                instruction.words[usize::from(op.has_type())]
            } else {
                0
            };
            let definition = definitions[id as usize];
            let owner = match op {
                Op::Function if let Some(func) = definition.and_then(Operand::as_func) => {
                    function = self.push_node(id, NodeKind::Function(func));
                    enclosing = function;
                    function
                }
                Op::Label
                    if let Some(block) = definition.and_then(Operand::as_block)
                        && let NodeKind::Function(func) = self.get_node(function).kind =>
                {
                    let block_node = BlockNode {
                        block,
                        is_in_continue_construct: false,
                        continue_target: None,
                        loop_header: None,
                    };
                    enclosing = self.push_node(id, NodeKind::Block(block_node));
                    *self.block_nodes.entry(func).entry(block) = enclosing;
                    enclosing
                }
                Op::FunctionEnd => {
                    enclosing = Node::ROOT;
                    function
                }
                _ if enclosing == Node::ROOT
                    && (op == Op::Undef || op.get_class() == Class::Constant) =>
                {
                    self.push_node(id, NodeKind::Constant)
                }
                _ => enclosing,
            };
            if op.has_result() {
                self.owners_by_id[id as usize] = owner;
            }
            owners.push(owner);
        }
        owners
    }

    /// Connects each loop's header and continue target, and marks the blocks of continue constructs.
    fn link_loops(&mut self, module: &Module) {
        let mut current_func = None;
        let mut continue_construct_end = Node::ROOT;
        for (node, data) in (0..).map(Node).zip(&mut self.nodes) {
            match (&mut data.kind, current_func) {
                (&mut NodeKind::Function(func), _) => current_func = Some(func),
                (NodeKind::Block(block_node), Some(func)) => {
                    let body = module.get_body(func);
                    let get_node = |block: Block| self.block_nodes[func][block];
                    let header = body.get_header_of_continue(block_node.block);
                    let merge = header.and_then(|header| body.get_merge(header).get_merge_block());
                    continue_construct_end =
                        continue_construct_end.max(merge.map_or(Node::ROOT, get_node));
                    block_node.is_in_continue_construct = node < continue_construct_end;
                    block_node.loop_header = header.map(get_node);
                    block_node.continue_target = body
                        .get_merge(block_node.block)
                        .get_continue_target()
                        .map(get_node);
                }
                _ => {}
            }
        }
    }

    /// The constant or function whose id is `word`.
    fn find_referenced_node(&self, word: u32) -> Option<Node> {
        let node = *self.owners_by_id.get(word as usize)?;
        let data = self.get_node(node);
        let is_module_level = matches!(data.kind, NodeKind::Constant | NodeKind::Function(_));
        (is_module_level && data.id == word).then_some(node)
    }

    /// Adds the segment of `instruction`, and appends pairs of a user and what it uses to `references`.
    ///
    /// Every word counts as an id, so that no grammar is needed. A literal that equals an id only keeps a constant or
    /// a function that could be deleted.
    fn add_instruction(
        &mut self,
        instruction: Instruction<'_>,
        mut owner: Node,
        definitions: &[Option<Operand>],
        references: &mut Vec<(Node, Node)>,
    ) {
        let mut operand_words = instruction.words;
        match (instruction.op, instruction.words) {
            (Op::Decorate, &[_, kind, ..]) if Decoration(kind) == Decoration::SpecId => return,
            (Op::Name, &[target, ..]) => {
                owner = self.owners_by_id[target as usize];
                operand_words = &[];
            }
            (Op::Decorate | Op::DecorateId | Op::DecorateString, &[target, ..]) => {
                // A decoration such as `BuiltIn` or `LinkageAttributes` makes its target visible from outside.
                if self.find_referenced_node(target).is_none() {
                    owner = self.owners_by_id[target as usize];
                }
            }
            (Op::Constant | Op::SpecConstant | Op::Line | Op::MemberDecorate, _) => {
                operand_words = &[]
            }
            _ => {}
        }
        let used_nodes = operand_words
            .iter()
            .filter_map(|&word| self.find_referenced_node(word));
        references.extend(used_nodes.map(|used| (owner, used)));

        let kind = match instruction.op {
            Op::Label => SegmentKind::Label,
            Op::Phi => SegmentKind::Phi,
            Op::SelectionMerge => SegmentKind::SelectionMerge,
            Op::BranchConditional | Op::Switch => SegmentKind::ConditionalJump,
            Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantCompositeReplicateEXT
            | Op::SpecConstantOp => definitions[instruction.words[1] as usize]
                .and_then(Operand::as_constant)
                .map_or(SegmentKind::Verbatim, SegmentKind::SpecConstant),
            _ => SegmentKind::Verbatim,
        };
        let words = instruction.offset..instruction.offset + 1 + instruction.words.len();
        match self.segments.last_mut() {
            Some(last)
                if kind == SegmentKind::Verbatim
                    && last.kind == kind
                    && last.owner == owner
                    && last.words.end == words.start =>
            {
                last.words.end = words.end
            }
            _ => self.segments.push(Segment { words, owner, kind }),
        }
    }

    fn store_references(&mut self, mut references: Vec<(Node, Node)>) {
        references.sort_unstable();
        references.dedup();
        for group in references.chunk_by(|first, second| first.0 == second.0) {
            let start = self.references.len();
            self.references.extend(group.iter().map(|&(_, used)| used));
            self.nodes[group[0].0.index()].references = start..self.references.len();
        }
    }
}
