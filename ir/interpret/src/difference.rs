//! The differences between the outcomes of two runs.

use crate::{AbortReason, Observation, Outcome, UndefinedBehavior};
use shadewright_ops::Op;
use std::fmt;

/// One way in which the new run differs from the old one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Difference {
    Abort(AbortReason),
    WriteOutOfBounds,
    DivergentBarrier,
    Effect {
        index: usize,
        old: Option<Op>,
        new: Option<Op>,
    },
    Value {
        old: Observation,
        new: Observation,
        op: Option<Op>,
    },
}

/// Whether `new` is a value that `old` allows. The bits of a NaN are unspecified.
pub(crate) fn is_refinement(new: &Observation, old: &Observation) -> bool {
    let is_nan = |observation: &Observation| observation.to_float().is_some_and(f64::is_nan);
    old.bits.is_none() || old.bits == new.bits || is_nan(old) && is_nan(new)
}

/// `old` is the outcome of a run that was not aborted.
pub(crate) fn find_differences(old: &Outcome, new: &Outcome) -> Vec<Difference> {
    if let Some(reason) = new.abort_reason {
        return vec![Difference::Abort(reason)];
    }
    if old.effects != new.effects {
        let index = old
            .effects
            .iter()
            .zip(&new.effects)
            .take_while(|(old, new)| old == new)
            .count();
        return vec![Difference::Effect {
            index,
            old: old.effects.get(index).copied(),
            new: new.effects.get(index).copied(),
        }];
    }
    let mut differences = Vec::new();
    if old.observations != new.observations {
        let is_only_in_new = |observation: &&Observation| {
            old.observations
                .binary_search_by_key(&observation.get_sort_key(), Observation::get_sort_key)
                .is_err()
        };
        let old_pairs = old
            .observations
            .iter()
            .map(|&value| (value, new.find_counterpart(&value)));
        let new_pairs = new
            .observations
            .iter()
            .filter(is_only_in_new)
            .map(|&value| (old.find_counterpart(&value), value));
        for (old_value, new_value) in old_pairs.chain(new_pairs) {
            if !is_refinement(&new_value, &old_value) {
                let op = old_value.effect.map(|index| old.effects[index as usize]);
                differences.push(Difference::Value {
                    old: old_value,
                    new: new_value,
                    op,
                });
            }
        }
    }
    if new.undefined_behavior == Some(UndefinedBehavior::WriteOutOfBounds)
        && old.undefined_behavior.is_none()
    {
        differences.push(Difference::WriteOutOfBounds);
    }
    if new.has_divergent_barrier && !old.has_divergent_barrier {
        differences.push(Difference::DivergentBarrier);
    }
    differences
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let get_name = |op: &Option<Op>| op.map_or("nothing", Op::get_name);
        match self {
            Difference::Abort(reason) => write!(f, "it ended before; now {reason}"),
            Difference::WriteOutOfBounds => {
                f.write_str("it stayed in bounds before; now it writes out of bounds")
            }
            Difference::DivergentBarrier => f.write_str(
                "all invocations reached each barrier before; now only some do, which can deadlock",
            ),
            Difference::Effect { index, old, new } => {
                write!(
                    f,
                    "side effect {} was {} and is now {}",
                    index + 1,
                    get_name(old),
                    get_name(new)
                )
            }
            Difference::Value { old, new, op } => {
                write!(f, "{}", old.io_address)?;
                if let Some((index, op)) = old.effect.zip(*op) {
                    write!(f, " of side effect {} ({op})", index + 1)?;
                }
                write!(
                    f,
                    " was {} and is now {}",
                    old.format_value(),
                    new.format_value()
                )
            }
        }
    }
}
