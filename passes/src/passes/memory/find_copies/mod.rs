//! Recognising copies, which SPIR-V mostly encodes as loads and stores.

mod origin;

use crate::deref::{
    MemoryLocation, MemoryVersion, Selector, Touch, build_access_operands, follow, get_deref_chain,
    split_copy,
};
use crate::prelude::*;
use crate::transform::copies::{MAX_COPY_ELEMENT_COUNT, can_split_copy, deduct_element_count};
use crate::transform::dead_writes::remove_dead_writes;
use origin::{MemoryState, Origin};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Turns the store of a loaded struct or array into a copy, and stores that copy an array element by element into a
/// copy with wildcards. The two sides may differ in their layouts.
#[function_pass(matches(Store, CopyMemory), preserves(dominance))]
pub fn find_copies(b: &mut Editor, index: &BlockIndex) {
    let mut memory_state = MemoryState::default();
    let mut has_found_sequences = false;
    for &block in index.order() {
        let mut sequences = CopySequences::default();
        let mut pending = b.instrs(block).rev().collect::<Vec<_>>();
        while let Some(instr) = pending.pop() {
            if b.get_op(instr) == Op::Load {
                *memory_state.loads.entry(instr) = Some(memory_state.writes.get_current_version());
            }
            let Some(effect) = Touch::get_write_effect(b.as_view(), instr) else {
                continue;
            };
            let Some((target, source)) = match_copy(b.as_view(), instr, &mut memory_state) else {
                memory_state.writes.record_effect(b.as_view(), effect);
                if effect.releases {
                    sequences = CopySequences::default();
                }
                continue;
            };
            let mut copies = Vec::new();
            if b.get_op(instr) == Op::Store && b.get_globals().is_aggregate(source.ty) {
                replace_store(b, instr, &source, &mut copies);
            }
            if copies.is_empty() {
                let previous_version = memory_state.writes.get_current_version();
                memory_state.writes.record_clobber(target.location);
                if let Some(depth) = sequences.record_element_copy(
                    b.as_view(),
                    &target,
                    &source,
                    previous_version,
                    &mut memory_state,
                ) {
                    b.set_cursor_after(instr);
                    let target = build_wildcard_deref(b, &target, depth);
                    let source = build_wildcard_deref(b, &source, depth);
                    copies.push(build_copy(b, target, source));
                    has_found_sequences = true;
                }
            }
            // A copy may in turn be one element of a larger one.
            pending.extend(copies.into_iter().rev());
        }
    }
    if has_found_sequences {
        remove_dead_writes(b);
    }
}

/// The target and the source, if a write only moves data.
fn match_copy(
    ir: View<'_>,
    write: Instr,
    memory_state: &mut MemoryState,
) -> Option<(Origin, Origin)> {
    let source = match ir.get_op(write) {
        Op::Store => memory_state.find_origin(ir, ir.get_arg(write, 1), ir.block_of(write))?,
        Op::CopyMemory => memory_state.get_origin(ir, ir.get_arg(write, 1), SmallVec::new())?,
        _ => return None,
    };
    let target = memory_state.get_origin(ir, ir.get_arg(write, 0), SmallVec::new())?;
    ir.is_ordinary_access(write).then_some((target, source))
}

#[helper]
fn build_copy(b: &mut Editor, target: Value, source: Value) -> Instr {
    let copy = b.copy_memory(target, source);
    b.set_operands(
        copy,
        &build_access_operands(b.as_view(), &[target, source], 2),
    );
    copy
}

#[helper]
fn build_origin_deref(b: &mut Editor, origin: &Origin) -> Value {
    origin.path.iter().fold(origin.deref, |parent, &index| {
        b.deref_constituent(parent, index)
    })
}

#[helper]
fn replace_store(b: &mut Editor, store: Instr, source: &Origin, copies: &mut Vec<Instr>) {
    let target = b.get_arg(store, 0);
    b.set_cursor_before(store);
    if b.get_pointee_type(target) == Some(source.ty) {
        copies.push(build_copy(b, target, build_origin_deref(b, source)));
    } else if can_split_copy(b.as_view(), target, source.deref) {
        split_copy(b, target, build_origin_deref(b, source), copies);
    }
    if !copies.is_empty() {
        b.remove(store);
    }
}

/// Builds the deref of `origin` with a wildcard instead of the link that is `depth` from its end.
#[helper]
fn build_wildcard_deref(b: &mut Editor, origin: &Origin, depth: usize) -> Value {
    let deref = build_origin_deref(b, origin);
    let links = get_deref_chain(b.as_view(), deref);
    let position = links.len() - 1 - depth;
    let wildcard = b.deref_wildcard(b.get_arg(links[position], 0));
    links[position + 1..]
        .iter()
        .fold(wildcard, |parent, &link| follow(b, parent, link))
}

/// An array, and the selectors that follow the index.
type Pattern = (MemoryLocation, SmallVec<Selector, 4>);

/// The target and the source of one element, and the memory version before it was copied.
type Element = (MemoryLocation, MemoryLocation, MemoryVersion);

/// The elements of arrays that have been copied so far, starting at index 0.
#[derive(Default)]
struct CopySequences(FxHashMap<(Pattern, Pattern), Vec<Element>>);

impl CopySequences {
    /// Records the copy of one element. If that completes an array, returns the number of links
    /// after the array's index.
    fn record_element_copy(
        &mut self,
        ir: View<'_>,
        to: &Origin,
        from: &Origin,
        previous_version: MemoryVersion,
        memory_state: &mut MemoryState,
    ) -> Option<usize> {
        let (index, count, target) = find_innermost_array_element(ir, to, memory_state)?;
        let (source_index, source_count, source) =
            find_innermost_array_element(ir, from, memory_state)?;
        if (source_index, source_count) != (index, count) {
            return None;
        }
        let depth =
            Some(target.1.len()).filter(|&depth| depth == source.1.len() && to.ty == from.ty)?;
        let sequence = self.0.entry((target, source)).or_default();
        if sequence.len() != index as usize {
            sequence.clear();
        }
        if sequence.len() == index as usize {
            sequence.push((to.location, from.location, previous_version));
        }
        let writes = &memory_state.writes;
        let is_unclobbered = |&(target, source, previous_version): &Element| {
            writes.get_last_clobber(target) <= previous_version.next()
                && writes.get_last_clobber(source) <= previous_version
        };
        (sequence.len() == count as usize && sequence.iter().all(is_unclobbered)).then_some(depth)
    }
}

/// Returns the last constant array index in the path of `origin`, that array's length, and the
/// pattern of the path.
fn find_innermost_array_element(
    ir: View<'_>,
    origin: &Origin,
    memory_state: &mut MemoryState,
) -> Option<(u32, u32, Pattern)> {
    let mut element = origin.clone();
    let mut suffix = SmallVec::new();
    loop {
        let parent = memory_state.get_parent_origin(ir, &element)?;
        let (_, selector) = memory_state.writes.get_parent(element.location)?;
        if let (Op::TypeArray, Selector::Constant(index)) = (ir.globals.get_op(parent.ty), selector)
        {
            deduct_element_count(ir.globals, parent.ty, 1, &mut { MAX_COPY_ELEMENT_COUNT })?;
            return Some((
                index,
                ir.globals.get_element_count(parent.ty)?,
                (parent.location, suffix),
            ));
        }
        suffix.push(selector);
        element = parent;
    }
}
