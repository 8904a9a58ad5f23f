//! Coalescing: webs and values whose live ranges do not overlap form one congruence class, which is
//! assigned one register.

use super::can_write_register;
use super::liveness::{LiveRange, Liveness};
use crate::prelude::*;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub struct CongruenceClass(u32);

impl Handle for CongruenceClass {
    fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

struct Member {
    /// This class, or a member of the larger class that it was merged into.
    leader: CongruenceClass,
    /// The disjoint segments of the live range, keyed by start. Empty unless this is the leader.
    live_range: BTreeMap<u32, (u32, Option<Value>)>,
    /// The type, flags and divergence. Only classes that agree in these are merged.
    register_kind: (Type, Flags, bool),
    is_shared: bool,
}

#[derive(Default)]
pub struct CongruenceClasses {
    members: Vec<Member>,
    webs: Table<Instr, Option<CongruenceClass>>,
    /// `Some(None)` for a value that cannot be coalesced.
    values: Table<Instr, Option<Option<CongruenceClass>>>,
}

impl CongruenceClasses {
    pub fn coalesce_phis(ir: View<'_>, phis: &[Instr]) -> CongruenceClasses {
        let mut classes = CongruenceClasses::default();
        if phis.is_empty() {
            return classes;
        }
        let mut liveness = Liveness::new(ir);
        for &phi in phis {
            *classes.webs.entry(phi) =
                Some(classes.add_class(ir, phi, liveness.compute_web_range(phi)));
        }
        for &phi in phis {
            // Later sources first: a copy on a loop's back edge costs more than one before the loop.
            for def in [phi]
                .into_iter()
                .chain(ir.iter_args(phi).rev().filter_map(Value::as_instr))
            {
                if classes.values.get_or_default(def).is_none() {
                    let live_range = can_write_register(ir, def)
                        .then(|| liveness.compute_value_range(def))
                        .flatten();
                    *classes.values.entry(def) =
                        Some(live_range.map(|live_range| classes.add_class(ir, def, live_range)));
                }
                if let Some(value) = classes.values.get_or_default(def).flatten() {
                    classes.merge_classes(classes.get_web_class(phi), classes.find_leader(value));
                }
            }
        }
        classes
    }

    fn add_class(&mut self, ir: View<'_>, def: Instr, live_range: LiveRange) -> CongruenceClass {
        let register_kind = (
            ir.get_type(def),
            ir.flags(def) & (Flags::NON_UNIFORM | Flags::RELAXED),
            ir.divergence().is_divergent(def),
        );
        let leader = CongruenceClass::from_index(self.members.len());
        let live_range = live_range
            .iter()
            .map(|(segment, stored_value)| (segment.start, (segment.end, *stored_value)))
            .collect();
        self.members.push(Member {
            leader,
            live_range,
            register_kind,
            is_shared: false,
        });
        leader
    }

    /// The shorter live range is always merged into the longer, so the path to a leader is short.
    fn find_leader(&self, mut class: CongruenceClass) -> CongruenceClass {
        while self.members[class.index()].leader != class {
            class = self.members[class.index()].leader;
        }
        class
    }

    fn merge_classes(&mut self, first: CongruenceClass, second: CongruenceClass) {
        let Ok([first, second]) = self
            .members
            .get_disjoint_mut([first.index(), second.index()])
        else {
            return;
        };
        let (smaller, larger) = if first.live_range.len() < second.live_range.len() {
            (first, second)
        } else {
            (second, first)
        };
        let interferes = |(&start, &(end, stored_value)): (&u32, &(u32, Option<Value>))| {
            let mut overlapping = larger
                .live_range
                .range(..end)
                .rev()
                .take_while(|&(_, &(other_end, _))| other_end > start);
            overlapping
                .any(|(_, &(_, other_value))| stored_value.is_none() || other_value != stored_value)
        };
        if smaller.register_kind != larger.register_kind
            || smaller.live_range.iter().any(interferes)
        {
            return;
        }
        for (mut start, (mut end, stored_value)) in std::mem::take(&mut smaller.live_range) {
            while let Some((&from, &(to, _))) = larger
                .live_range
                .range(..end)
                .next_back()
                .filter(|&(_, &(other_end, _))| other_end > start)
            {
                larger.live_range.remove(&from);
                start = start.min(from);
                end = end.max(to);
            }
            larger.live_range.insert(start, (end, stored_value));
        }
        smaller.leader = larger.leader;
        larger.is_shared = true;
    }

    /// Returns the class of the web of `phi`.
    pub fn get_web_class(&self, phi: Instr) -> CongruenceClass {
        self.find_leader(self.webs.get_or_default(phi).expect("every phi has a web"))
    }

    /// Returns the class of `value`, if it was merged with a web.
    pub fn get_shared_class(&self, value: Instr) -> Option<CongruenceClass> {
        Some(self.find_leader(self.values.get_or_default(value)??))
            .filter(|class| self.members[class.index()].is_shared)
    }
}
