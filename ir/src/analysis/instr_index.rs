//! Numbers instructions in program order.

use crate::ir::{Block, Body, Instr, Table, View};
use std::ops::RangeInclusive;

/// Increasing numbers for instructions and block boundaries, in program order. Removals leave gaps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstrIndex {
    /// Zero for an instruction that was removed before the numbering.
    instrs: Table<Instr, u32>,
    blocks: Table<Block, (u32, u32)>,
}

impl InstrIndex {
    pub(super) fn new(body: &Body) -> Self {
        let mut instrs = Table::with_value(body.get_instr_capacity(), 0);
        let mut blocks = Table::with_value(body.get_block_capacity(), (0, 0));
        let mut last = 0;
        for &block in body.block_index().order() {
            let start = last + 1;
            last = start;
            for instr in body.instrs(block) {
                last += 1;
                instrs[instr] = last;
            }
            last += 1;
            blocks[block] = (start, last);
        }
        Self { instrs, blocks }
    }

    /// The instruction's number.
    #[inline]
    pub fn get_index(&self, instr: Instr) -> u32 {
        self.instrs[instr]
    }

    /// The numbers of a block's two boundaries. Those of its instructions lie strictly between them.
    #[inline]
    pub fn get_block_range(&self, block: Block) -> RangeInclusive<u32> {
        let (start, end) = self.blocks[block];
        start..=end
    }

    /// Whether `first` precedes `second` in program order.
    #[inline]
    pub fn precedes(&self, first: Instr, second: Instr) -> bool {
        self.get_index(first) < self.get_index(second)
    }

    /// Whether the numbers still increase strictly in program order. Gaps are allowed.
    pub(super) fn is_consistent_with(&self, body: View<'_>) -> bool {
        let numbers = body.block_index().order().iter().flat_map(|&block| {
            let (start, end) = self.blocks.get_or_default(block);
            std::iter::once(start)
                .chain(
                    body.instrs(block)
                        .map(|instr| self.instrs.get_or_default(instr)),
                )
                .chain([end])
        });
        numbers.is_sorted_by(|earlier, later| earlier < later)
    }
}
