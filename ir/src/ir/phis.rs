//! Phis, whose operands are pairs of a value and a predecessor.

use super::{Block, Body, Instr, Value};
use shadewright_ops::Op;
use std::sync::atomic::Ordering;

/// A SPIR-V instruction has at most 65535 words; a phi needs three, and two for each source.
const MAX_PHI_SOURCE_COUNT: usize = 32_766;

/// The number of trailing sources that are searched first. Most phis have no more, and new sources
/// are appended.
const LINEAR_SEARCH_SOURCE_COUNT: usize = 16;

impl Body {
    /// The phis of a block.
    #[inline]
    pub fn iter_phis(&self, block: Block) -> impl Iterator<Item = Instr> + '_ {
        self.instrs(block)
            .take_while(|&instr| self.get_op(instr) == Op::Phi)
    }

    /// Each predecessor of a phi's block, with its incoming value.
    #[inline]
    pub fn iter_phi_sources(
        &self,
        phi: Instr,
    ) -> impl Iterator<Item = (Block, Value)> + Clone + '_ {
        self.get_operands(phi)
            .as_chunks::<2>()
            .0
            .iter()
            .filter_map(|pair| pair[1].as_block().zip(pair[0].as_value()))
    }

    /// A phi's incoming value from `predecessor`.
    pub fn get_phi_source(&self, phi: Instr, predecessor: Block) -> Option<Value> {
        self.get_operands(phi)[self.find_phi_source_index(phi, predecessor)?].as_value()
    }

    /// Whether a phi in `block` fits a SPIR-V instruction, which is limited to 32766 sources.
    pub fn can_have_phis(&self, block: Block) -> bool {
        self.iter_incoming(block)
            .nth(MAX_PHI_SOURCE_COUNT)
            .is_none()
    }

    /// The operand index of a phi's incoming value from `predecessor`.
    #[inline]
    pub(crate) fn find_phi_source_index(&self, phi: Instr, predecessor: Block) -> Option<usize> {
        let pairs = self.get_operands(phi).as_chunks::<2>().0;
        let is_match = |&pair: &usize| {
            pairs
                .get(pair)
                .is_some_and(|pair| pair[1] == predecessor.into())
        };
        if let Some(pair) = (0..pairs.len())
            .rev()
            .take(LINEAR_SEARCH_SOURCE_COUNT)
            .find(is_match)
        {
            return Some(2 * pair);
        }
        // Passes visit the sources of a large phi sequentially, so search outwards from the
        // previous match.
        let last = self
            .cache
            .last_phi_source
            .load(Ordering::Relaxed)
            .min(pairs.len());
        let pair = (0..=pairs.len())
            .flat_map(|distance| [last + distance, last.wrapping_sub(distance)])
            .find(is_match)?;
        self.cache.last_phi_source.store(pair, Ordering::Relaxed);
        Some(2 * pair)
    }
}
