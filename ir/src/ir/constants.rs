//! Constants and undefs, interned so that equal handles are equal values.

use super::{Const, Globals, Operand, Type};
use shadewright_ops::{ConstantValue, Op, ScalarValue};
use smallvec::SmallVec;

impl Globals {
    /// The bits of a scalar constant, zero-extended. A specialization constant has none yet.
    #[inline]
    pub fn get_bits(&self, constant: Const) -> Option<u64> {
        let data = self.get_data(constant);
        (data.op == Op::Constant).then_some(data.payload)
    }

    /// The default bits of a scalar specialization constant, zero-extended.
    pub fn get_default_bits(&self, constant: Const) -> Option<u64> {
        let data = self.get_data(constant);
        (data.op == Op::SpecConstant).then_some(data.payload)
    }

    /// The bits of a scalar constant, or of a vector constant whose components are all equal.
    #[inline]
    pub fn get_splat_bits(&self, constant: Const) -> Option<u64> {
        if self.get_op(constant) != Op::ConstantComposite {
            return self.get_bits(constant);
        }
        let (first, rest) = self.get_operands(constant).split_first()?;
        let is_splat = self.get_op(self.get_type(constant)) == Op::TypeVector
            && rest.iter().all(|component| component == first);
        if is_splat {
            self.get_bits(first.as_constant()?)
        } else {
            None
        }
    }

    /// The width of a scalar type's constants, also for floats that are not IEEE 754.
    pub fn get_scalar_width(&self, ty: Type) -> Option<u32> {
        match self.get_op(ty) {
            Op::TypeBool => Some(1),
            Op::TypeInt | Op::TypeFloat => self
                .get_operands(ty)
                .first()?
                .as_literal()
                .filter(|bits| (1..=64).contains(bits)),
            _ => None,
        }
    }

    /// The constant with `bits`, truncated to the type's width, in every component of a scalar,
    /// vector or matrix type.
    pub fn intern_splat(&mut self, ty: Type, bits: u64) -> Const {
        if let Some(width) = self.get_scalar_width(ty) {
            return Const(
                self.intern_decl(Op::Constant, ty, &[], bits & (u64::MAX >> (64 - width)))
                    .0,
            );
        }
        let (element, count) = self
            .get_element_type(ty, 0)
            .zip(self.get_element_count(ty))
            .expect("a splat needs a numeric type");
        let components: SmallVec<Const, 4> =
            std::iter::repeat_n(self.intern_splat(element, bits), count as usize).collect();
        self.intern_composite(ty, &components)
    }

    /// The components of a scalar, vector or matrix constant, if all of them are known.
    pub fn get_constant_value(&self, constant: Const) -> Option<ConstantValue> {
        let shape = self.get_shape(self.get_type(constant))?;
        let mut components = ConstantValue::new_zero(shape)?;
        let get_constituent = |composite: Const, count: u8, index: u8| match self.get_op(composite)
        {
            _ if count == 1 => Some(composite),
            Op::ConstantComposite => self
                .get_operands(composite)
                .get(usize::from(index))?
                .as_constant(),
            Op::ConstantCompositeReplicateEXT => {
                self.get_operands(composite).first()?.as_constant()
            }
            _ => None,
        };
        for column in 0..shape.columns {
            let vector = get_constituent(constant, shape.columns, column)?;
            for row in 0..shape.rows {
                components.set_component(
                    usize::from(column * shape.rows + row),
                    self.get_bits(get_constituent(vector, shape.rows, row)?)?,
                );
            }
        }
        Some(components)
    }

    /// The scalar, vector or matrix constant with these `components`, in column-major order.
    pub fn intern_constant(&mut self, ty: Type, components: &[u64]) -> Const {
        let Some((element, count)) = self.get_element_type(ty, 0).zip(self.get_element_count(ty))
        else {
            return self.intern_splat(ty, components[0]);
        };
        let constituents: SmallVec<Const, 4> = components
            .chunks(components.len() / count as usize)
            .map(|chunk| self.intern_constant(element, chunk))
            .collect();
        self.intern_composite(ty, &constituents)
    }

    /// A 32-bit unsigned constant.
    pub fn intern_uint(&mut self, value: u32) -> Const {
        let ty = self.intern_int_type(32, false);
        self.intern_splat(ty, value.into())
    }

    /// A boolean constant.
    pub fn intern_bool(&mut self, value: bool) -> Const {
        self.intern_splat(Type::BOOL, value.into())
    }

    /// The float constant nearest to `value`, in every component of `ty`.
    pub fn intern_float(&mut self, ty: Type, value: f64) -> Const {
        let width = self
            .get_scalar_width(self.get_scalar_type(ty))
            .expect("a float needs a float type");
        self.intern_splat(ty, ScalarValue::from_float(width as u8, value).bits)
    }

    /// A composite of other constants; a specialization constant if any constituent is one.
    pub fn intern_composite(&mut self, ty: Type, constituents: &[Const]) -> Const {
        let op = if constituents
            .iter()
            .any(|&constituent| self.is_specializable(constituent))
        {
            Op::SpecConstantComposite
        } else {
            Op::ConstantComposite
        };
        let operands: SmallVec<Operand, 4> = constituents
            .iter()
            .map(|&constituent| constituent.into())
            .collect();
        Const(self.intern_decl(op, ty, &operands, 0).0)
    }

    /// The zero of `ty`. Scalars, vectors and matrices are expanded into components, so that zero
    /// has one canonical representation.
    pub fn intern_null(&mut self, ty: Type) -> Const {
        if self.get_shape(ty).is_some() {
            self.intern_splat(ty, 0)
        } else {
            Const(self.intern_decl(Op::ConstantNull, ty, &[], 0).0)
        }
    }

    /// An unspecified value.
    pub fn intern_undef(&mut self, ty: Type) -> Const {
        Const(self.intern_decl(Op::Undef, ty, &[], 0).0)
    }

    /// Whether the value can change when the module is specialized.
    #[inline]
    pub fn is_specializable(&self, constant: Const) -> bool {
        !matches!(
            self.get_op(constant),
            Op::Constant
                | Op::ConstantComposite
                | Op::ConstantCompositeReplicateEXT
                | Op::ConstantNull
                | Op::Undef
        )
    }

    /// The `index`th constituent of a composite constant, if it is known.
    pub fn get_constituent(&mut self, constant: Const, index: u32) -> Option<Const> {
        let ty = self.get_type(constant);
        if index >= self.get_element_count(ty)? {
            return None;
        }
        match self.get_op(constant) {
            Op::ConstantComposite | Op::SpecConstantComposite => self
                .get_operands(constant)
                .get(index as usize)?
                .as_constant(),
            Op::ConstantCompositeReplicateEXT => self.get_operands(constant).first()?.as_constant(),
            Op::ConstantNull => self
                .get_element_type(ty, index)
                .map(|element_type| self.intern_null(element_type)),
            Op::Undef => self
                .get_element_type(ty, index)
                .map(|element_type| self.intern_undef(element_type)),
            _ => None,
        }
    }
}
