//! The properties of a varying that do not depend on a module.

use crate::prelude::*;
use std::fmt;

/// A location has four 32-bit components.
pub const COMPONENTS_PER_LOCATION: u32 = 4;

/// Selects the inputs or the outputs of a stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// The inputs of the stage.
    #[default]
    Input,
    /// The outputs of the stage.
    Output,
}

/// The address of one scalar in an interface. A built-in has only component 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentSlot {
    /// The location or the built-in.
    pub slot: Slot,
    /// The first 32-bit component of the scalar.
    pub component: u32,
}

impl ComponentSlot {
    /// The location number, unless this is a built-in.
    pub fn get_location(self) -> Option<u32> {
        match self.slot {
            Slot::Location(location) | Slot::Patch(location) => Some(location),
            _ => None,
        }
    }

    /// Whether the location is per patch.
    pub fn is_patch(self) -> bool {
        matches!(self.slot, Slot::Patch(_))
    }

    /// The address that is `component_count` 32-bit components after this one.
    pub(super) fn add_components(self, component_count: u32) -> ComponentSlot {
        let component = self.component + component_count;
        let location_count = component / COMPONENTS_PER_LOCATION;
        let slot = match self.slot {
            Slot::Location(location) => Slot::Location(location.saturating_add(location_count)),
            Slot::Patch(location) => Slot::Patch(location.saturating_add(location_count)),
            other => other,
        };
        ComponentSlot {
            slot,
            component: component % COMPONENTS_PER_LOCATION,
        }
    }
}

/// How the bits of a scalar are interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NumericKind {
    /// An IEEE 754 number.
    Float,
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// Any other type, such as a pointer or a float with another encoding.
    Other,
}

/// A scalar type that can be compared between modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScalarType {
    /// The interpretation of its bits.
    pub kind: NumericKind,
    /// The width in bits; 0 for [`NumericKind::Other`].
    pub bit_width: u8,
}

impl ScalarType {
    /// The type of the components of the scalar or vector type `ty`.
    pub fn from_type(globals: &Globals, ty: Type) -> ScalarType {
        let (kind, bit_width) = match globals.get_type_kind(globals.get_scalar_type(ty)) {
            TypeKind::Float { bits } => (NumericKind::Float, bits),
            TypeKind::Int { bits, signed: true } => (NumericKind::Signed, bits),
            TypeKind::Int { bits, .. } => (NumericKind::Unsigned, bits),
            _ => (NumericKind::Other, 0),
        };
        ScalarType { kind, bit_width }
    }

    /// The number of 32-bit components that one scalar occupies.
    pub fn get_component_width(self) -> u32 {
        u32::from(self.bit_width).div_ceil(32).max(1)
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            NumericKind::Float => write!(f, "f{}", self.bit_width),
            NumericKind::Signed => write!(f, "i{}", self.bit_width),
            NumericKind::Unsigned => write!(f, "u{}", self.bit_width),
            NumericKind::Other => f.write_str("opaque"),
        }
    }
}

bitflags::bitflags! {
    /// The decorations that a varying keeps when it moves to another variable.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Qualifiers: u8 {
        /// Decorated `Flat`.
        const FLAT = 1;
        /// Decorated `NoPerspective`.
        const NO_PERSPECTIVE = 1 << 1;
        /// Decorated `Centroid`.
        const CENTROID = 1 << 2;
        /// Decorated `Sample`.
        const SAMPLE = 1 << 3;
        /// Decorated `PerPrimitiveEXT`.
        const PER_PRIMITIVE = 1 << 4;
        /// Decorated `PerVertexKHR`.
        const PER_VERTEX = 1 << 5;
        /// Decorated `RelaxedPrecision`.
        const RELAXED = 1 << 6;
    }
}

impl Qualifiers {
    /// Each qualifier with its decoration.
    pub const DECORATIONS: [(Self, Decoration); 7] = [
        (Self::FLAT, Decoration::Flat),
        (Self::NO_PERSPECTIVE, Decoration::NoPerspective),
        (Self::CENTROID, Decoration::Centroid),
        (Self::SAMPLE, Decoration::Sample),
        (Self::PER_PRIMITIVE, Decoration::PerPrimitiveEXT),
        (Self::PER_VERTEX, Decoration::PerVertexKHR),
        (Self::RELAXED, Decoration::RelaxedPrecision),
    ];
}
