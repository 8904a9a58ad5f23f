//! The canonical order of declarations, names and decorations.

use super::binary::{Binary, Instruction, get_annotation_section};
use super::content::Content;
use shadewright_ops::{Class, Op};

/// The indices of all instructions, in their new order.
pub(super) fn sort_instructions(binary: &Binary<'_>, content: &Content) -> Vec<usize> {
    let mut order: Vec<usize> = (0..binary.declarations.start).collect();
    order.extend(sort_declarations(binary, content));
    order.extend(binary.declarations.end..binary.instructions.len());

    let mut positions = vec![0; binary.get_id_bound()];
    for (position, &index) in order.iter().enumerate() {
        positions[binary.instructions[index].result_id as usize] = position;
    }
    let get_section = |index: usize| get_annotation_section(binary.instructions[index].op);
    let is_same_section = |&left: &usize, &right: &usize| {
        get_section(left).is_some() && get_section(left) == get_section(right)
    };
    for annotations in order[..binary.declarations.start].chunk_by_mut(is_same_section) {
        if annotations.len() > 1 {
            annotations.sort_by_key(|&index| {
                positions[binary.get_words(&binary.instructions[index])[0] as usize]
            });
        }
    }
    order
}

/// Orders the declarations by content, except that each follows those that it depends on.
fn sort_declarations(binary: &Binary<'_>, content: &Content) -> Vec<usize> {
    let mut roots: Vec<usize> = binary.declarations.clone().collect();
    // A `Line` applies to the declarations that follow it, and SPIRV-Cross needs the targets of forward
    // pointers in their original order.
    if roots.iter().any(|&index| {
        matches!(
            binary.instructions[index].op,
            Op::Line | Op::TypeForwardPointer
        )
    }) {
        return roots;
    }
    // A cooperative matrix type must follow the constants that define the workgroup size.
    let mut is_mode_parameter = vec![false; binary.get_id_bound()];
    for mode in binary
        .instructions
        .iter()
        .filter(|instruction| instruction.op == Op::ExecutionModeId)
    {
        binary
            .iter_references(mode)
            .for_each(|id| is_mode_parameter[id as usize] = true);
    }
    roots.sort_by_cached_key(|&index| {
        let instruction = &binary.instructions[index];
        (
            !is_mode_parameter[instruction.result_id as usize],
            get_sort_key(binary, instruction, content),
        )
    });

    let dependencies = collect_dependencies(binary);
    let mut is_visited = vec![false; binary.declarations.end];
    let mut order = Vec::with_capacity(roots.len());
    let mut stack: Vec<(usize, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
    while let Some((index, is_ready)) = stack.pop() {
        if is_ready {
            order.push(index);
        } else if !std::mem::replace(&mut is_visited[index], true) {
            stack.push((index, true));
            let edges = &dependencies[dependencies.partition_point(|edge| edge.user < index)..];
            let edges = &edges[..edges.partition_point(|edge| edge.user == index)];
            stack.extend(edges.iter().rev().map(|edge| (edge.definition, false)));
        }
    }
    order
}

/// The groups of declarations, in their order. Those that most modules share come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey {
    BasicType(Op, u64),
    Variable {
        class: u32,
        slot: u64,
        hash: u64,
    },
    Type(Op, u64),
    Scalar {
        type_hash: u64,
        value: u32,
        hash: u64,
    },
    Constant(Op, u64),
    /// Debug information has forward references, so it keeps its relative order.
    Other,
}

fn get_sort_key(binary: &Binary<'_>, instruction: &Instruction, content: &Content) -> SortKey {
    let id = instruction.result_id as usize;
    let hash = content.hashes[id];
    match (instruction.op, binary.get_words(instruction)) {
        (op @ (Op::TypeVoid | Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector), _) => {
            SortKey::BasicType(op, hash)
        }
        (Op::Variable | Op::UntypedVariableKHR, &[_, _, class, ..]) => SortKey::Variable {
            class,
            slot: content.slots[id],
            hash,
        },
        (Op::Constant, &[ty, _, value, ..]) => SortKey::Scalar {
            type_hash: content.hashes[ty as usize],
            value,
            hash,
        },
        (op, _) if op.get_class() == Class::Type => SortKey::Type(op, hash),
        (op, _) if op.get_class() == Class::Constant || op == Op::Undef => {
            SortKey::Constant(op, hash)
        }
        _ => SortKey::Other,
    }
}

/// Two indices of declarations, of which `definition` must come first.
struct Dependency {
    user: usize,
    definition: usize,
}

/// Every reference from a declaration or its decorations to an earlier declaration, sorted by user.
fn collect_dependencies(binary: &Binary<'_>) -> Vec<Dependency> {
    let mut dependencies = Vec::new();
    let mut definitions = vec![None; binary.get_id_bound()];
    for user in binary.declarations.clone() {
        let instruction = &binary.instructions[user];
        let earlier = binary
            .iter_references(instruction)
            .filter_map(|id| definitions[id as usize]);
        dependencies.extend(earlier.map(|definition| Dependency { user, definition }));
        definitions[instruction.result_id as usize] = Some(user);
    }
    for instruction in &binary.instructions[..binary.declarations.start] {
        if get_annotation_section(instruction.op).is_some()
            && let Some(user) = definitions[binary.get_words(instruction)[0] as usize]
        {
            let referenced = binary
                .iter_references(instruction)
                .filter_map(|id| definitions[id as usize]);
            let earlier = referenced.filter(|&definition| definition < user);
            dependencies.extend(earlier.map(|definition| Dependency { user, definition }));
        }
    }
    dependencies.sort_by_key(|edge| edge.user);
    dependencies
}
