//! The scalar slot that values consist of, and the hash function that generates seeded inputs.

use shadewright_ops::Scalar;

/// One component, pointer or handle. A composite is a contiguous sequence of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    /// An undefined slot has bits too, so that a run can continue.
    pub bits: u64,
    pub is_defined: bool,
    /// This field and the following ones apply only to pointers; `is_volatile` also to image handles.
    pub space: Space,
    pub is_volatile: bool,
    pub matrix: MatrixLayout,
}

/// The address space of a pointer, which determines the unit of its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// Bytes of the one address space that contains all buffers and descriptors.
    Buffer,
    /// Slots of the current invocation.
    Invocation,
    /// Slots of the workgroup.
    Workgroup,
    /// No memory: an index was out of bounds.
    OutOfBounds,
}

/// The layout of the matrices in a struct member. `stride` is zero if there is no explicit layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MatrixLayout {
    pub stride: u16,
    pub is_row_major: bool,
}

impl Slot {
    pub const UNDEFINED: Slot = Slot::new(0, false);

    #[inline]
    pub const fn new(bits: u64, is_defined: bool) -> Slot {
        let matrix = MatrixLayout {
            stride: 0,
            is_row_major: false,
        };
        Slot {
            bits,
            is_defined,
            space: Space::Buffer,
            is_volatile: false,
            matrix,
        }
    }

    #[inline]
    pub const fn from_bits(bits: u64) -> Slot {
        Slot::new(bits, true)
    }

    pub const fn new_pointer(space: Space, bits: u64) -> Slot {
        Slot {
            space,
            ..Slot::from_bits(bits)
        }
    }

    #[inline]
    pub fn get_defined_bits(self) -> Option<u64> {
        self.is_defined.then_some(self.bits)
    }

    /// The same slot, but undefined unless `condition` is true.
    #[inline]
    pub fn mark_undefined_unless(self, condition: bool) -> Slot {
        Slot {
            is_defined: self.is_defined && condition,
            ..self
        }
    }
}

/// The type of one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ScalarKind {
    Number(Scalar),
    Pointer,
    /// An opaque handle such as an image or a sampler: 32 bits, or 64 for an image with a sampler.
    Handle,
}

impl ScalarKind {
    pub fn to_scalar(self) -> Scalar {
        if let ScalarKind::Number(scalar) = self {
            scalar
        } else {
            Scalar::Int(64)
        }
    }

    pub fn get_byte_size(self) -> u64 {
        if self == ScalarKind::Number(Scalar::Bool) {
            4
        } else {
            u64::from(self.to_scalar().get_bit_width() / 8)
        }
    }
}

/// A hash of two words in which every bit depends on every bit of `first` and `second`.
#[inline]
pub(crate) fn mix_hash(first: u64, second: u64) -> u64 {
    let multiply_and_fold = |value: u64, multiplier: u64| {
        let product = u128::from(value) * u128::from(multiplier);
        product as u64 ^ (product >> 64) as u64
    };
    multiply_and_fold(
        multiply_and_fold(first ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15) ^ second,
        0xd6e8_feb8_6659_fd93,
    )
}

/// Maps the high bits of `hash` to the interval [0, 1).
pub(crate) fn to_unit_interval(hash: u64) -> f64 {
    (hash >> 11) as f64 / (1u64 << 53) as f64
}
