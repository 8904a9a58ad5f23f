//! Tracing a value back to the memory that it was loaded from.

use crate::deref::{MemoryLocation, MemoryVersion, Places, Selector};
use crate::prelude::*;
use smallvec::SmallVec;

/// An element of the memory that a deref addresses. The deref of the element is built only when the
/// element is copied.
#[derive(Clone)]
pub struct Origin {
    pub deref: Value,
    pub path: SmallVec<u32, 4>,
    pub location: MemoryLocation,
    pub ty: Type,
}

/// The writes of a function so far, and the memory version at each of its loads.
#[derive(Default)]
pub struct MemoryState {
    pub writes: Places,
    pub loads: Table<Instr, Option<MemoryVersion>>,
}

/// How many instructions are visited to trace one value, which keeps the pass linear.
const MAX_TRACED_INSTR_COUNT: u32 = 1024;

impl MemoryState {
    /// Returns the memory that currently contains `value`, possibly in another layout. Only loads
    /// in `block` count.
    pub fn find_origin(&mut self, ir: View<'_>, value: Value, block: Block) -> Option<Origin> {
        self.trace_value(ir, value, block, &mut { MAX_TRACED_INSTR_COUNT })
    }

    fn trace_value(
        &mut self,
        ir: View<'_>,
        mut value: Value,
        block: Block,
        budget: &mut u32,
    ) -> Option<Origin> {
        let mut path: SmallVec<u32, 4> = SmallVec::new();
        loop {
            let def = value.as_instr().filter(|&def| ir.block_of(def) == block)?;
            *budget = budget.checked_sub(1)?;
            match ir.get_op(def) {
                Op::CopyLogical => {}
                Op::CompositeExtract => drop(
                    path.splice(
                        0..0,
                        ir.get_operands(def)
                            .iter()
                            .filter_map(|index| index.as_literal()),
                    ),
                ),
                Op::CompositeConstruct if path.is_empty() => {
                    return self.trace_constituents(ir, def, budget);
                }
                Op::Load if ir.is_ordinary_access(def) => {
                    let origin = self.get_origin(ir, ir.get_arg(def, 0), path)?;
                    let version = self.loads.get_or_default(def)?;
                    let is_released = self
                        .writes
                        .is_released_since(ir.get_modes(origin.deref), version);
                    return (self.writes.get_last_clobber(origin.location) <= version
                        && !is_released)
                        .then_some(origin);
                }
                _ => return None,
            }
            value = ir.get_arg(def, 0);
        }
    }

    /// Returns the aggregate in memory whose elements are, in order, the constituents of
    /// `construct`.
    fn trace_constituents(
        &mut self,
        ir: View<'_>,
        construct: Instr,
        budget: &mut u32,
    ) -> Option<Origin> {
        let ty = Some(ir.get_type(construct)).filter(|&ty| ir.globals.is_aggregate(ty))?;
        let mut aggregate = None;
        for (index, element) in (0..).zip(ir.iter_args(construct)) {
            let element = self.trace_value(ir, element, ir.block_of(construct), budget)?;
            let parent = aggregate.get_or_insert(self.get_parent_origin(ir, &element)?);
            (self.writes.get_parent(element.location)
                == Some((parent.location, Selector::Constant(index))))
            .then_some(())?;
        }
        let get_signature = |ty| (ir.globals.get_op(ty), ir.globals.get_element_count(ty));
        aggregate.filter(|aggregate| get_signature(aggregate.ty) == get_signature(ty))
    }

    pub fn get_origin(
        &mut self,
        ir: View<'_>,
        deref: Value,
        path: SmallVec<u32, 4>,
    ) -> Option<Origin> {
        let mut location = self.writes.get_location(ir, deref);
        let mut ty = ir.get_pointee_type(deref)?;
        for &index in &path {
            location = self.writes.get_element_location(
                ir.globals,
                location,
                ty,
                Selector::Constant(index),
            );
            ty = ir.globals.get_element_type(ty, index)?;
        }
        (self.writes.is_stable(location) && ir.globals.is_non_opaque_type(ty)).then_some(Origin {
            deref,
            path,
            location,
            ty,
        })
    }

    /// Returns the composite that contains `element`.
    pub fn get_parent_origin(&mut self, ir: View<'_>, element: &Origin) -> Option<Origin> {
        match element.path.split_last() {
            Some((_, path)) => self.get_origin(ir, element.deref, path.into()),
            None => self.get_origin(
                ir,
                ir.get_arg(
                    element
                        .deref
                        .as_instr()
                        .filter(|&link| ir.is_element_deref(link))?,
                    0,
                ),
                SmallVec::new(),
            ),
        }
    }
}
