//! A fast, conservative test for whether a function accesses any memory location twice. Most
//! functions do not.

use crate::deref::MAX_PATH_LENGTH;
use crate::deref::Selector;
use crate::prelude::*;

/// The size of each bit set: few collisions in a typical function, and cheap to clear.
const FILTER_BIT_COUNT: usize = 2048;

/// A Bloom filter of the accessed paths and of their prefixes. It has false positives, but no false
/// negatives.
#[derive(Default)]
pub struct RepeatedAccessFilter {
    accessed: [u64; FILTER_BIT_COUNT / 64],
    prefixes: [u64; FILTER_BIT_COUNT / 64],
}

impl RepeatedAccessFilter {
    /// Records an access to `pointer`. Returns whether an earlier access in `group` may have had
    /// the same path, a prefix of it or an extension of it.
    #[inline]
    pub fn record_access(&mut self, ir: View<'_>, pointer: Value, group: usize) -> bool {
        let mut is_repeat = false;
        let (word, bit) = get_bit_position(self.hash_path(
            ir,
            pointer,
            group as u32,
            MAX_PATH_LENGTH,
            &mut is_repeat,
        ));
        is_repeat |= (self.accessed[word] | self.prefixes[word]) & bit != 0;
        self.accessed[word] |= bit;
        is_repeat
    }

    fn hash_path(
        &mut self,
        ir: View<'_>,
        pointer: Value,
        group: u32,
        max_length: usize,
        is_repeat: &mut bool,
    ) -> u32 {
        let combine_hash = |hash: u32, word: u32| {
            (hash.rotate_left(13) ^ word)
                .wrapping_add(1)
                .wrapping_mul(0x9e37_79b9)
        };
        match pointer.as_instr() {
            Some(deref) if ir.is_element_deref(deref) && max_length > 0 => {
                let parent =
                    self.hash_path(ir, ir.get_arg(deref, 0), group, max_length - 1, is_repeat);
                let (word, bit) = get_bit_position(parent);
                *is_repeat |= self.accessed[word] & bit != 0;
                self.prefixes[word] |= bit;
                match Selector::from_deref(ir, deref) {
                    Selector::Constant(index) => combine_hash(parent, index),
                    Selector::Dynamic(index) => {
                        combine_hash(parent, !Operand::from(index).to_bits())
                    }
                    Selector::Wildcard => parent,
                }
            }
            Some(cast) if ir.get_op(cast) == Op::DerefCast => {
                self.hash_path(ir, ir.get_arg(cast, 0), group, max_length, is_repeat)
            }
            _ => combine_hash(combine_hash(0, group), Operand::from(pointer).to_bits()),
        }
    }
}

#[inline]
fn get_bit_position(hash: u32) -> (usize, u64) {
    let bit = (hash >> (32 - FILTER_BIT_COUNT.ilog2())) as usize;
    (bit / 64, 1 << (bit % 64))
}
