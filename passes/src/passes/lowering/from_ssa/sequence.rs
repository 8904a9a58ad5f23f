//! Sequentializing a parallel copy.

use crate::prelude::*;

/// Builds moves equivalent to the parallel copy `entries`: each register is read before it is
/// overwritten, and a cycle uses a temporary. The targets are distinct whole registers, sorted.
#[helper]
pub fn sequence_copies(b: &mut Editor, entries: &[(Instr, Value)]) {
    let find_writer = |source: Value| {
        entries
            .binary_search_by_key(&source.as_instr()?, |entry| entry.0)
            .ok()
    };
    let writers: Vec<Option<usize>> = entries.iter().map(|entry| find_writer(entry.1)).collect();
    // The number of pending reads of each target, or `None` once it is written.
    let mut pending_read_counts = vec![Some(0u32); entries.len()];
    writers.iter().flatten().for_each(|&writer| {
        pending_read_counts[writer] = pending_read_counts[writer].map(|count| count + 1)
    });
    for first in 0..entries.len() {
        let mut current = Some(first);
        while let Some(entry) = current.filter(|&entry| pending_read_counts[entry] == Some(0)) {
            b.copy_to_register(entries[entry].0, entries[entry].1);
            pending_read_counts[entry] = None;
            current = writers[entry];
            current.into_iter().for_each(|writer| {
                pending_read_counts[writer] = pending_read_counts[writer].map(|count| count - 1)
            });
        }
    }
    // The remaining entries form cycles.
    for first in 0..entries.len() {
        if pending_read_counts[first].is_some() {
            let saved = entries[first].0;
            let temporary = b.add_register(b.get_type(saved), b.flags(saved), AnnotationList::NONE);
            b.copy_to_register(temporary, saved);
            let mut current = Some(first);
            while let Some(entry) =
                current.filter(|&entry| pending_read_counts[entry].take().is_some())
            {
                current = writers[entry];
                b.copy_to_register(
                    entries[entry].0,
                    if current == Some(first) {
                        temporary.into()
                    } else {
                        entries[entry].1
                    },
                );
            }
        }
    }
}
