//! Makes undefined every value that depends on the order of unsynchronized accesses.
//!
//! A correct pass can change that order, so such a value proves nothing. A first run records which
//! invocations write each location between two barriers. An identical second run treats an access
//! as racing if another invocation writes its location in the same interval, earlier or later.

use crate::machine::Machine;
use crate::slot::{ScalarKind, Slot, Space};
use rustc_hash::FxHashMap;
use shadewright_ir::ir::Type;
use shadewright_ops::Op;

/// Buffers are tracked in units of this many bytes.
const WORD_BYTES: u64 = 4;

/// A memory location during one interval between barriers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct IntervalKey {
    is_workgroup_memory: bool,
    address: u64,
    workgroup_barrier_count: u32,
    /// The base index and the barrier count of a subgroup, or `None` for the whole workgroup.
    subgroup_interval: Option<(u32, u32)>,
}

struct Writers {
    /// The subgroup or invocation that writes, if there is only one.
    single_writer: Option<u32>,
    /// The opcode of all writes, if they have the same one and their order does not affect memory.
    commutative_op: Option<Op>,
}

#[derive(Default)]
pub(crate) struct RaceDetector {
    writers: FxHashMap<IntervalKey, Writers>,
    /// False during the first run.
    is_complete: bool,
    /// Whether atomic and volatile accesses count as racing. Their order varies, but is not an
    /// error.
    includes_atomics: bool,
    workgroup_barrier_count: u32,
    /// By the base index of the subgroup.
    subgroup_barrier_counts: FxHashMap<u32, u32>,
}

impl RaceDetector {
    /// Prepares a run that uses the writes which the first run recorded.
    pub fn begin_replay(&mut self, includes_atomics: bool) {
        self.is_complete = true;
        self.includes_atomics = includes_atomics;
        self.workgroup_barrier_count = 0;
        self.subgroup_barrier_counts.clear();
    }

    pub fn record_workgroup_barrier(&mut self) {
        self.workgroup_barrier_count += 1;
    }

    pub fn record_subgroup_barrier(&mut self, base_index: u32) {
        *self.subgroup_barrier_counts.entry(base_index).or_default() += 1;
    }
}

fn is_commutative_atomic(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        AtomicIAdd
            | AtomicISub
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
    )
}

impl Machine<'_> {
    /// The intervals that an access belongs to, each with the accessing subgroup or invocation.
    fn get_intervals(&self, pointer: Slot, kind: ScalarKind) -> Vec<(IntervalKey, u32)> {
        let Some(detector) = &self.race_detector else {
            return Vec::new();
        };
        let addresses = match pointer.space {
            Space::Workgroup => pointer.bits..=pointer.bits,
            Space::Buffer => {
                pointer.bits / WORD_BYTES
                    ..=pointer.bits.saturating_add(kind.get_byte_size() - 1) / WORD_BYTES
            }
            Space::Invocation | Space::OutOfBounds => return Vec::new(),
        };
        let index = self.current_invocation.index;
        let base_index = index - index % self.subgroup_size;
        let barrier_count = detector
            .subgroup_barrier_counts
            .get(&base_index)
            .copied()
            .unwrap_or(0);
        let mut intervals = Vec::new();
        for address in addresses {
            let key = IntervalKey {
                is_workgroup_memory: pointer.space == Space::Workgroup,
                address,
                workgroup_barrier_count: detector.workgroup_barrier_count,
                subgroup_interval: None,
            };
            intervals.push((key, base_index));
            intervals.push((
                IntervalKey {
                    subgroup_interval: Some((base_index, barrier_count)),
                    ..key
                },
                index,
            ));
        }
        intervals
    }

    /// Whether another invocation writes at `pointer` without a barrier between. Writes that all
    /// have the opcode `ignored_op` do not count.
    fn has_concurrent_write(
        &self,
        pointer: Slot,
        kind: ScalarKind,
        ignored_op: Option<Op>,
    ) -> bool {
        let Some(detector) = &self.race_detector else {
            return false;
        };
        let is_exempt = !detector.includes_atomics && (pointer.is_volatile || self.op.is_atomic());
        if !detector.is_complete || is_exempt {
            return false;
        }
        self.get_intervals(pointer, kind)
            .into_iter()
            .any(|(key, accessor)| {
                detector.writers.get(&key).is_some_and(|writers| {
                    writers.single_writer != Some(accessor)
                        && (ignored_op.is_none() || writers.commutative_op != ignored_op)
                })
            })
    }

    /// Whether the value that the current instruction loads from `pointer` depends on the schedule.
    #[inline]
    pub(crate) fn is_racing_read(&self, pointer: Slot, kind: ScalarKind) -> bool {
        // The load within an atomic is used only by its store; `is_racing_atomic` covers the
        // result.
        self.race_detector.is_some()
            && !self.op.is_atomic()
            && self.has_concurrent_write(pointer, kind, None)
    }

    /// Whether the result of an atomic on the `ty` at `pointer` depends on the schedule.
    pub(crate) fn is_racing_atomic(&self, pointer: Slot, ty: Type) -> bool {
        let mut is_racing = false;
        self.program
            .types
            .visit_scalar_pointers(pointer, ty, &mut |scalar_pointer, kind| {
                is_racing |= self.has_concurrent_write(scalar_pointer, kind, None);
            });
        is_racing
    }

    /// Records a write at `pointer`, and returns whether the final value depends on the schedule.
    #[inline]
    pub(crate) fn record_write(&mut self, pointer: Slot, kind: ScalarKind) -> bool {
        if self.race_detector.is_none() {
            return false;
        }
        let commutative_op = is_commutative_atomic(self.op).then_some(self.op);
        let intervals = self.get_intervals(pointer, kind);
        if let Some(detector) = &mut self.race_detector {
            for (key, writer) in intervals {
                let writers = detector.writers.entry(key).or_insert(Writers {
                    single_writer: Some(writer),
                    commutative_op,
                });
                writers.single_writer.take_if(|other| *other != writer);
                writers
                    .commutative_op
                    .take_if(|other| Some(*other) != commutative_op);
            }
        }
        self.has_concurrent_write(pointer, kind, commutative_op)
    }
}
