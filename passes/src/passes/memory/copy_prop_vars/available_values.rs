//! The available contents of each memory location. Facts are never invalidated by a search: each
//! has a version, and is valid for every element of its location that has not been clobbered since.

use crate::deref::{LocationCheckpoint, MemoryLocation, MemoryVersion, Places};
use crate::prelude::*;

/// The memory that a location's contents were copied from.
#[derive(Clone, Copy)]
pub struct CopySource {
    pub deref: Value,
    pub location: MemoryLocation,
    /// The version before the copy, which may itself overwrite its source.
    pub version: MemoryVersion,
    /// Whether the struct and array types of the source differ from those of the target.
    pub has_other_layout: bool,
}

#[derive(Clone, Copy)]
pub struct Fact {
    pub version: MemoryVersion,
    pub value: Option<Value>,
    pub source: Option<CopySource>,
}

#[derive(Default)]
pub struct AvailableValues {
    pub locations: Places,
    facts: Table<MemoryLocation, Option<Fact>>,
    undo_log: Vec<(MemoryLocation, Option<Fact>)>,
    pub has_sources: bool,
}

impl AvailableValues {
    /// Returns the location of `pointer`, if its contents can be tracked.
    #[inline]
    pub fn get_tracked_location(&mut self, ir: View<'_>, pointer: Value) -> Option<MemoryLocation> {
        ir.get_pointee_type(pointer)
            .filter(|&ty| ir.globals.is_non_opaque_type(ty))?;
        Some(self.locations.get_location(ir, pointer))
            .filter(|&location| self.locations.is_stable(location))
    }

    /// Returns the fact about `container`, if it is still valid for `location`, which it contains.
    #[inline]
    pub fn get_fact(&self, container: MemoryLocation, location: MemoryLocation) -> Option<Fact> {
        self.facts
            .get_or_default(container)
            .filter(|fact| self.locations.get_last_clobber(location) <= fact.version)
    }

    /// Returns the value last stored to or loaded from exactly `location`, unless it was clobbered.
    #[inline]
    pub fn get_stored_value(&self, location: MemoryLocation) -> Option<Value> {
        self.get_fact(location, location)?.value
    }

    /// Records that a load of `location` returned `value`.
    pub fn record_load(&mut self, ir: View<'_>, location: MemoryLocation, value: Value) {
        let source = self
            .get_fact(location, location)
            .and_then(|fact| fact.source);
        self.record_fact(ir, location, Some(value), source);
    }

    /// Records a store or a copy to `location`.
    pub fn record_write(
        &mut self,
        ir: View<'_>,
        location: MemoryLocation,
        value: Option<Value>,
        source: Option<CopySource>,
    ) {
        self.locations.record_clobber(location);
        self.has_sources |= source.is_some();
        self.record_fact(ir, location, value, source);
    }

    fn record_fact(
        &mut self,
        ir: View<'_>,
        location: MemoryLocation,
        value: Option<Value>,
        source: Option<CopySource>,
    ) {
        // A conversion with a rounding mode may only be stored.
        let value = value.filter(|value| {
            value
                .as_instr()
                .is_none_or(|def| !ir.globals.has_decorations(ir.get_annotations(def)))
        });
        let fact = Fact {
            version: self.locations.get_current_version(),
            value,
            source,
        };
        self.undo_log
            .push((location, self.facts.entry(location).replace(fact)));
    }

    /// Returns `deref` as a copy source, or `None` if the loads of the copy, which may be in any
    /// block, could not be redirected to it.
    pub fn get_pointer_source(&mut self, ir: View<'_>, deref: Value) -> Option<CopySource> {
        let location = self.get_tracked_location(ir, deref)?;
        if deref
            .as_instr()
            .is_some_and(|def| ir.needs_uniform_index(def))
        {
            return None;
        }
        Some(CopySource {
            deref,
            location,
            version: self.locations.get_current_version(),
            has_other_layout: false,
        })
    }

    /// Returns the memory that the aggregate `value` was loaded from, if that is unmodified, which
    /// makes a store of `value` a copy.
    pub fn get_value_source(&mut self, ir: View<'_>, value: Value) -> Option<CopySource> {
        let loaded = ir
            .get_def_with_op(value, Op::CopyLogical)
            .map_or(value, |copy| ir.get_arg(copy, 0));
        let load = ir
            .get_def_with_op(loaded, Op::Load)
            .filter(|&load| ir.globals.is_aggregate(ir.get_type(load)))?;
        let source = self.get_pointer_source(ir, ir.get_arg(load, 0))?;
        if !ir.is_ordinary_access(load) {
            return None;
        }
        let is_current = |fact: Fact| {
            fact.value == Some(loaded)
                && !self
                    .locations
                    .is_released_since(ir.get_modes(source.deref), fact.version)
        };
        let is_unmodified = ir.is_constant_memory(source.deref)
            || self
                .get_fact(source.location, source.location)
                .is_some_and(is_current);
        is_unmodified.then_some(CopySource {
            has_other_layout: loaded != value,
            ..source
        })
    }

    pub fn create_checkpoint(&mut self) -> (LocationCheckpoint, usize) {
        (self.locations.create_checkpoint(), self.undo_log.len())
    }

    pub fn restore_checkpoint(&mut self, (checkpoint, undo_length): (LocationCheckpoint, usize)) {
        self.locations.restore_checkpoint(checkpoint);
        self.undo_log
            .drain(undo_length..)
            .rev()
            .for_each(|(location, fact)| self.facts[location] = fact);
    }
}
