//! Random choices that are the same on 32-bit and 64-bit platforms.

pub(super) trait RngExt {
    /// A number in `0..bound`.
    fn next_below(&mut self, bound: usize) -> usize;

    /// True with probability `1 / denominator`.
    fn is_one_in(&mut self, denominator: usize) -> bool {
        self.next_below(denominator) == 0
    }

    /// An element of `candidates`, which must not be empty.
    fn pick_element<T: Clone>(&mut self, candidates: &[T]) -> T {
        candidates[self.next_below(candidates.len())].clone()
    }
}

impl RngExt for fastrand::Rng {
    fn next_below(&mut self, bound: usize) -> usize {
        self.u32(..bound as u32) as usize
    }
}
