//! The inputs of a run: values derived from a seed, overridden by explicit ones.

use crate::slot::{ScalarKind, mix_hash, to_unit_interval};
use crate::{IoAddress, StorageLocation};
use rustc_hash::{FxBuildHasher, FxHashMap};
use shadewright_ops::{Scalar, ScalarValue};
use std::hash::BuildHasher;
use std::sync::Arc;

/// A value for an input of any type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer or a Boolean. A float component converts it, but memory, which has no type, does not.
    Int(i64),
    /// A float, which has 32 bits in memory. An integer component drops the fraction.
    Float(f64),
}

impl Number {
    fn to_bits(self, scalar: Scalar) -> u64 {
        match (self, scalar) {
            (Number::Int(value), Scalar::Float(width)) => {
                ScalarValue::from_float(width, value as f64).bits
            }
            (Number::Float(value), Scalar::Float(width)) => {
                ScalarValue::from_float(width, value).bits
            }
            (Number::Int(value), Scalar::Bool) => (value != 0).into(),
            (Number::Int(value), _) => value as u64 & scalar.get_mask(),
            (Number::Float(value), _) => Number::Int(value as i64).to_bits(scalar),
        }
    }
}

/// Everything that a run depends on.
///
/// `seed % 4` selects the value class: small and positive; floats of both signs; few distinct values, so that comparisons find equal operands; or extreme, with infinities and NaNs. Every eighth seed, from 5, has small integers of both signs.
/// Those seeds form pairs with opposite signs, such as 5 and 13, so that each input is negative in
/// one of them.
#[derive(Clone, Debug)]
pub struct Inputs {
    seed: u64,
    /// Whether all storage buffers without `Restrict` are the one at `buffer0.0`.
    pub buffers_alias: bool,
    /// Whether specialization constants that are not set are seeded rather than left at their defaults.
    pub specializes: bool,
    /// The maximum number of a workgroup's invocations that run.
    pub invocations: u32,
    /// The number of invocations in a subgroup of a compute shader, clamped to 1..=64.
    pub subgroup_size: u32,
    /// The number of executed instructions after which the run is aborted.
    pub step_limit: u64,
    explicit: Arc<ExplicitValues>,
}

#[derive(Clone, Debug, Default)]
struct ExplicitValues {
    components: FxHashMap<IoAddress, Number>,
    /// By the high half of the address; a byte without an explicit value is `None`.
    regions: FxHashMap<u32, Vec<Option<u8>>>,
}

impl Inputs {
    /// The maximum byte offset in a buffer at which a value can be set.
    pub const MAX_OFFSET: u32 = 1 << 28;

    /// The inputs of one seed. Every fourth seed, from 2, aliases buffers; every fourth, from 1, specializes.
    /// Subgroups have 32 invocations for an even seed, and 4 for an odd one.
    pub fn from_seed(seed: u64) -> Inputs {
        let buffers_alias = seed % 4 == 2;
        let specializes = seed % 4 == 1;
        Inputs {
            seed,
            buffers_alias,
            specializes,
            invocations: u32::MAX,
            subgroup_size: if seed.is_multiple_of(2) { 32 } else { 4 },
            step_limit: 20_000_000,
            explicit: Arc::default(),
        }
    }

    /// The seed.
    pub fn get_seed(&self) -> u64 {
        self.seed
    }

    /// The value class of the seed, from 0 to 5.
    pub(crate) fn get_value_class(&self) -> u64 {
        if self.seed % 8 == 5 {
            4 + u64::from(self.is_negated())
        } else {
            self.seed % 4
        }
    }

    fn is_negated(&self) -> bool {
        self.seed % 16 == 13
    }

    /// Sets the components from `io_address` on, or in memory the 32-bit words.
    pub fn set(&mut self, io_address: IoAddress, numbers: &[Number]) {
        if io_address.to_byte_address().is_some() {
            let to_word_bytes = |number: &Number| match number {
                Number::Int(_) => (number.to_bits(Scalar::Int(32)) as u32).to_le_bytes(),
                Number::Float(_) => (number.to_bits(Scalar::Float(32)) as u32).to_le_bytes(),
            };
            return self.set_bytes(
                io_address,
                &numbers.iter().flat_map(to_word_bytes).collect::<Vec<_>>(),
            );
        }
        let io_addresses = (io_address.index..=u32::MAX).map(|index| IoAddress {
            index,
            ..io_address
        });
        Arc::make_mut(&mut self.explicit)
            .components
            .extend(io_addresses.zip(numbers.iter().copied()));
    }

    /// Sets the bytes from `io_address` on. The last byte that is set ends the buffer's runtime array.
    ///
    /// # Panics
    /// If the address is not in memory, or is past [`MAX_OFFSET`](Self::MAX_OFFSET).
    pub fn set_bytes(&mut self, io_address: IoAddress, bytes: &[u8]) {
        let address = io_address.to_byte_address().expect("only memory has bytes");
        assert!(
            io_address.index <= Self::MAX_OFFSET,
            "{io_address} is too far into its buffer"
        );
        let region = Arc::make_mut(&mut self.explicit)
            .regions
            .entry((address >> 32) as u32)
            .or_default();
        let start = io_address.index as usize;
        region.resize(region.len().max(start + bytes.len()), None);
        region[start..]
            .iter_mut()
            .zip(bytes)
            .for_each(|(slot, &byte)| *slot = Some(byte));
    }

    pub(crate) fn get_explicit_value(&self, io_address: IoAddress, scalar: Scalar) -> Option<u64> {
        self.explicit
            .components
            .get(&io_address)
            .map(|number| number.to_bits(scalar))
    }

    /// The number of explicit bytes from `address` on, if its buffer has any.
    pub(crate) fn get_explicit_length(&self, address: u64) -> Option<u64> {
        let region = self.explicit.regions.get(&((address >> 32) as u32))?;
        Some((region.len() as u64).saturating_sub(address & 0xffff_ffff))
    }

    pub(crate) fn get_component(
        &self,
        io_address: IoAddress,
        invocation: u32,
        scalar_kind: ScalarKind,
    ) -> u64 {
        let storage = match io_address.storage {
            StorageLocation::Location {
                location,
                component,
            } => u64::from(location) << 8 | u64::from(component),
            StorageLocation::BuiltIn(built_in) => 1 << 40 | u64::from(built_in.0),
            StorageLocation::Spec(number) => 2 << 40 | u64::from(number),
            StorageLocation::Argument(number) => 3 << 40 | u64::from(number),
            other => FxBuildHasher.hash_one(other),
        };
        let key = mix_hash(
            storage,
            u64::from(invocation) << 32 | u64::from(io_address.index),
        );
        self.get_explicit_value(io_address, scalar_kind.to_scalar())
            .unwrap_or_else(|| self.generate_value(key, scalar_kind))
    }

    /// The initial contents of memory at `address`. The seeded value depends on the type that is read.
    #[inline]
    pub(crate) fn read_memory(&self, address: u64, scalar_kind: ScalarKind) -> u64 {
        let mut bits = self.generate_value(address, scalar_kind);
        if let Some(region) = self.explicit.regions.get(&((address >> 32) as u32)) {
            let explicit = region
                .iter()
                .skip(address as u32 as usize)
                .take(scalar_kind.get_byte_size() as usize);
            for (shift, byte) in explicit
                .enumerate()
                .filter_map(|(index, byte)| Some((index * 8, (*byte)?)))
            {
                bits = bits & !(0xff << shift) | u64::from(byte) << shift;
            }
        }
        bits & scalar_kind.to_scalar().get_mask()
    }

    pub(crate) fn generate_value(&self, key: u64, scalar_kind: ScalarKind) -> u64 {
        let seed = if self.is_negated() {
            self.seed - 8
        } else {
            self.seed
        };
        let inversion_mask = if self.is_negated() { !0 } else { 0 };
        let sign = if self.is_negated() { -1.0 } else { 1.0 };
        let hash = mix_hash(seed, key);
        match scalar_kind {
            ScalarKind::Pointer => (hash >> 44 | 1 << 20) << 32,
            ScalarKind::Handle => hash >> 32,
            ScalarKind::Number(Scalar::Bool) => (hash ^ inversion_mask) & 1,
            ScalarKind::Number(scalar @ Scalar::Int(_)) => {
                (self.generate_integer(hash, scalar) ^ inversion_mask) & scalar.get_mask()
            }
            ScalarKind::Number(Scalar::Float(width)) => {
                ScalarValue::from_float(width, sign * self.generate_float(hash)).bits
            }
        }
    }

    fn generate_integer(&self, hash: u64, scalar: Scalar) -> u64 {
        let random_bits = hash >> 8;
        let max_signed = scalar.get_mask() >> 1;
        match self.get_value_class() {
            0 => 1 + random_bits % 3,
            4 | 5 => (random_bits % 16).wrapping_sub(8),
            1 => random_bits % 8,
            2 => random_bits % 4,
            _ => match hash % 4 {
                0 => [0, 1, u64::MAX, max_signed, max_signed + 1, 31, 32, 255]
                    [random_bits as usize % 8],
                1 => mix_hash(hash, 0),
                _ => (random_bits % 32).wrapping_sub(8),
            },
        }
    }

    fn generate_float(&self, hash: u64) -> f64 {
        const EXTREMES: [f64; 8] = [
            0.0,
            -0.0,
            1.0,
            -1.0,
            f64::INFINITY,
            f64::NEG_INFINITY,
            f64::NAN,
            16777216.0,
        ];
        match self.seed % 4 {
            0 => 0.05 + 0.9 * to_unit_interval(hash),
            1 => 4.0 * to_unit_interval(hash) - 1.5,
            2 => (hash % 10) as f64 / 2.0 - 1.0,
            _ if hash.is_multiple_of(8) => EXTREMES[(hash >> 8) as usize % 8],
            _ => 200.0 * to_unit_interval(hash) - 100.0,
        }
    }
}
