use crate::deref::{follow, get_deref_chain, remove_deref_if_dead};
use crate::prelude::*;
use crate::transform::ssa_repair::fits_in_phi;
use std::ops::Range;

/// Replaces each load and store at a dynamic index with a binary search over constant indices.
///
/// An index that is out of bounds selects the last element.
#[function_pass(validated, matches(DerefArray))]
pub fn lower_indirect_derefs(
    b: &mut Editor,
    /// Also lower the accesses to stage inputs, besides those to function and private variables.
    #[option(default = false)]
    inputs: bool,
    /// The maximum number of elements that one access may select from.
    #[option(default = 64)]
    max_length: u32,
) {
    let modes =
        Modes::FUNCTION | Modes::PRIVATE | if inputs { Modes::INPUT } else { Modes::empty() };
    let instrs: Vec<Instr> = b
        .block_index()
        .order()
        .iter()
        .flat_map(|&block| b.instrs(block))
        .collect();
    // Splitting a block moves its tail, so the last access is lowered first.
    for access in instrs.into_iter().rev() {
        if !b.is_removed(access)
            && let Load(pointer, ..) | Store(pointer, ..) = access
            && modes.contains(b.get_modes(pointer))
            && (b.get_op(access) == Op::Store || fits_in_phi(b.as_view(), access))
            && let links = get_deref_chain(b.as_view(), pointer)
            && links.iter().any(|&link| is_indirect(b.as_view(), link))
            && count_cases(b.as_view(), &links).is_some_and(|count| count <= max_length)
        {
            b.set_cursor_at(access);
            let value = build_access(b, access, b.get_arg(links[0], 0), &links, None);
            b.replace_with(value);
            remove_deref_if_dead(b, pointer);
        }
    }
}

#[helper]
fn is_indirect(ir: View, link: Instr) -> bool {
    matches!(link, DerefArray(_, index) if ir.get_bits(index).is_none())
}

fn get_parent_length(ir: View<'_>, link: Instr) -> Option<u32> {
    ir.globals
        .get_element_count(ir.get_pointee_type(ir.get_arg(link, 0))?)
}

fn count_cases(ir: View<'_>, links: &[Instr]) -> Option<u32> {
    let mut indirect = links.iter().filter(|&&link| is_indirect(ir, link));
    indirect.try_fold(1u32, |count, &link| {
        count.checked_mul(get_parent_length(ir, link)?)
    })
}

/// Repeats `access` through `links` below `parent`, and returns the loaded or stored value.
/// The index of the first link is known to be in `candidates`.
#[helper]
fn build_access(
    b: &mut Editor,
    access: Instr,
    parent: Value,
    links: &[Instr],
    candidates: Option<Range<u32>>,
) -> Value {
    let Some((&link, rest)) = links.split_first() else {
        let mut operands = b.get_operands(access).to_vec();
        operands[0] = parent.into();
        let copy = b.duplicate_instr(access, &operands);
        return if let Store(_, value, ..) = access {
            value
        } else {
            copy.into()
        };
    };
    if !is_indirect(b.as_view(), link) {
        return build_access(b, access, follow(b, parent, link), rest, None);
    }
    let Range { start, end } = candidates
        .unwrap_or(0..get_parent_length(b.as_view(), link).expect("the cases were counted"));
    if end - start == 1 {
        return build_access(b, access, b.deref_constituent(parent, start), rest, None);
    }
    let middle = start.midpoint(end);
    b.build_if_else(
        b.ult(b.get_arg(link, 1), middle),
        |b| build_access(b, access, parent, links, Some(start..middle)),
        |b| build_access(b, access, parent, links, Some(middle..end)),
    )
}
