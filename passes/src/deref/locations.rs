//! An index of memory locations. It finds the last clobber that may alias a deref, in time
//! proportional to the length of the deref chain.
//!
//! Locations form one tree: all memory, the memory kinds, the roots of deref chains, and their
//! elements. Siblings are disjoint unless one has `may_alias_siblings`: a dynamic index, a
//! wildcard, a cast, or a buffer that others may overlap. A clobber records its version in each
//! ancestor, and a query reads the versions of the ancestors.
//!
//! That tree alone cannot distinguish `a[i].x` from `a[j].y`. So each root has a second tree, of
//! *shapes*, in which all elements of an array are one node. A clobber aliases a location only if
//! it does so in both trees.

use super::alias::{get_aliasing_modes, get_effective_modes, is_binding_array};
use super::effect::EXTERNALLY_WRITABLE_MODES;
use super::path::strip_identity_casts;
use super::{Overlap, Selector, Touch};
use crate::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The memory that a deref addresses. Derefs with equal paths have the same location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryLocation(std::num::NonZeroU32);

impl Handle for MemoryLocation {
    #[inline]
    fn from_index(index: usize) -> Self {
        Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The number of clobbers recorded up to some program point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemoryVersion(u32);

impl MemoryVersion {
    /// The version after one more clobber.
    pub fn next(self) -> MemoryVersion {
        MemoryVersion(self.0 + 1)
    }
}

/// A state that [`Places::restore_checkpoint`] restores.
#[derive(Clone, Copy, Debug)]
pub struct LocationCheckpoint(usize);

const ALL_MEMORY: MemoryLocation = MemoryLocation(std::num::NonZeroU32::MIN);

/// A node outside both trees, which each release operation clobbers.
const RELEASES: MemoryLocation = MemoryLocation(ALL_MEMORY.0.saturating_add(1));

/// Each query and clobber visits every element of a path, so a longer one is not tracked: it may
/// alias all memory of its kind.
pub const MAX_PATH_LENGTH: usize = 32;

/// The disjoint kinds of memory. A pointer whose modes are within no one kind may alias all.
const MEMORY_KINDS: [Modes; 9] = [
    Modes::FUNCTION,
    Modes::OUTPUT,
    Modes::READ_ONLY,
    Modes::SSBO
        .union(Modes::GLOBAL)
        .union(Modes::IMAGE)
        .union(Modes::UBO),
    Modes::SHARED,
    Modes::PRIVATE,
    Modes::CALL_DATA,
    Modes::HIT_ATTRIBUTE,
    Modes::TASK_PAYLOAD,
];

/// The versions at which a location was last clobbered, directly and through its children.
#[derive(Clone, Copy, Default)]
struct ClobberVersions {
    direct: MemoryVersion,
    through_aliasing_child: MemoryVersion,
    through_child: MemoryVersion,
    last_child: Option<MemoryLocation>,
    through_other_child: MemoryVersion,
}

#[derive(Clone, Copy)]
struct Node {
    parent: Option<MemoryLocation>,
    /// `None` for a root and for its ancestors.
    selector: Option<Selector>,
    shape: Option<MemoryLocation>,
    may_alias_siblings: bool,
    is_stable: bool,
    has_children: bool,
    versions: ClobberVersions,
}

/// The memory locations of one function, and the version at which each was last clobbered. The
/// pass decides whether reads or writes count as clobbers.
pub struct Places {
    nodes: Vec<Node>,
    children: FxHashMap<(MemoryLocation, Selector), MemoryLocation>,
    kinds: [Option<MemoryLocation>; MEMORY_KINDS.len()],
    current_version: MemoryVersion,
    has_wildcards: bool,
    /// Recorded from the first call of [`Self::create_checkpoint`] on.
    undo_log: Option<Vec<(MemoryLocation, ClobberVersions)>>,
}

impl Default for Places {
    fn default() -> Self {
        let children = FxHashMap::with_capacity_and_hasher(56, Default::default());
        let nodes = Vec::with_capacity(64);
        let kinds = Default::default();
        let mut locations = Places {
            nodes,
            children,
            kinds,
            current_version: MemoryVersion(0),
            has_wildcards: false,
            undo_log: None,
        };
        for _ in [ALL_MEMORY, RELEASES] {
            locations.add_node(None, false);
        }
        locations
    }
}

impl Places {
    /// Returns the location that `pointer` addresses. It accepts any pointer.
    pub fn get_location(&mut self, ir: View<'_>, pointer: Value) -> MemoryLocation {
        let pointer = strip_identity_casts(ir, pointer);
        self.get_path_location(ir, pointer, MAX_PATH_LENGTH)
            .unwrap_or_else(|| self.get_root_location(ir, pointer))
    }

    /// Returns `None` if `pointer` selects more than `max_length` nested elements.
    fn get_path_location(
        &mut self,
        ir: View<'_>,
        pointer: Value,
        max_length: usize,
    ) -> Option<MemoryLocation> {
        let pointer = strip_identity_casts(ir, pointer);
        let Some(link) = pointer.as_instr().filter(|&link| ir.is_element_deref(link)) else {
            return Some(self.get_root_location(ir, pointer));
        };
        let parent_pointer = ir.get_arg(link, 0);
        let parent = self.get_path_location(ir, parent_pointer, max_length.checked_sub(1)?)?;
        let selector = Selector::from_deref(ir, link);
        Some(match self.children.get(&(parent, selector)) {
            Some(&existing) => existing,
            None if ir.get_op(link) != Op::DerefStruct && is_binding_array(ir, parent_pointer) => {
                self.add_root(ir, pointer, (parent, selector))
            }
            None => self.get_element_location(
                ir.globals,
                parent,
                ir.get_pointee_type(parent_pointer)
                    .expect("an element deref has a typed parent"),
                selector,
            ),
        })
    }

    /// Returns the location of the element that `selector` selects in `parent`, of type `ty`.
    pub fn get_element_location(
        &mut self,
        globals: &Globals,
        parent: MemoryLocation,
        ty: Type,
        selector: Selector,
    ) -> MemoryLocation {
        let (location, is_new) =
            self.get_or_add_child(parent, selector, !matches!(selector, Selector::Constant(_)));
        if is_new {
            let Node {
                shape, is_stable, ..
            } = *self.get_node(parent);
            let shape = shape.map(|shape| match (globals.get_op(ty), selector) {
                (Op::TypeStruct | Op::TypeVector, Selector::Constant(_)) => {
                    self.get_or_add_child(shape, selector, false).0
                }
                (Op::TypeVector, _) => shape,
                _ => self.get_or_add_child(shape, Selector::Wildcard, false).0,
            });
            let node = &mut self.nodes[location.index()];
            node.selector = Some(selector);
            node.shape = shape;
            node.is_stable = is_stable;
            self.has_wildcards |= selector == Selector::Wildcard;
        }
        location
    }

    fn get_root_location(&mut self, ir: View<'_>, pointer: Value) -> MemoryLocation {
        let key = (ALL_MEMORY, Selector::Dynamic(pointer));
        self.children
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.add_root(ir, pointer, key))
    }

    /// Each element of an array of descriptors is a root, since two of them may overlap at any offset.
    fn add_root(
        &mut self,
        ir: View<'_>,
        pointer: Value,
        key: (MemoryLocation, Selector),
    ) -> MemoryLocation {
        let modes = get_effective_modes(ir, pointer);
        let kind = MEMORY_KINDS.iter().position(|kind| kind.contains(modes));
        let mut parent = kind.map_or(ALL_MEMORY, |kind| self.get_kind_location(kind));
        let mut may_alias_siblings = true;
        let is_path_too_long = key.0 == ALL_MEMORY
            && pointer
                .as_instr()
                .is_some_and(|link| ir.is_element_deref(link));
        match Overlap::from_variable(ir.globals, ir.get_root_variable(pointer)) {
            _ if kind.is_none() || is_path_too_long => {}
            Overlap::None if key.0 == ALL_MEMORY => may_alias_siblings = false,
            Overlap::None => {
                (parent, may_alias_siblings) = (key.0, !matches!(key.1, Selector::Constant(_)))
            }
            Overlap::SameStorageClass => {
                parent = self
                    .get_or_add_child(parent, Selector::Constant(0), false)
                    .0
            }
            Overlap::Any => {}
        }
        let is_stable = kind.is_some()
            && !is_path_too_long
            && key.1 != Selector::Wildcard
            && ir.get_pointee_type(pointer).is_some()
            && !is_binding_array(ir, pointer)
            && !ir.is_coherent_memory(pointer)
            && (!modes.contains(Modes::SYSTEM_VALUE) || ir.is_constant_memory(pointer));
        let location = self.add_node(Some(parent), may_alias_siblings);
        let shape = self.add_node(None, false);
        let node = &mut self.nodes[location.index()];
        node.shape = Some(shape);
        node.is_stable = is_stable;
        self.children.insert(key, location);
        location
    }

    fn get_kind_location(&mut self, kind: usize) -> MemoryLocation {
        let location = self.kinds[kind].unwrap_or_else(|| self.add_node(Some(ALL_MEMORY), false));
        *self.kinds[kind].insert(location)
    }

    #[inline]
    fn get_or_add_child(
        &mut self,
        parent: MemoryLocation,
        selector: Selector,
        may_alias_siblings: bool,
    ) -> (MemoryLocation, bool) {
        let next = MemoryLocation::from_index(self.nodes.len());
        let location = *self.children.entry((parent, selector)).or_insert(next);
        if location == next {
            self.add_node(Some(parent), may_alias_siblings);
            self.nodes[parent.index()].has_children = true;
        }
        (location, location == next)
    }

    #[inline]
    fn add_node(
        &mut self,
        parent: Option<MemoryLocation>,
        may_alias_siblings: bool,
    ) -> MemoryLocation {
        let versions = ClobberVersions::default();
        self.nodes.push(Node {
            parent,
            selector: None,
            shape: None,
            may_alias_siblings,
            is_stable: false,
            has_children: false,
            versions,
        });
        MemoryLocation::from_index(self.nodes.len() - 1)
    }

    #[inline]
    fn get_node(&self, location: MemoryLocation) -> &Node {
        &self.nodes[location.index()]
    }

    /// Whether `location` changes only through clobbers and can be distinguished from other
    /// locations. It is false for coherent or untyped memory, a non-constant built-in and an array
    /// of descriptors.
    #[inline]
    pub fn is_stable(&self, location: MemoryLocation) -> bool {
        self.get_node(location).is_stable
    }

    /// Whether the location of any element of `location` has been requested.
    #[inline]
    pub fn has_children(&self, location: MemoryLocation) -> bool {
        self.get_node(location).has_children
    }

    /// Returns the parent of `location` and the selector within it, or `None` for a root.
    #[inline]
    pub fn get_parent(&self, location: MemoryLocation) -> Option<(MemoryLocation, Selector)> {
        self.get_node(location)
            .parent
            .zip(self.get_node(location).selector)
    }

    /// Returns the locations that must contain `location`, itself first, each with the number of
    /// links by which its deref chain is shorter.
    pub fn get_containing_locations(
        &self,
        location: MemoryLocation,
    ) -> impl Iterator<Item = (MemoryLocation, usize)> + use<> {
        let mut containers: SmallVec<(MemoryLocation, usize), 8> = SmallVec::from([(location, 0)]);
        while let Some(&(last, distance)) = containers.last()
            && let Some((parent, _)) = self.get_parent(last)
        {
            containers.push((parent, distance + 1));
        }
        if self.has_wildcards {
            let chain = containers.clone();
            for &(exact, distance) in chain.iter().rev().skip(1) {
                let selector = self.get_node(exact).selector.unwrap_or(Selector::Wildcard);
                for (parent, _) in containers
                    .clone()
                    .into_iter()
                    .filter(|container| container.1 == distance + 1)
                {
                    for selector in [selector, Selector::Wildcard] {
                        let child = self
                            .children
                            .get(&(parent, selector))
                            .map(|&child| (child, distance));
                        containers.extend(child.filter(|child| !containers.contains(child)));
                    }
                }
            }
        }
        containers.into_iter()
    }

    /// Returns the version of the most recent clobber.
    #[inline]
    pub fn get_current_version(&self) -> MemoryVersion {
        self.current_version
    }

    /// Records a clobber of the pointer and of all memory in the modes of `effect`.
    pub fn record_effect(&mut self, ir: View<'_>, effect: Touch) {
        if let Some(pointer) = effect.pointer {
            let location = self.get_location(ir, pointer);
            self.record_clobber(location);
        }
        if effect.releases {
            self.record_clobber(RELEASES);
        }
        let modes = get_aliasing_modes(effect.modes) - Modes::READ_ONLY;
        if modes.is_empty() {
            return;
        }
        for (kind, location) in MEMORY_KINDS.iter().zip(self.kinds) {
            if let Some(location) = location
                && kind.intersects(modes)
            {
                self.record_clobber(location);
            }
        }
    }

    /// Records a clobber of `location`.
    pub fn record_clobber(&mut self, location: MemoryLocation) {
        self.current_version = self.current_version.next();
        let version = self.current_version;
        for mut current in [Some(location), self.get_node(location).shape]
            .into_iter()
            .flatten()
        {
            self.get_versions_mut(current).direct = version;
            while let Node {
                parent: Some(parent),
                may_alias_siblings,
                ..
            } = *self.get_node(current)
            {
                let versions = self.get_versions_mut(parent);
                if versions.last_child.replace(current) != Some(current) {
                    versions.through_other_child = versions.through_child;
                }
                versions.through_child = version;
                if may_alias_siblings {
                    versions.through_aliasing_child = version;
                }
                current = parent;
            }
        }
    }

    #[inline]
    fn get_versions_mut(&mut self, location: MemoryLocation) -> &mut ClobberVersions {
        let versions = &mut self.nodes[location.index()].versions;
        if let Some(undo_log) = &mut self.undo_log {
            undo_log.push((location, *versions));
        }
        versions
    }

    /// Returns the version of the last clobber that may alias `location`.
    pub fn get_last_clobber(&self, location: MemoryLocation) -> MemoryVersion {
        let get_subtree_version = |location| {
            self.get_node(location)
                .versions
                .direct
                .max(self.get_node(location).versions.through_child)
        };
        let (root, mut version) =
            self.walk_ancestors(location, get_subtree_version(location), |node| {
                node.selector.is_some()
            });
        if let Some(shape) = self.get_node(location).shape
            && version != MemoryVersion(0)
        {
            version = version.min(
                self.walk_ancestors(shape, get_subtree_version(shape), |_| true)
                    .1,
            );
        }
        self.walk_ancestors(root, version, |_| true).1
    }

    /// Whether memory in `modes` may have been released to other invocations after `version`.
    /// Values read earlier stay valid, but a read must not move past the release, where it would
    /// race with their writes.
    #[inline]
    pub fn is_released_since(&self, modes: Modes, version: MemoryVersion) -> bool {
        modes.intersects(EXTERNALLY_WRITABLE_MODES)
            && self.get_node(RELEASES).versions.direct > version
    }

    /// Visits the ancestors of `current` while `should_continue` accepts the node, and raises
    /// `version` to the version of each clobber that was not recorded through the previously
    /// visited child.
    #[inline]
    fn walk_ancestors(
        &self,
        mut current: MemoryLocation,
        mut version: MemoryVersion,
        should_continue: impl Fn(&Node) -> bool,
    ) -> (MemoryLocation, MemoryVersion) {
        while let Some(parent) = self.get_node(current).parent
            && should_continue(self.get_node(current))
        {
            let versions = &self.get_node(parent).versions;
            let sibling = match self.get_node(current).may_alias_siblings {
                false => versions.through_aliasing_child,
                true if versions.last_child == Some(current) => versions.through_other_child,
                true => versions.through_child,
            };
            current = parent;
            version = version.max(versions.direct).max(sibling);
        }
        (current, version)
    }

    /// Returns a checkpoint of the recorded clobbers.
    pub fn create_checkpoint(&mut self) -> LocationCheckpoint {
        LocationCheckpoint(
            self.undo_log
                .get_or_insert_with(|| Vec::with_capacity(128))
                .len(),
        )
    }

    /// Discards the clobbers recorded since `checkpoint`, as between the two arms of a branch.
    pub fn restore_checkpoint(&mut self, checkpoint: LocationCheckpoint) {
        for (location, versions) in self
            .undo_log
            .iter_mut()
            .flat_map(|undo_log| undo_log.drain(checkpoint.0..).rev())
        {
            self.nodes[location.index()].versions = versions;
        }
    }
}
