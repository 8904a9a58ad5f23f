//! Scalar, vector and matrix types, reduced to the properties that arithmetic depends on.

use std::fmt;

/// The type of one component, with its width in bits. Integers are signless: the operation
/// determines their signedness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// A boolean.
    Bool,
    /// An integer.
    Int(u8),
    /// An IEEE 754 binary float.
    Float(u8),
}

impl Scalar {
    /// The width in bits; 1 for a boolean.
    #[inline]
    pub const fn get_bit_width(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::Int(bits) | Scalar::Float(bits) => bits as u32,
        }
    }

    /// A mask with one low bit set for each bit of the scalar's width.
    #[inline]
    pub const fn get_mask(self) -> u64 {
        !u64::MAX.unbounded_shl(self.get_bit_width())
    }
}

/// A scalar (one row, one column), a vector (one column) or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type of each component.
    pub scalar: Scalar,
    /// The length of the vector, or of each column.
    pub rows: u8,
    /// The number of columns.
    pub columns: u8,
}

impl Shape {
    /// A scalar shape: one row and one column.
    #[inline]
    pub const fn from_scalar(scalar: Scalar) -> Shape {
        Shape::new_vector(scalar, 1)
    }

    /// A vector, or a scalar if `rows` is 1.
    #[inline]
    pub const fn new_vector(scalar: Scalar, rows: u8) -> Shape {
        Shape {
            scalar,
            rows,
            columns: 1,
        }
    }

    /// The same rows and columns of another scalar.
    #[inline]
    pub const fn with_scalar(self, scalar: Scalar) -> Shape {
        Shape { scalar, ..self }
    }

    /// The number of components.
    #[inline]
    pub const fn get_component_count(self) -> usize {
        self.rows as usize * self.columns as usize
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = fmt::from_fn(|f| match self.scalar {
            Scalar::Bool => f.write_str("bool"),
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Float(bits) => write!(f, "f{bits}"),
        });
        match (self.columns, self.rows) {
            (1, 1) => write!(f, "{scalar}"),
            (1, rows) => write!(f, "vec{rows}<{scalar}>"),
            (columns, rows) => write!(f, "mat{columns}x{rows}<{scalar}>"),
        }
    }
}
