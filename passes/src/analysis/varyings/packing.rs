//! Bin packing of vectors into locations.

use std::collections::VecDeque;

/// Distributes the components of `vectors` over the fewest bins of `capacity` components. Longer
/// vectors are assigned first, each to the bin with the most free components, and one is split only
/// if no bin has enough free components.
pub(super) fn pack_vectors<T: Clone>(vectors: &[&[T]], capacity: usize) -> Vec<Vec<T>> {
    let mut bins = vec![Vec::new(); count_bins(vectors, capacity)];
    let mut bins_by_free_count = vec![VecDeque::new(); capacity + 1];
    bins_by_free_count[capacity].extend(0..bins.len());
    let mut vectors_by_length = vec![VecDeque::new(); capacity + 1];
    for chunk in vectors.iter().flat_map(|vector| vector.chunks(capacity)) {
        vectors_by_length[chunk.len()].push_back(chunk);
    }
    while let Some(vector) = vectors_by_length[1..]
        .iter_mut()
        .rev()
        .find_map(VecDeque::pop_front)
    {
        let least_filled_bin = bins_by_free_count[1..]
            .iter_mut()
            .rev()
            .find_map(VecDeque::pop_front);
        let bin_index = least_filled_bin.expect("the bins have capacity for every component");
        let bin = &mut bins[bin_index];
        let (fitting_components, remainder) =
            vector.split_at(vector.len().min(capacity - bin.len()));
        bin.extend_from_slice(fitting_components);
        bins_by_free_count[capacity - bin.len()].push_back(bin_index);
        vectors_by_length[remainder.len()].push_back(remainder);
    }
    bins
}

/// The number of bins that [`pack_vectors`] returns.
pub(super) fn count_bins<T>(vectors: &[&[T]], capacity: usize) -> usize {
    vectors
        .iter()
        .map(|vector| vector.len())
        .sum::<usize>()
        .div_ceil(capacity)
}

#[cfg(test)]
mod tests {
    use super::pack_vectors;

    fn pack_words(words: &[&str]) -> Vec<String> {
        let vectors: Vec<&[u8]> = words.iter().map(|word| word.as_bytes()).collect();
        pack_vectors(&vectors, 4)
            .into_iter()
            .map(|bin| String::from_utf8(bin).unwrap())
            .collect()
    }

    #[test]
    fn does_not_split_vectors_that_fit() {
        assert_eq!(pack_words(&["aa", "b", "ccc", "dd"]), ["cccb", "aadd"]);
    }

    #[test]
    fn splits_a_vector_to_save_a_location() {
        assert_eq!(
            pack_words(&["aaa", "bbb", "ccc", "xyz"]),
            ["aaax", "bbby", "cccz"]
        );
    }
}
