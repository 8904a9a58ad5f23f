//! The capabilities, extensions and versions that opcodes and enumerants require.

use crate::generated::requirements::{BY_ENUMERANT, BY_OP};
use crate::{Capability, Op, OperandKind};
use std::collections::BTreeSet;

/// The capabilities, extensions and version that enable a feature.
#[derive(Clone, Copy, Debug)]
pub struct Requirement {
    /// One of these is required. For a capability, these are the ones that it implies.
    pub capabilities: &'static [Capability],
    /// One of these enables the feature before `core_minor_version`.
    pub extensions: &'static [&'static str],
    /// The first minor version of SPIR-V that includes the feature, if any does.
    pub core_minor_version: Option<u8>,
}

pub(crate) const fn make_requirement(
    capabilities: &'static [Capability],
    extensions: &'static [&'static str],
    core_minor_version: Option<u8>,
) -> Requirement {
    Requirement {
        capabilities,
        extensions,
        core_minor_version,
    }
}

fn find_row<K: Ord + Copy>(
    table: &'static [(K, Requirement)],
    key: K,
) -> Option<&'static Requirement> {
    let index = table
        .binary_search_by_key(&key, |&(row_key, _)| row_key)
        .ok()?;
    let (_, requirement) = &table[index];
    Some(requirement)
}

impl Op {
    /// The opcode's requirement beyond SPIR-V 1.0.
    pub fn get_requirement(self) -> Option<&'static Requirement> {
        find_row(BY_OP, self)
    }
}

impl OperandKind {
    /// The requirement of the enumerant `value`, or of one bit of a mask, beyond SPIR-V 1.0.
    pub fn get_requirement(self, value: u32) -> Option<&'static Requirement> {
        find_row(BY_ENUMERANT, (self, value))
    }
}

impl Capability {
    /// Each of these allows the declaration of a 16-bit type.
    pub const STORAGE_16_BIT: &[Capability] = &[
        Capability::StorageBuffer16BitAccess,
        Capability::UniformAndStorageBuffer16BitAccess,
        Capability::StoragePushConstant16,
        Capability::StorageInputOutput16,
    ];

    /// The capabilities `declared`, and all that they imply.
    pub fn collect_enabled(declared: impl IntoIterator<Item = Capability>) -> BTreeSet<Capability> {
        let mut pending: Vec<Capability> = declared.into_iter().collect();
        let mut enabled = BTreeSet::new();
        while let Some(capability) = pending.pop() {
            if enabled.insert(capability)
                && let Some(implied) = OperandKind::Capability.get_requirement(capability.0)
            {
                pending.extend(implied.capabilities);
            }
        }
        enabled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_are_sorted_for_binary_search() {
        assert!(BY_OP.is_sorted_by_key(|&(op, _)| op));
        assert!(BY_ENUMERANT.is_sorted_by_key(|&(key, _)| key));
    }
}
