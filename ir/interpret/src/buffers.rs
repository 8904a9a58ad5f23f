//! Sparse byte-addressed memory. It stores only written bytes, and reads all others from the
//! inputs.

use crate::Inputs;
use crate::slot::{ScalarKind, Slot};
use rustc_hash::FxHashMap;

/// Eight aligned bytes. Each mask has all the bits of a byte, or none.
#[derive(Clone, Copy, Debug, Default)]
struct Word {
    bits: u64,
    written: u64,
    undefined: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Buffers {
    words: FxHashMap<u64, Word>,
    /// The type of the last store to each address.
    pub stores: FxHashMap<u64, ScalarKind>,
}

/// The words that contain a scalar, each with its shift within a pair of words.
fn get_words(address: u64, scalar_kind: ScalarKind) -> impl Iterator<Item = (u64, u32)> {
    let crosses_word_boundary = address % 8 + scalar_kind.get_byte_size() > 8;
    [(address / 8, 0), (address / 8 + 1, 64)]
        .into_iter()
        .take(1 + usize::from(crosses_word_boundary))
}

fn get_byte_mask(scalar_kind: ScalarKind) -> u64 {
    u64::MAX >> (64 - 8 * scalar_kind.get_byte_size())
}

impl Buffers {
    pub fn read(&self, inputs: &Inputs, address: u64, scalar_kind: ScalarKind) -> Slot {
        let mut stored = Word::default();
        for (word, shift) in get_words(address, scalar_kind)
            .filter_map(|(key, shift)| Some((self.words.get(&key)?, shift)))
        {
            let extract_bytes = |bits: u64| {
                (u128::from(bits) << shift >> (address % 8 * 8)) as u64 & get_byte_mask(scalar_kind)
            };
            stored.bits |= extract_bytes(word.bits);
            stored.written |= extract_bytes(word.written);
            stored.undefined |= extract_bytes(word.undefined);
        }
        let old = if stored.written == get_byte_mask(scalar_kind) {
            0
        } else {
            inputs.read_memory(address, scalar_kind)
        };
        Slot::new(
            (stored.bits & stored.written | old & !stored.written)
                & scalar_kind.to_scalar().get_mask(),
            stored.undefined == 0,
        )
    }

    /// Returns whether the contents changed.
    pub fn write(
        &mut self,
        inputs: &Inputs,
        address: u64,
        scalar_kind: ScalarKind,
        value: Slot,
    ) -> bool {
        // Storing the initial value marks the bytes as unwritten, so that a redundant store cannot
        // change a later read of another type.
        let is_initial_value =
            value.get_defined_bits() == Some(inputs.read_memory(address, scalar_kind));
        let old = self.read(inputs, address, scalar_kind);
        if !old.is_defined || old.get_defined_bits() != value.get_defined_bits() {
            for (key, shift) in get_words(address, scalar_kind) {
                let shift_into_word =
                    |bits: u64| (u128::from(bits) << (address % 8 * 8) >> shift) as u64;
                let word = self.words.entry(key).or_default();
                let mask = shift_into_word(get_byte_mask(scalar_kind));
                word.bits = word.bits & !mask | shift_into_word(value.bits) & mask;
                word.written = if is_initial_value {
                    word.written & !mask
                } else {
                    word.written | mask
                };
                word.undefined = if value.is_defined {
                    word.undefined & !mask
                } else {
                    word.undefined | mask
                };
            }
        }
        self.stores.insert(address, scalar_kind);
        old.bits != value.bits
    }
}
