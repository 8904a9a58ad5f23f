//! Sets of operations, usable in constant expressions.

use std::fmt;

use crate::{Kind, Op};

const WORD_COUNT: usize = Op::COUNT.div_ceil(64);

/// A set of operations.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct OpSet([u64; WORD_COUNT]);

impl OpSet {
    /// No operation.
    pub const EMPTY: OpSet = OpSet([0; WORD_COUNT]);
    /// Every operation.
    pub const ALL: OpSet = OpSet::from_ops(Op::ALL);

    /// The set of these operations.
    pub const fn from_ops(mut ops: &[Op]) -> OpSet {
        let mut set = OpSet::EMPTY;
        while let [op, rest @ ..] = ops {
            set.insert(*op);
            ops = rest;
        }
        set
    }

    /// Every operation of one kind.
    pub const fn from_kind(kind: Kind) -> OpSet {
        let mut set = OpSet::EMPTY;
        let mut ops = Op::ALL.as_slice();
        while let [op, rest @ ..] = ops {
            if op.get_kind() as u8 == kind as u8 {
                set.insert(*op);
            }
            ops = rest;
        }
        set
    }

    /// The operations in either set.
    #[inline]
    #[must_use]
    pub const fn union(mut self, other: OpSet) -> OpSet {
        let mut word = 0;
        while word < WORD_COUNT {
            self.0[word] |= other.0[word];
            word += 1;
        }
        self
    }

    /// Whether `op` is in the set.
    #[inline]
    pub const fn contains(&self, op: Op) -> bool {
        self.0[op as usize / 64] >> (op as usize % 64) & 1 != 0
    }

    /// Adds `op`.
    #[inline]
    pub const fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as usize % 64);
    }

    /// Removes every operation that `other` contains.
    #[inline]
    pub const fn remove_all(&mut self, other: &OpSet) {
        let mut word = 0;
        while word < WORD_COUNT {
            self.0[word] &= !other.0[word];
            word += 1;
        }
    }

    /// Whether the sets share an operation.
    #[inline]
    pub const fn intersects(&self, other: &OpSet) -> bool {
        let mut word = 0;
        let mut intersection = 0;
        while word < WORD_COUNT {
            intersection |= self.0[word] & other.0[word];
            word += 1;
        }
        intersection != 0
    }

    /// Whether the set has no operation.
    #[inline]
    pub const fn is_empty(&self) -> bool {
        !self.intersects(self)
    }

    /// The operations, in order.
    pub fn iter(&self) -> impl Iterator<Item = Op> + use<> {
        self.0.into_iter().enumerate().flat_map(|(word, mut bits)| {
            std::iter::from_fn(move || {
                let bit = (bits != 0).then(|| bits.trailing_zeros())?;
                bits &= bits - 1;
                Some(Op::ALL[word * 64 + bit as usize])
            })
        })
    }
}

impl FromIterator<Op> for OpSet {
    fn from_iter<I: IntoIterator<Item = Op>>(ops: I) -> OpSet {
        let mut set = OpSet::EMPTY;
        ops.into_iter().for_each(|op| set.insert(op));
        set
    }
}

impl fmt::Debug for OpSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn supports_union_difference_and_iteration() {
        const SUBSET: OpSet =
            OpSet::from_ops(&[Op::StoreOutput, Op::Nop]).union(OpSet::from_kind(Kind::Phi));
        assert_eq!(
            SUBSET.iter().collect::<Vec<_>>(),
            [Op::Nop, Op::Phi, Op::StoreOutput]
        );
        let mut complement = OpSet::ALL;
        complement.remove_all(&SUBSET);
        assert!(
            !complement.intersects(&SUBSET)
                && complement.contains(Op::FAdd)
                && !complement.is_empty()
        );
        assert_eq!(complement.iter().count(), Op::COUNT - 3);
    }
}
