//! Applies one seeded mutation to a valid input.

use fastrand::Rng;

/// Changes one word, removes it, or truncates the module there.
pub fn mutate_words(bytes: &[u8], seed: u64) -> Vec<u8> {
    let mut words: Vec<u32> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect();
    let mut rng = Rng::with_seed(seed);
    let index = rng.usize(..words.len());
    let bound = words[3];
    // Most mutations produce nearly valid input, since that reaches the most code.
    match rng.u8(..16) {
        0 => words.truncate(index),
        1 => _ = words.remove(index),
        2 => words[index] = rng.u32(..),
        3 => words[index] = [0, 1, 0xffff, 1 << 27, 1 << 31, u32::MAX][rng.usize(..6)],
        4 | 5 => words[index] ^= 1 << rng.u8(..32),
        6 | 7 => {
            words[index] =
                words[index] & !0xffff | rng.u32(..if words[index] > 0xffff { 410 } else { bound })
        }
        8..=11 => words[index] = words[index].wrapping_add_signed(rng.i32(-4..=4)),
        _ => words[index] = words[rng.usize(index.saturating_sub(40)..words.len().min(index + 40))],
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Removes, repeats or swaps a line, or replaces a word with a nearby word of `source`.
pub fn mutate_text(source: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut items: Vec<&str> = if rng.bool() {
        source.split_inclusive('\n').collect()
    } else {
        source.split_inclusive([' ', '\n']).collect()
    };
    mutate_sequence(&mut items, &mut rng);
    items.concat()
}

/// Removes, repeats or moves one instruction.
pub fn mutate_instructions(bytes: &[u8], seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let (header, mut rest) = bytes.split_at(20);
    let split_next_instruction = || {
        let length = usize::from(u16::from_le_bytes(*rest.get(2..)?.first_chunk()?));
        rest.split_off(..4 * length.max(1))
    };
    let mut items: Vec<&[u8]> = std::iter::once(header)
        .chain(std::iter::from_fn(split_next_instruction))
        .collect();
    mutate_sequence(&mut items, &mut rng);
    items.concat()
}

fn mutate_sequence<T: Copy>(items: &mut Vec<T>, rng: &mut Rng) {
    let index = rng.usize(..items.len());
    let nearby_index = rng.usize(index.saturating_sub(12)..items.len().min(index + 12));
    match rng.u8(..8) {
        0 => items.truncate(index),
        1 => _ = items.remove(index),
        2 => items.insert(index, items[nearby_index]),
        3 | 4 => items.swap(index, nearby_index),
        _ => items[index] = items[nearby_index],
    }
}
