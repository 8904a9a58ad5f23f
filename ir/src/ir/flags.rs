//! The decorations and guarantees that instructions store as bits.

use shadewright_ops::Decoration;

bitflags::bitflags! {
    /// The guarantees and requirements of an instruction, beyond its opcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// Excluded from inexact float rewrites. Derived from decorations and modes, never written
        /// to SPIR-V.
        const EXACT = 1;
        /// Decorated `NoContraction`.
        const NO_CONTRACTION = 1 << 1;
        /// Decorated `RelaxedPrecision`.
        const RELAXED = 1 << 2;
        /// Decorated `NonUniform`.
        const NON_UNIFORM = 1 << 3;
        /// Decorated `NoSignedWrap`.
        const NO_SIGNED_WRAP = 1 << 4;
        /// Decorated `NoUnsignedWrap`.
        const NO_UNSIGNED_WRAP = 1 << 5;
        /// A deref that is within the bounds of its parent.
        const IN_BOUNDS = 1 << 6;
    }
}

impl Flags {
    /// The decorations that instructions store as flags rather than as annotations.
    pub const DECORATIONS: [(Self, Decoration); 5] = [
        (Self::RELAXED, Decoration::RelaxedPrecision),
        (Self::NON_UNIFORM, Decoration::NonUniform),
        (Self::NO_CONTRACTION, Decoration::NoContraction),
        (Self::NO_SIGNED_WRAP, Decoration::NoSignedWrap),
        (Self::NO_UNSIGNED_WRAP, Decoration::NoUnsignedWrap),
    ];

    const REQUIREMENTS: Self = Self::EXACT
        .union(Self::NO_CONTRACTION)
        .union(Self::NON_UNIFORM);

    /// The flags of one instruction that replaces two: the union of their requirements and the
    /// intersection of their other flags.
    pub fn merge_strictest(self, other: Self) -> Self {
        (self | other) & Self::REQUIREMENTS | self & other
    }
}

bitflags::bitflags! {
    /// A set of decorations that few modules use, and that are costly to search for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Annotated: u8 {
        const VOLATILE = 1;
        const COHERENT = 1 << 1;
        const ALIASED = 1 << 2;
        const INVARIANT = 1 << 3;
        const FAST_MATH_MODE = 1 << 4;
    }
}

impl Annotated {
    #[inline]
    pub(crate) fn from_decoration(decoration: Decoration) -> Self {
        match decoration {
            Decoration::Volatile => Self::VOLATILE,
            Decoration::Coherent => Self::COHERENT,
            Decoration::Aliased => Self::ALIASED,
            Decoration::Invariant => Self::INVARIANT,
            Decoration::FPFastMathMode => Self::FAST_MATH_MODE,
            // See `Annotation::may_imply`.
            _ if !decoration.is_known() => Self::VOLATILE,
            _ => Self::empty(),
        }
    }
}
