//! Types. They are SPIR-V's, so that writing them back is lossless.

use super::{Const, Globals, Operand, Type};
use shadewright_ops::{Op, Scalar, Shape, StorageClass};
use std::num::NonZeroU32;

impl Type {
    /// The type of an instruction without a result.
    pub const VOID: Self = Self(NonZeroU32::MIN);
    /// The scalar boolean.
    pub const BOOL: Self = Self(NonZeroU32::MIN.saturating_add(1));
}

/// A type, decoded for matching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are named as in SPIR-V")]
pub enum TypeKind {
    /// No value.
    Void,
    /// True or false.
    Bool,
    /// An integer. Opcodes, not `signed`, decide how its bits are read.
    Int { bits: u8, signed: bool },
    /// An IEEE 754 number.
    Float { bits: u8 },
    /// A vector of scalars.
    Vector { element: Type, count: u32 },
    /// A matrix of column vectors.
    Matrix { column: Type, count: u32 },
    /// An array whose length may be a specialization constant.
    Array { element: Type, length: Const },
    /// An array whose length is known only at run time.
    RuntimeArray { element: Type },
    /// A structure; [`Globals::get_element_type`] returns the types of its members.
    Struct { members: u32 },
    /// A pointer, without a pointee if it is untyped.
    Pointer {
        class: StorageClass,
        pointee: Option<Type>,
    },
    /// Any other type (image, sampler, function, cooperative matrix...), described by its operands.
    Opaque(Op),
}

impl Globals {
    /// Decodes a type.
    #[inline]
    pub fn get_type_kind(&self, ty: Type) -> TypeKind {
        let op = self.get_op(ty);
        let operands = self.get_operands(ty);
        decode_type(op, operands).unwrap_or(TypeKind::Opaque(op))
    }

    /// The scalar type and dimensions of a scalar, or of a vector or matrix of up to four by four:
    /// the types for which arithmetic is modelled.
    #[inline]
    pub fn get_shape(&self, ty: Type) -> Option<Shape> {
        self.get_data(ty).shape
    }

    /// The type that a typed pointer points to.
    #[inline]
    pub fn get_pointee_type(&self, ty: Type) -> Option<Type> {
        if self.get_op(ty) == Op::TypePointer {
            self.get_operands(ty).get(1)?.as_type()
        } else {
            None
        }
    }

    /// A pointer type's storage class.
    #[inline]
    pub fn get_storage_class(&self, ty: Type) -> Option<StorageClass> {
        let is_pointer = matches!(self.get_op(ty), Op::TypePointer | Op::TypeUntypedPointerKHR);
        if is_pointer {
            self.get_operands(ty)
                .first()?
                .as_literal()
                .map(StorageClass)
        } else {
            None
        }
    }

    /// The type of a struct's `index`th member, or of the elements of any other composite.
    #[inline]
    pub fn get_element_type(&self, ty: Type, index: u32) -> Option<Type> {
        let position = match self.get_op(ty) {
            Op::TypeStruct => index as usize,
            Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypeCooperativeMatrixKHR
            | Op::TypeCooperativeMatrixNV
            | Op::TypeVectorIdEXT
            | Op::TypeNodePayloadArrayAMDX
            | Op::TypeTensorARM => 0,
            _ => return None,
        };
        self.get_operands(ty).get(position)?.as_type()
    }

    /// The number of members, elements, columns or components of a composite, if it is known before
    /// specialization.
    #[inline]
    pub fn get_element_count(&self, ty: Type) -> Option<u32> {
        match self.get_type_kind(ty) {
            TypeKind::Vector { count, .. } | TypeKind::Matrix { count, .. } => Some(count),
            TypeKind::Struct { members } => Some(members),
            TypeKind::Array { length, .. } => self.get_bits(length)?.try_into().ok(),
            _ => None,
        }
    }

    /// The scalar type inside a vector or matrix; any other type is returned as it is.
    pub fn get_scalar_type(&self, mut ty: Type) -> Type {
        while let TypeKind::Vector { element, .. }
        | TypeKind::Matrix {
            column: element, ..
        } = self.get_type_kind(ty)
        {
            ty = element;
        }
        ty
    }

    /// Whether the type is a struct or an array.
    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(
            self.get_op(ty),
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray
        )
    }

    /// Whether every module may merge values of this type in a phi: numbers and their composites, physical
    /// pointers and cooperative matrices, but no logical pointers, images or other handles.
    pub fn is_non_opaque_type(&self, ty: Type) -> bool {
        self.get_data(ty).payload == NON_OPAQUE_PAYLOAD
    }

    /// Whether two types differ at most in their decorations. Each pair of nested types is compared
    /// once.
    pub fn is_logical_match(&self, left: Type, right: Type) -> bool {
        let mut pending = vec![(left, right)];
        let mut visited = rustc_hash::FxHashSet::default();
        while let Some((left, right)) = pending.pop() {
            if left == right || !visited.insert((left, right)) {
                continue;
            }
            let left_operands = self.get_operands(left);
            let right_operands = self.get_operands(right);
            let is_same_structure = self.is_aggregate(left)
                && self.get_op(left) == self.get_op(right)
                && left_operands.len() == right_operands.len();
            if !is_same_structure || self.get_element_count(left) != self.get_element_count(right) {
                return false;
            }
            pending.extend(left_operands.iter().zip(right_operands).filter_map(
                |(left_operand, right_operand)| left_operand.as_type().zip(right_operand.as_type()),
            ));
        }
        true
    }

    /// The interned type with this opcode and these operands.
    pub fn intern_type(&mut self, op: Op, operands: &[Operand]) -> Type {
        let payload = self.compute_type_payload(op, operands);
        Type(self.intern_decl(op, Type::VOID, operands, payload).0)
    }

    /// A new type that is distinct from every other, as a type that will be decorated must be.
    ///
    /// SPIR-V allows only one of each scalar, vector and matrix type, so those are still interned.
    pub fn add_distinct_type(&mut self, op: Op, operands: &[Operand]) -> Type {
        if matches!(
            op,
            Op::TypeVoid
                | Op::TypeBool
                | Op::TypeInt
                | Op::TypeFloat
                | Op::TypeVector
                | Op::TypeMatrix
        ) {
            return self.intern_type(op, operands);
        }
        let payload = self.compute_type_payload(op, operands);
        Type(self.push_decl(op, Type::VOID, operands, payload).0)
    }

    /// An integer type.
    pub fn intern_int_type(&mut self, bits: u8, signed: bool) -> Type {
        self.intern_type(
            Op::TypeInt,
            &[
                Operand::from_small_literal(bits.into()),
                Operand::from_small_literal(signed.into()),
            ],
        )
    }

    /// An integer type, if the module has it.
    pub(crate) fn find_int_type(&self, bits: u8, signed: bool) -> Option<Type> {
        let operands = [
            Operand::from_small_literal(bits.into()),
            Operand::from_small_literal(signed.into()),
        ];
        self.find_interned(Op::TypeInt, Type::VOID, &operands, NON_OPAQUE_PAYLOAD)
            .map(|decl| Type(decl.0))
    }

    /// An IEEE 754 type.
    pub fn intern_float_type(&mut self, bits: u8) -> Type {
        self.intern_type(Op::TypeFloat, &[Operand::from_small_literal(bits.into())])
    }

    /// A vector type, or `element` itself for a count of one.
    pub fn intern_vector_type(&mut self, element: Type, count: u32) -> Type {
        if count == 1 {
            element
        } else {
            self.intern_type(
                Op::TypeVector,
                &[element.into(), Operand::from_small_literal(count)],
            )
        }
    }

    /// The type with this shape, whose integers are `signed` or not.
    pub(crate) fn intern_shape_type(&mut self, shape: Shape, signed: bool) -> Type {
        let scalar = match shape.scalar {
            Scalar::Bool => Type::BOOL,
            Scalar::Int(bits) => self.intern_int_type(bits, signed),
            Scalar::Float(bits) => self.intern_float_type(bits),
        };
        let column = self.intern_vector_type(scalar, shape.rows.into());
        match shape.columns {
            1 => column,
            columns => self.intern_type(
                Op::TypeMatrix,
                &[column.into(), Operand::from_small_literal(columns.into())],
            ),
        }
    }

    /// An array type without a stride.
    pub fn intern_array_type(&mut self, element: Type, length: u32) -> Type {
        let length = self.intern_uint(length);
        self.intern_type(Op::TypeArray, &[element.into(), length.into()])
    }

    /// A pointer type.
    #[inline]
    pub fn intern_pointer_type(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.intern_type(
            Op::TypePointer,
            &[Operand::from_small_literal(class.0), pointee.into()],
        )
    }

    fn compute_type_payload(&self, op: Op, operands: &[Operand]) -> u64 {
        let is_non_opaque = match op {
            Op::TypeBool
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeVectorIdEXT => true,
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => true,
            Op::TypeTensorLayoutNV | Op::TypeTensorViewNV => true,
            Op::TypePointer => {
                operands.first()
                    == Some(&Operand::from_small_literal(
                        StorageClass::PhysicalStorageBuffer.0,
                    ))
            }
            Op::TypeArray | Op::TypeStruct => operands
                .iter()
                .filter_map(|operand| operand.as_type())
                .all(|ty| self.is_non_opaque_type(ty)),
            _ => false,
        };
        if is_non_opaque { NON_OPAQUE_PAYLOAD } else { 0 }
    }

    pub(super) fn compute_shape(&self, op: Op, operands: &[Operand]) -> Option<Shape> {
        let make_scalar_shape = |scalar| {
            Some(Shape {
                scalar,
                rows: 1,
                columns: 1,
            })
        };
        match decode_type(op, operands)? {
            TypeKind::Bool => make_scalar_shape(Scalar::Bool),
            TypeKind::Int {
                bits: bits @ (8 | 16 | 32 | 64),
                ..
            } => make_scalar_shape(Scalar::Int(bits)),
            TypeKind::Float {
                bits: bits @ (16 | 32 | 64),
            } => make_scalar_shape(Scalar::Float(bits)),
            TypeKind::Vector {
                element,
                count: count @ 2..=4,
            } => self
                .get_shape(element)
                .filter(|shape| shape.rows == 1)
                .map(|shape| Shape {
                    rows: count as u8,
                    ..shape
                }),
            TypeKind::Matrix {
                column,
                count: count @ 2..=4,
            } => {
                let column = self
                    .get_shape(column)
                    .filter(|shape| shape.rows > 1 && shape.columns == 1)?;
                Some(Shape {
                    columns: count as u8,
                    ..column
                })
            }
            _ => None,
        }
    }
}

const NON_OPAQUE_PAYLOAD: u64 = 1;

#[inline]
fn decode_type(op: Op, operands: &[Operand]) -> Option<TypeKind> {
    let decode_width = |bits: &Operand| u8::try_from(bits.as_literal()?).ok();
    Some(match (op, operands) {
        (Op::TypeVoid, _) => TypeKind::Void,
        (Op::TypeBool, _) => TypeKind::Bool,
        (Op::TypeInt, [bits, signed]) => TypeKind::Int {
            bits: decode_width(bits)?,
            signed: signed.as_literal()? != 0,
        },
        (Op::TypeFloat, [bits]) => TypeKind::Float {
            bits: decode_width(bits)?,
        },
        (Op::TypeVector, [element, count]) => TypeKind::Vector {
            element: element.as_type()?,
            count: count.as_literal()?,
        },
        (Op::TypeMatrix, [column, count]) => TypeKind::Matrix {
            column: column.as_type()?,
            count: count.as_literal()?,
        },
        (Op::TypeArray, [element, length]) => TypeKind::Array {
            element: element.as_type()?,
            length: length.as_constant()?,
        },
        (Op::TypeRuntimeArray, [element]) => TypeKind::RuntimeArray {
            element: element.as_type()?,
        },
        (Op::TypeStruct, members) => TypeKind::Struct {
            members: members.len() as u32,
        },
        (Op::TypePointer | Op::TypeUntypedPointerKHR, [class, pointee @ ..]) => TypeKind::Pointer {
            class: StorageClass(class.as_literal()?),
            pointee: pointee.first().and_then(|operand| operand.as_type()),
        },
        _ => return None,
    })
}
