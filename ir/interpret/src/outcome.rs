//! The results of a run.

use crate::buffers::Buffers;
use crate::slot::{ScalarKind, Slot};
use crate::{Inputs, IoAddress};
use shadewright_ops::{Op, Scalar, ScalarValue};
use std::fmt;

/// The reason why a run was aborted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AbortReason {
    /// It exceeded [`Inputs::step_limit`].
    #[error("it does not end within the step limit")]
    StepLimit,
    /// Every invocation that has not ended repeats a loop iteration without changing any state, or waits for one
    /// that does.
    #[error("it deadlocks: a loop repeats forever without changing any state")]
    Deadlock,
    /// It ran an `Unreachable`.
    #[error("it reaches an Unreachable")]
    Unreachable,
    /// The interpreter does not model this operation, or the types that it has here.
    #[error("the interpreter does not model this {0}, or its types")]
    Unsupported(Op),
    /// The invocations of the workgroup exceed the memory limit.
    #[error("its workgroup needs too much memory")]
    TooLarge,
    /// The module lacks the entry point or function.
    #[error("the entry point or function does not exist")]
    NoStart,
}

impl AbortReason {
    /// Whether the cause is a limit of the interpreter, rather than a property of the module's
    /// behaviour.
    pub fn is_limit(self) -> bool {
        matches!(self, AbortReason::StepLimit | AbortReason::TooLarge)
    }
}

/// Undefined behaviour after which a run continued, so that its results are unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum UndefinedBehavior {
    /// The value that was read is undefined.
    #[error("it reads out of bounds")]
    ReadOutOfBounds,
    /// An arbitrary successor was taken.
    #[error("it branches on an undefined value")]
    UndefinedBranch,
    /// An arbitrary address was used.
    #[error("it uses an undefined address")]
    UndefinedAddress,
    /// Nothing was written.
    #[error("it writes out of bounds")]
    WriteOutOfBounds,
}

/// One component that a run read or produced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Observation {
    /// The number of the side effect that it belongs to, or `None` for an input or a final result.
    pub effect: Option<u32>,
    /// Its address.
    pub io_address: IoAddress,
    /// Its bits, unless it is undefined.
    pub bits: Option<u64>,
    pub(crate) scalar_kind: ScalarKind,
}

impl Observation {
    pub(crate) fn new(io_address: IoAddress, scalar_kind: ScalarKind, slot: Slot) -> Observation {
        Observation {
            effect: None,
            io_address,
            bits: slot.get_defined_bits(),
            scalar_kind,
        }
    }

    /// Its type. Pointers and handles are 64-bit integers.
    pub fn to_scalar(&self) -> Scalar {
        self.scalar_kind.to_scalar()
    }

    /// The value, if it is a defined float.
    pub fn to_float(&self) -> Option<f64> {
        let Scalar::Float(_) = self.to_scalar() else {
            return None;
        };
        self.bits
            .map(|bits| ScalarValue::new(self.to_scalar(), bits).to_float())
    }

    /// The value as text.
    pub fn format_value(&self) -> String {
        match (
            self.bits
                .map(|bits| ScalarValue::new(self.to_scalar(), bits)),
            self.scalar_kind,
        ) {
            (None, _) => "undefined".to_string(),
            (Some(component), ScalarKind::Number(Scalar::Bool)) => {
                (component.bits != 0).to_string()
            }
            (Some(component), ScalarKind::Number(Scalar::Int(_))) => {
                component.to_signed().to_string()
            }
            (Some(component), ScalarKind::Number(Scalar::Float(64))) => {
                format!("{:?}", component.to_float())
            }
            (Some(component), ScalarKind::Number(_)) => {
                format!("{:?}", component.to_float() as f32)
            }
            (Some(component), _) => format!("{:#x}", component.bits),
        }
    }

    pub(crate) fn get_sort_key(&self) -> (u32, IoAddress) {
        (self.effect.unwrap_or(u32::MAX), self.io_address)
    }

    /// Whether `next` is the component after this one.
    fn is_followed_by(&self, next: &Observation) -> bool {
        let width = if self.io_address.to_byte_address().is_some() {
            self.scalar_kind.get_byte_size() as u32
        } else {
            1
        };
        self.io_address.storage == next.io_address.storage
            && self.io_address.index.checked_add(width) == Some(next.io_address.index)
    }
}

/// Components as lines such as `location0[0] = 1.0, 0.5`.
pub(crate) fn format_lines(observations: &[Observation]) -> impl Iterator<Item = String> {
    observations
        .chunk_by(Observation::is_followed_by)
        .flat_map(|run| run.chunks(8))
        .map(|run| {
            format!(
                "{} = {}",
                run[0].io_address,
                run.iter()
                    .map(Observation::format_value)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        })
}

/// The results of a run. As text it is the side effects in order, then the outputs and the written
/// memory.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The reason why the run was aborted, if it was.
    pub abort_reason: Option<AbortReason>,
    /// The most severe undefined behaviour that occurred.
    pub undefined_behavior: Option<UndefinedBehavior>,
    /// The approximate number of executed instructions.
    pub steps: u64,
    /// Whether a workgroup barrier was executed by only some invocations of the workgroup.
    pub has_divergent_barrier: bool,
    /// Whether a subgroup waited in a loop for another one, so that its iteration count is arbitrary.
    pub(crate) has_busy_wait: bool,
    pub(crate) inputs: Inputs,
    pub(crate) effects: Vec<Op>,
    /// Sorted by `finish_run`.
    pub(crate) observations: Vec<Observation>,
    pub(crate) inputs_read: Vec<Observation>,
    pub(crate) buffers: Buffers,
    /// The indices of the executed blocks among those of all functions. Sorted by `finish_run`.
    pub(crate) visited_blocks: Vec<usize>,
}

impl Outcome {
    pub(crate) fn new(inputs: Inputs) -> Outcome {
        Outcome {
            abort_reason: None,
            undefined_behavior: None,
            steps: 0,
            has_divergent_barrier: false,
            has_busy_wait: false,
            inputs,
            effects: Vec::new(),
            observations: Vec::new(),
            inputs_read: Vec::new(),
            buffers: Buffers::default(),
            visited_blocks: Vec::new(),
        }
    }

    pub(crate) fn finish_run(&mut self) {
        self.visited_blocks.sort_unstable();
        for (address, scalar_kind) in std::mem::take(&mut self.buffers.stores) {
            let io_address = IoAddress::from_address(address);
            let slot = self.buffers.read(&self.inputs, address, scalar_kind);
            self.observations.extend(
                (!io_address.is_scratch()).then(|| Observation::new(io_address, scalar_kind, slot)),
            );
        }
        for list in [&mut self.observations, &mut self.inputs_read] {
            list.sort_by_key(Observation::get_sort_key);
            list.dedup_by_key(|observations| observations.get_sort_key());
        }
    }

    /// The side effects other than stores. Between two workgroup barriers they are ordered by invocation.
    pub fn effects(&self) -> &[Op] {
        &self.effects
    }

    /// The operands of the side effects, the outputs, and the final value of each memory location that was written.
    pub fn results(&self) -> &[Observation] {
        &self.observations
    }

    /// The stage inputs of the first invocation, and the memory that was read before any write to
    /// it.
    pub fn inputs_read(&self) -> &[Observation] {
        &self.inputs_read
    }

    /// The [inputs that were read](Self::inputs_read), as lines of text.
    pub fn format_input_lines(&self) -> impl Iterator<Item = String> {
        format_lines(&self.inputs_read)
    }

    /// This run's value at the address of `other`. Memory always has a value; an output may be missing.
    pub(crate) fn find_counterpart(&self, other: &Observation) -> Observation {
        let bits = match other.io_address.to_byte_address() {
            Some(address) if other.effect.is_none() => self
                .buffers
                .read(&self.inputs, address, other.scalar_kind)
                .get_defined_bits(),
            _ => self
                .observations
                .binary_search_by_key(&other.get_sort_key(), Observation::get_sort_key)
                .ok()
                .and_then(|index| self.observations[index].bits),
        };
        Observation { bits, ..*other }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut remaining = &self.observations[..];
        for (op, number) in self.effects.iter().zip(0..) {
            let count =
                remaining.partition_point(|observations| observations.effect == Some(number));
            let operands = &remaining[..count];
            remaining = &remaining[count..];
            writeln!(f, "{op}")?;
            format_lines(operands).try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        format_lines(remaining).try_for_each(|line| writeln!(f, "{line}"))
    }
}
