//! The addresses of a shader's inputs and results, which no rewrite of its code changes.

use shadewright_ops::BuiltIn;
use std::fmt;
use std::str::FromStr;

/// One component of an input or a result, written as `location0[2]`, `Position[0]` or `buffer0.1[16]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IoAddress {
    /// The variable or buffer that contains it.
    pub storage: StorageLocation,
    /// The offset in bytes within memory, and otherwise the number of the component.
    pub index: u32,
}

/// A variable, buffer or parameter that stores inputs or results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the fields are named after their decorations")]
pub enum StorageLocation {
    /// A stage input or output: `location3`, or `location3.2` from component 2. Blend index 1 adds 4 to the component.
    Location { location: u32, component: u32 },
    /// A built-in, by its name.
    BuiltIn(BuiltIn),
    /// The memory of a descriptor: `buffer0.1`, or `buffer0.1.5` in an array of them.
    Buffer {
        set: u32,
        binding: u32,
        element: u32,
    },
    /// The push constants: `push`.
    PushConstants,
    /// Memory whose address has these high 32 bits: `memory7`.
    Memory(u32),
    /// A specialization constant: `spec4`.
    Spec(u32),
    /// A function's parameter, or its pointee: `arg0`.
    Argument(u32),
    /// A function's return value: `result`.
    Result,
    /// The operands of a side effect: `operands`.
    Operands,
    /// A variable without any of these decorations, by the number of its declaration: `variable12`.
    Variable(u32),
}

const DESCRIPTOR_FLAG: u32 = 1 << 31;
const PUSH_SET: u32 = 61;
/// The descriptor set of variables without a binding. Their binding is the index of their
/// declaration.
pub(crate) const UNBOUND_SET: u32 = 62;
/// As `UNBOUND_SET`, for memory that is not observable outside the shader.
pub(crate) const SCRATCH_SET: u32 = 63;
/// The maximum length of a descriptor array.
pub(crate) const MAX_DESCRIPTOR_COUNT: u64 = 1 << 10;

impl IoAddress {
    /// The first component or byte of `storage`.
    pub const fn start_of(storage: StorageLocation) -> IoAddress {
        IoAddress { storage, index: 0 }
    }

    /// Whether it counts bytes of memory, and not components.
    pub fn is_in_memory(self) -> bool {
        self.to_byte_address().is_some()
    }

    /// The byte address, if the storage is in memory.
    pub(crate) fn to_byte_address(self) -> Option<u64> {
        let region = match self.storage {
            StorageLocation::Buffer {
                set,
                binding,
                element,
            } => DESCRIPTOR_FLAG | (set & 63) << 25 | (binding & 0x7fff) << 10 | element & 0x3ff,
            StorageLocation::PushConstants => DESCRIPTOR_FLAG | PUSH_SET << 25,
            StorageLocation::Memory(region) => region,
            _ => return None,
        };
        Some(u64::from(region) << 32 | u64::from(self.index))
    }

    pub(crate) fn from_address(address: u64) -> IoAddress {
        let region = (address >> 32) as u32;
        let storage = match region >> 25 & 63 {
            _ if region & DESCRIPTOR_FLAG == 0 => StorageLocation::Memory(region),
            PUSH_SET => StorageLocation::PushConstants,
            set => StorageLocation::Buffer {
                set,
                binding: region >> 10 & 0x7fff,
                element: region & 0x3ff,
            },
        };
        IoAddress {
            storage,
            index: address as u32,
        }
    }

    pub(crate) fn is_scratch(self) -> bool {
        matches!(
            self.storage,
            StorageLocation::Buffer {
                set: SCRATCH_SET,
                ..
            }
        )
    }
}

impl fmt::Display for StorageLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            StorageLocation::Location {
                location,
                component: 0,
            } => write!(f, "location{location}"),
            StorageLocation::Location {
                location,
                component,
            } => write!(f, "location{location}.{component}"),
            StorageLocation::BuiltIn(built_in) => write!(f, "{built_in}"),
            StorageLocation::Buffer {
                set,
                binding,
                element: 0,
            } => write!(f, "buffer{set}.{binding}"),
            StorageLocation::Buffer {
                set,
                binding,
                element,
            } => write!(f, "buffer{set}.{binding}.{element}"),
            StorageLocation::PushConstants => f.write_str("push"),
            StorageLocation::Memory(region) => write!(f, "memory{region}"),
            StorageLocation::Spec(id) => write!(f, "spec{id}"),
            StorageLocation::Argument(position) => write!(f, "arg{position}"),
            StorageLocation::Result => f.write_str("result"),
            StorageLocation::Operands => f.write_str("operands"),
            StorageLocation::Variable(number) => write!(f, "variable{number}"),
        }
    }
}

impl fmt::Display for IoAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.storage, self.index)
    }
}

/// Text that names no input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` names no input; try `location0`, `FragCoord[1]`, `buffer0.1[16]`, `push`, `spec3` or `arg0`"
)]
pub struct IoAddressError(String);

impl FromStr for IoAddress {
    type Err = IoAddressError;

    fn from_str(text: &str) -> Result<IoAddress, IoAddressError> {
        parse_io_address(text.trim()).ok_or_else(|| IoAddressError(text.escape_debug().to_string()))
    }
}

fn parse_io_address(text: &str) -> Option<IoAddress> {
    let (name, index) = match text.split_once('[') {
        Some((name, index)) => (name.trim(), index.strip_suffix(']')?.trim().parse().ok()?),
        None => (text, 0),
    };
    if let Some(built_in) = BuiltIn::KIND.find_enumerant_by_name(name) {
        return Some(IoAddress {
            storage: StorageLocation::BuiltIn(BuiltIn(built_in.value)),
            index,
        });
    }
    let (word, numbers) = name.split_at(
        name.find(|character: char| character.is_ascii_digit())
            .unwrap_or(name.len()),
    );
    let numbers: Vec<u32> = numbers
        .split_terminator('.')
        .map(|number| number.parse().ok())
        .collect::<Option<_>>()?;
    let storage = match (word.trim(), &numbers[..]) {
        ("location", &[location]) => StorageLocation::Location {
            location,
            component: 0,
        },
        ("location", &[location, component]) => StorageLocation::Location {
            location,
            component,
        },
        ("buffer", &[set, binding]) => StorageLocation::Buffer {
            set,
            binding,
            element: 0,
        },
        ("buffer", &[set, binding, element]) => StorageLocation::Buffer {
            set,
            binding,
            element,
        },
        ("push", []) => StorageLocation::PushConstants,
        ("memory", &[region]) => StorageLocation::Memory(region),
        ("spec", &[id]) => StorageLocation::Spec(id),
        ("arg", &[position]) => StorageLocation::Argument(position),
        ("variable", &[number]) => StorageLocation::Variable(number),
        _ => return None,
    };
    Some(IoAddress { storage, index })
}
