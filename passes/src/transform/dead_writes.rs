//! Dead-store elimination within a block.

use crate::analysis::repeated_accesses::RepeatedAccessFilter;
use crate::deref::{MemoryLocation, MemoryVersion, Places, Selector, Touch};
use crate::prelude::*;

/// Longer vectors are not tracked by component, which bounds the cost of each write.
const MAX_VECTOR_COMPONENT_COUNT: u32 = 16;

/// Deletes the stores and copies that later ones in their block overwrite before any read.
#[helper]
pub fn remove_dead_writes(b: &mut Editor) {
    let blocks = find_blocks_with_repeated_writes(b.as_view());
    if blocks.is_empty() {
        return;
    }
    let mut later_accesses = LaterAccesses::default();
    for block in blocks {
        let mut cursor = InstrCursor::at_end(b.as_view(), block);
        while let Some(instr) = cursor.retreat(b.as_view()) {
            if matches!(b.get_op(instr), Op::Store | Op::CopyMemory)
                && later_accesses.record_write_and_check_dead(b.as_view(), instr)
            {
                b.remove(instr);
            } else if let Some(effect) = Touch::get_read_effect(b.as_view(), instr) {
                later_accesses.reads.record_effect(b.as_view(), effect);
            }
        }
    }
}

fn find_blocks_with_repeated_writes(ir: View<'_>) -> Vec<Block> {
    let mut repeats = RepeatedAccessFilter::default();
    let is_repeat = |&instr: &Instr| match ir.get_op(instr) {
        Op::Store => repeats.record_access(ir, ir.get_arg(instr, 0), ir.block_of(instr).index()),
        op => op == Op::CopyMemory,
    };
    let mut blocks: Vec<Block> = ir
        .iter_all_instrs()
        .filter(is_repeat)
        .map(|write| ir.block_of(write))
        .collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

/// The accesses in the remainder of a block. Versions increase towards the start of the block.
#[derive(Default)]
struct LaterAccesses {
    reads: Places,
    overwrites: Table<MemoryLocation, Option<(Block, MemoryVersion)>>,
}

impl LaterAccesses {
    /// Records `write`, and returns whether later writes overwrite all of it.
    fn record_write_and_check_dead(&mut self, ir: View<'_>, write: Instr) -> bool {
        let pointer = ir.get_arg(write, 0);
        let block = ir.block_of(write);
        let mut location = self.reads.get_location(ir, pointer);
        let ty = match ir.get_pointee_type(pointer) {
            Some(ty) if self.reads.is_stable(location) && ir.is_ordinary_access(write) => ty,
            _ => {
                // An observer of this write may also read the value that it overwrites.
                self.reads.record_clobber(location);
                return false;
            }
        };
        let mut is_dead = self.is_overwritten(location, block);
        if let TypeKind::Vector {
            count: count @ ..=MAX_VECTOR_COMPONENT_COUNT,
            ..
        } = ir.globals.get_type_kind(ty)
            && self.reads.has_children(location)
        {
            is_dead |= (0..count).all(|component| {
                let component = self.reads.get_element_location(
                    ir.globals,
                    location,
                    ty,
                    Selector::Constant(component),
                );
                self.is_overwritten(component, block)
            });
        }
        while let Some((array, Selector::Wildcard)) = self.reads.get_parent(location) {
            location = array;
        }
        if !is_dead {
            *self.overwrites.entry(location) = Some((block, self.reads.get_current_version()));
        }
        is_dead
    }

    fn is_overwritten(&self, location: MemoryLocation, block: Block) -> bool {
        let mut overwrites = self
            .reads
            .get_containing_locations(location)
            .filter_map(|(container, _)| self.overwrites.get_or_default(container));
        overwrites.any(|(write_block, version)| {
            write_block == block && self.reads.get_last_clobber(location) <= version
        })
    }
}
