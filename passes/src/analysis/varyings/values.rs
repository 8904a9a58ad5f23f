//! Finds the output components that are constant, or always equal to each other.
//!
//! A segment is a run of instructions in one block in which nothing can observe an output. Two components are equal
//! wherever they are observed if they have the same sequence of stores: the same scalars, to the same vertices, in the
//! same segments. Each such sequence has one value number.

use super::access::VaryingAccess;
use super::layout::{Constraint, VaryingVariable};
use crate::analysis::components::{ComponentSource, trace_component};
use crate::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What a stage stores in one output component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputValue {
    /// These bits, wherever the component is defined. One that is never defined counts as zero.
    Constant(u64),
    /// The same value as every other component with this value number.
    Numbered(u32),
    /// Not analysed: it is an input, or its variable is constrained.
    Unknown,
}

/// The origin of a stored scalar.
#[derive(Clone, PartialEq, Eq, Hash)]
enum StoredScalar {
    Undef,
    Constant(u64),
    /// The constituent of a value at a path of indices.
    Constituent(Value, SmallVec<u32, 4>),
}

/// A sequence of stores: a shorter sequence, and one more store.
#[derive(PartialEq, Eq, Hash)]
struct StoreSequence {
    previous_number: u32,
    segment: u32,
    vertex: Option<Value>,
    scalar: StoredScalar,
}

/// The stores to one component so far.
#[derive(Default)]
struct StoreSummary {
    number: u32,
    constant: Option<u64>,
    is_varying: bool,
}

#[derive(Default)]
struct Numbering {
    numbers: FxHashMap<StoreSequence, u32>,
    summaries: FxHashMap<super::ComponentSlot, StoreSummary>,
    segment: u32,
}

/// Sets the `values` of the unconstrained outputs among `variables`, whose accesses are all in `functions`.
pub(super) fn number_output_values(functions: &[View<'_>], variables: &mut [VaryingVariable]) {
    let is_analysed = |variable: &VaryingVariable| {
        !variable.is_built_in && variable.constraint == Constraint::Unconstrained
    };
    let mut accesses =
        Table::<Func, Table<Instr, Option<(&VaryingVariable, &VaryingAccess)>>>::default();
    for variable in variables.iter().filter(|variable| is_analysed(variable)) {
        for access in &variable.accesses {
            *accesses.entry(access.func).entry(access.instr) = Some((variable, access));
        }
    }
    let mut numbering = Numbering::default();
    for &ir in functions {
        let Some(function_accesses) = accesses.get(ir.get_func()) else {
            continue;
        };
        for block in ir.iter_all_blocks() {
            numbering.segment += 1;
            for instr in ir.instrs(block) {
                if ir.get_op(instr) != Op::Store {
                    numbering.segment += u32::from(ir.has_side_effects(instr));
                } else if let Some((variable, access)) = function_accesses.get_or_default(instr) {
                    numbering.add_store(ir, variable, access);
                }
            }
        }
    }
    for variable in variables
        .iter_mut()
        .filter(|variable| is_analysed(variable))
    {
        for vector in &mut variable.vectors {
            let get_value = |slot| match numbering.summaries.get(slot) {
                Some(summary) if summary.is_varying => OutputValue::Numbered(summary.number),
                summary => {
                    OutputValue::Constant(summary.and_then(|summary| summary.constant).unwrap_or(0))
                }
            };
            vector.values = vector.slots.iter().map(get_value).collect();
        }
    }
}

impl Numbering {
    fn add_store(&mut self, ir: View<'_>, variable: &VaryingVariable, store: &VaryingAccess) {
        let value = ir.get_arg(store.instr, 1);
        let vertex = store.vertex_deref.map(|deref| ir.get_arg(deref, 1));
        for scalar in variable.list_accessed_scalars(ir.globals, store) {
            let stored = trace_scalar(ir, value, &scalar.path);
            let summary = self
                .summaries
                .entry(variable.vectors[scalar.vector_index].slots[scalar.component])
                .or_default();
            summary.is_varying |= match stored {
                StoredScalar::Undef => false,
                StoredScalar::Constant(bits) => *summary.constant.get_or_insert(bits) != bits,
                StoredScalar::Constituent(..) => true,
            };
            let sequence = StoreSequence {
                previous_number: summary.number,
                segment: self.segment,
                vertex,
                scalar: stored,
            };
            let next_number = self.numbers.len() as u32 + 1;
            summary.number = *self.numbers.entry(sequence).or_insert(next_number);
        }
    }
}

/// The origin of the scalar at `path` in `value`.
fn trace_scalar(ir: View<'_>, mut value: Value, mut path: &[u32]) -> StoredScalar {
    while ir.get_shape(value).is_none_or(|shape| shape.columns > 1) {
        let constituents = match (ir.get_def_op(value), value.as_instr(), value.as_constant()) {
            (Op::Undef, ..) => return StoredScalar::Undef,
            (Op::ConstantNull, ..) => return StoredScalar::Constant(0),
            (Op::CompositeConstruct, Some(construct), _) => ir.body.get_operands(construct),
            (Op::ConstantComposite, _, Some(constant)) => ir.globals.get_operands(constant),
            _ => &[],
        };
        let Some(constituent) = path
            .first()
            .and_then(|&index| constituents.get(index as usize)?.as_value())
        else {
            return StoredScalar::Constituent(value, path.into());
        };
        value = constituent;
        path = &path[1..];
    }
    match trace_component(
        ir,
        value,
        path.first().copied().unwrap_or(0),
        None,
        &mut |_| {},
    )
    .source
    {
        ComponentSource::Undef => StoredScalar::Undef,
        ComponentSource::Scalar(scalar) if let Some(bits) = ir.get_bits(scalar) => {
            StoredScalar::Constant(bits)
        }
        ComponentSource::Scalar(scalar) => StoredScalar::Constituent(scalar, SmallVec::new()),
        ComponentSource::Of(vector, component) => {
            StoredScalar::Constituent(vector, SmallVec::from([component]))
        }
    }
}
