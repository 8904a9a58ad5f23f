//! The table that maps each id to its definition and annotations.

use super::{ReadProblem, Result};
use crate::ir::{AnnotationList, Operand, Type};

/// The sentinel for an id that is defined but cannot be an operand: a decoration group, a marker,
/// or a value of an earlier function.
const UNUSABLE: Operand = Operand::from_small_literal(0);

#[derive(Clone, Copy, Default)]
struct Entry {
    definition: Option<Operand>,
    /// The definition in a function that has ended.
    expired_definition: Option<Operand>,
    annotations: AnnotationList,
}

pub(super) struct IdTable {
    entries: Vec<Entry>,
    /// The ids of the current function's instructions and blocks.
    local_ids: Vec<u32>,
}

impl IdTable {
    pub fn new(bound: u32) -> Self {
        Self {
            entries: vec![Entry::default(); bound as usize],
            local_ids: Vec::with_capacity((bound as usize).min(1024)),
        }
    }

    #[inline]
    fn get_entry_mut(&mut self, id: u32) -> Result<&mut Entry> {
        match self.entries.get_mut(id as usize) {
            Some(entry) if id != 0 => Ok(entry),
            _ => Err(ReadProblem::IdOutOfRange(id)),
        }
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<Operand> {
        self.entries
            .get(id as usize)?
            .definition
            .filter(|&definition| definition != UNUSABLE)
    }

    #[inline(always)]
    pub fn get_defined(&self, id: u32) -> Result<Operand> {
        match self.get(id) {
            Some(definition) => Ok(definition),
            None => Err(ReadProblem::Undefined(id)),
        }
    }

    #[inline(always)]
    pub fn expect_kind<T>(
        &self,
        id: u32,
        expected: &'static str,
        convert: impl FnOnce(Operand) -> Option<T>,
    ) -> Result<T> {
        match convert(self.get_defined(id)?) {
            Some(converted) => Ok(converted),
            None => Err(ReadProblem::WrongKind { id, expected }),
        }
    }

    #[inline(always)]
    pub fn get_type(&self, id: u32) -> Result<Type> {
        self.expect_kind(id, "a type", Operand::as_type)
    }

    pub fn get_global(&self, id: u32) -> Result<Operand> {
        self.expect_kind(id, "declared at module level", |operand| {
            operand.as_decl().map(|_| operand)
        })
    }

    #[inline(always)]
    pub fn define_id(&mut self, id: u32, definition: impl Into<Operand>) -> Result<()> {
        match self
            .get_entry_mut(id)?
            .definition
            .replace(definition.into())
        {
            None => Ok(()),
            Some(_) => Err(ReadProblem::Redefined(id)),
        }
    }

    #[inline(always)]
    pub fn define_local(&mut self, id: u32, definition: impl Into<Operand>) -> Result<()> {
        self.local_ids.push(id);
        self.define_id(id, definition)
    }

    pub fn reserve_id(&mut self, id: u32) -> Result<()> {
        self.define_id(id, UNUSABLE)
    }

    /// Makes the ids of the current function unusable.
    pub fn end_function(&mut self) {
        for id in self.local_ids.drain(..) {
            let entry = &mut self.entries[id as usize];
            entry.expired_definition = entry.definition.replace(UNUSABLE);
        }
    }

    /// What each id defines, in whichever function.
    pub fn into_definitions(self) -> Vec<Option<Operand>> {
        let entries = self.entries.into_iter();
        entries
            .map(|entry| entry.expired_definition.or(entry.definition))
            .collect()
    }

    #[inline]
    pub fn get_annotations(&self, id: u32) -> AnnotationList {
        self.entries
            .get(id as usize)
            .map_or(AnnotationList::NONE, |entry| entry.annotations)
    }

    /// The annotations of an id that is not defined yet: in SPIR-V they precede the definition.
    #[inline]
    pub fn get_annotations_mut(&mut self, id: u32) -> Result<&mut AnnotationList> {
        let entry = self.get_entry_mut(id)?;
        match entry
            .definition
            .filter(|definition| definition.as_meta().is_none())
        {
            None => Ok(&mut entry.annotations),
            Some(_) => Err(ReadProblem::Malformed(
                "names and decorations must precede the definition of their target",
            )),
        }
    }
}
