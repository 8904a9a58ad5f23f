//! Type-erased storage for the analysis results of one function.

use super::View;
use crate::effects::Effects;
use std::any::Any;
use std::iter::successors;
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// One cached result.
#[derive(Clone, Debug)]
pub(crate) struct CacheEntry {
    pub(crate) value: Arc<dyn Any + Send + Sync>,
    pub(crate) name: &'static str,
    pub(crate) invalidated_by: Effects,
    /// For a result that depends on declarations, the revision that it was computed from.
    pub(crate) declaration_revision: Option<u64>,
    pub(crate) is_valid_for: fn(&dyn Any, View<'_>) -> bool,
}

/// A node of a list that can grow through a shared reference.
#[derive(Clone, Debug)]
struct Node {
    entry: CacheEntry,
    next: OnceLock<Box<Node>>,
}

/// The cached analyses of one function: a fixed slot for each built-in one, and a list of others.
#[derive(Debug, Default)]
pub(crate) struct Cache {
    /// The effects that invalidate any entry, so that an edit tests one word.
    invalidated_by: AtomicU16,
    slots: [OnceLock<CacheEntry>; Cache::SLOT_COUNT],
    list: OnceLock<Box<Node>>,
    /// The index at which the next search through the sources of a long phi starts.
    pub(crate) last_phi_source: AtomicUsize,
}

impl Clone for Cache {
    fn clone(&self) -> Self {
        // Another thread may be adding an entry, so `invalidated_by` is recomputed from the cloned
        // entries.
        let mut copy = Self {
            slots: self.slots.clone(),
            list: self.list.clone(),
            ..Self::default()
        };
        copy.update_mask();
        copy
    }
}

impl Cache {
    pub(crate) const SLOT_COUNT: usize = 6;

    #[inline]
    pub(crate) fn get_slot(&self, index: usize) -> Option<&CacheEntry> {
        self.slots[index].get()
    }

    pub(crate) fn fill_slot(&self, index: usize, entry: CacheEntry) -> &CacheEntry {
        self.invalidated_by
            .fetch_or(entry.invalidated_by.bits(), Ordering::Relaxed);
        self.slots[index].get_or_init(|| entry)
    }

    /// The entries that have no slot.
    pub(crate) fn iter_list(&self) -> impl Iterator<Item = &CacheEntry> {
        successors(self.list.get(), |node| node.next.get()).map(|node| &node.entry)
    }

    pub(crate) fn append_entry(&self, entry: CacheEntry) -> &CacheEntry {
        self.invalidated_by
            .fetch_or(entry.invalidated_by.bits(), Ordering::Relaxed);
        let mut pending = Some(Box::new(Node {
            entry,
            next: OnceLock::new(),
        }));
        let mut link = &self.list;
        loop {
            let node = link.get_or_init(|| pending.take().expect("the node is appended once"));
            if pending.is_none() {
                return &node.entry;
            }
            link = &node.next;
        }
    }

    pub(crate) fn iter_entries(&self) -> impl Iterator<Item = &CacheEntry> {
        self.slots
            .iter()
            .filter_map(OnceLock::get)
            .chain(self.iter_list())
    }

    /// Drops the entries that edits with these effects invalidate.
    #[inline]
    pub(crate) fn invalidate(&mut self, effects: Effects) {
        if *self.invalidated_by.get_mut() & effects.bits() != 0 {
            self.remove_entries(effects);
        }
    }

    #[cold]
    fn remove_entries(&mut self, effects: Effects) {
        for slot in &mut self.slots {
            if slot
                .get()
                .is_some_and(|entry| entry.invalidated_by.intersects(effects))
            {
                slot.take();
            }
        }
        let mut remaining = self.list.take();
        while let Some(mut node) = remaining {
            remaining = node.next.take();
            if !node.entry.invalidated_by.intersects(effects) {
                self.append_entry(node.entry);
            }
        }
        self.update_mask();
    }

    fn update_mask(&mut self) {
        let effects: Effects = self
            .iter_entries()
            .map(|entry| entry.invalidated_by)
            .collect();
        *self.invalidated_by.get_mut() = effects.bits();
    }
}
