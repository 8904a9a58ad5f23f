//! Scalar, vector and matrix constants.

use super::Real;
use crate::{Scalar, Shape};

/// One scalar value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScalarValue {
    /// Its type.
    pub scalar: Scalar,
    /// Its bits, extended with zeros.
    pub bits: u64,
}

impl ScalarValue {
    /// The value of type `scalar` with the low bits of `bits`.
    #[inline]
    pub const fn new(scalar: Scalar, bits: u64) -> ScalarValue {
        ScalarValue {
            scalar,
            bits: bits & scalar.get_mask(),
        }
    }

    /// The float of `bits` bits (16, 32 or 64) nearest to `value`, ties to even.
    pub fn from_float(bits: u8, value: f64) -> ScalarValue {
        ScalarValue::new(Scalar::Float(bits), Real::new(bits, value).to_bits())
    }

    /// The bits as a signed integer.
    #[inline]
    pub const fn to_signed(self) -> i64 {
        let unused_bit_count = 64 - self.scalar.get_bit_width();
        (self.bits << unused_bit_count) as i64 >> unused_bit_count
    }

    /// The bits as a float of the scalar's width.
    pub fn to_float(self) -> f64 {
        self.to_real().get()
    }

    /// Whether the bits are those of a float that is neither zero, subnormal, infinite nor a NaN.
    pub fn is_normal(self) -> bool {
        let exponent =
            ScalarValue::from_float(self.scalar.get_bit_width() as u8, f64::INFINITY).bits;
        ![0, exponent].contains(&(self.bits & exponent))
    }

    pub(crate) fn to_real(self) -> Real {
        Real::from_bits(self.scalar.get_bit_width() as u8, self.bits)
    }
}

/// A scalar, vector or matrix value. A matrix is stored column after column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstantValue {
    shape: Shape,
    bits: [u64; ConstantValue::MAX_COMPONENT_COUNT],
}

impl ConstantValue {
    /// The maximum number of components.
    pub const MAX_COMPONENT_COUNT: usize = 16;

    /// The zero value, or `None` if `shape` has too many components or an unsupported bit width.
    #[inline]
    pub const fn new_zero(shape: Shape) -> Option<ConstantValue> {
        let is_supported = matches!(
            shape.scalar,
            Scalar::Bool | Scalar::Int(8 | 16 | 32 | 64) | Scalar::Float(16 | 32 | 64)
        );
        if is_supported
            && matches!(
                shape.get_component_count(),
                1..=ConstantValue::MAX_COMPONENT_COUNT
            )
        {
            Some(ConstantValue {
                shape,
                bits: [0; ConstantValue::MAX_COMPONENT_COUNT],
            })
        } else {
            None
        }
    }

    /// The value whose components are `bits`, or `None` if [`ConstantValue::new_zero`] rejects `shape` or
    /// the length of `bits` is not its component count.
    pub fn new(shape: Shape, bits: &[u64]) -> Option<ConstantValue> {
        if bits.len() != shape.get_component_count() {
            return None;
        }
        let mut value = ConstantValue::new_zero(shape)?;
        for (index, &component_bits) in bits.iter().enumerate() {
            value.set_component(index, component_bits);
        }
        Some(value)
    }

    /// The type.
    #[inline]
    pub const fn get_shape(&self) -> Shape {
        self.shape
    }

    /// The bits of every component, extended with zeros.
    #[inline]
    pub fn get_bits(&self) -> &[u64] {
        &self.bits[..self.shape.get_component_count()]
    }

    /// One component. A scalar has the same value at every index.
    #[inline]
    pub fn get_component(&self, index: usize) -> ScalarValue {
        ScalarValue {
            scalar: self.shape.scalar,
            bits: self.bits[if self.shape.get_component_count() == 1 {
                0
            } else {
                index
            }],
        }
    }

    /// Sets one component to the low bits of `bits`.
    #[inline]
    pub fn set_component(&mut self, index: usize, bits: u64) {
        self.bits[..self.shape.get_component_count()][index] = bits & self.shape.scalar.get_mask();
    }

    pub(crate) fn get_real(&self, index: usize) -> Real {
        self.get_component(index).to_real()
    }

    /// The element of a matrix.
    pub(crate) fn get_matrix_element(&self, column: usize, row: usize) -> Real {
        self.get_real(column * self.shape.rows as usize + row)
    }
}
