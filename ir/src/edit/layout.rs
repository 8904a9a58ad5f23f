//! Builds explicitly laid out copies of types, leaving the originals to their other uses.

use super::misuse::{OrReject, reject_call, require};
use crate::ir::{Annotation, AnnotationList, Decl, Globals, Operand, Type, TypeKind};
use shadewright_ops::{Decoration, Op};
use smallvec::SmallVec;

/// The minimum alignment of arrays, matrices and structs.
#[derive(Clone, Copy)]
pub(super) enum LayoutRules {
    Std140 = 16,
    Std430 = 1,
}

#[derive(Clone, Copy)]
pub(super) struct LaidOutType {
    pub(super) ty: Type,
    pub(super) size: u32,
    pub(super) alignment: u32,
    /// For a matrix or an array of matrices, whose stride is a decoration of the struct member.
    matrix_stride: Option<u32>,
}

impl Globals {
    pub(super) fn prepend_decoration(
        &mut self,
        tail: AnnotationList,
        member: Option<u16>,
        decoration: Decoration,
        words: &[u32],
    ) -> AnnotationList {
        let operands: SmallVec<Operand, 4> = [decoration.0]
            .iter()
            .chain(words)
            .map(|&word| self.encode_literal(word))
            .collect();
        let op = if member.is_some() {
            Op::MemberDecorate
        } else {
            Op::Decorate
        };
        self.add_annotation(
            tail,
            Annotation {
                op,
                member,
                operands: &operands,
            },
        )
    }

    /// Decorates a declaration that nothing references yet, which invalidates no analysis.
    pub(super) fn decorate_new(
        &mut self,
        decl: impl Into<Decl>,
        member: Option<u16>,
        decoration: Decoration,
        words: &[u32],
    ) {
        let decl = decl.into();
        self.get_data_mut(decl).annotations =
            self.prepend_decoration(self.get_annotations(decl), member, decoration, words);
    }

    pub(super) fn lay_out_type(&mut self, ty: Type, rules: LayoutRules) -> LaidOutType {
        match self.get_type_kind(ty) {
            TypeKind::Int { bits, .. } | TypeKind::Float { bits } => {
                let size = u32::from(bits / 8);
                LaidOutType {
                    ty,
                    size,
                    alignment: size,
                    matrix_stride: None,
                }
            }
            TypeKind::Vector { element, count } => {
                let size = self.lay_out_type(element, rules).size;
                LaidOutType {
                    ty,
                    size: size * count,
                    alignment: size * count.next_power_of_two(),
                    matrix_stride: None,
                }
            }
            TypeKind::Matrix { column, count } => {
                let stride = self.lay_out_type(column, rules).alignment.max(rules as u32);
                LaidOutType {
                    ty,
                    size: stride * count,
                    alignment: stride,
                    matrix_stride: Some(stride),
                }
            }
            TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element } => {
                self.lay_out_array(ty, element, rules)
            }
            TypeKind::Struct { .. } => {
                let members: Vec<Type> = self
                    .get_operands(ty)
                    .iter()
                    .filter_map(|member| member.as_type())
                    .collect();
                self.lay_out_struct(&members, rules)
            }
            _ => reject_call(format_args!(
                "a {} cannot be stored in a buffer",
                self.get_op(ty)
            )),
        }
    }

    fn lay_out_array(&mut self, ty: Type, element: Type, rules: LayoutRules) -> LaidOutType {
        let element = self.lay_out_type(element, rules);
        require!(
            element.size > 0,
            "the elements of an array must have a fixed size"
        );
        let alignment = element.alignment.max(rules as u32);
        let stride = element.size.next_multiple_of(alignment);
        let length = match self.get_op(ty) {
            Op::TypeRuntimeArray => 0,
            _ => self
                .get_element_count(ty)
                .or_reject("the length of an array in a buffer must be a constant"),
        };
        let mut operands: SmallVec<Operand, 2> = self.get_operands(ty).into();
        operands[0] = element.ty.into();
        let array = self.add_distinct_type(self.get_op(ty), &operands);
        self.decorate_new(array, None, Decoration::ArrayStride, &[stride]);
        let size = stride
            .checked_mul(length)
            .or_reject("the array exceeds 4 GiB");
        LaidOutType {
            ty: array,
            size,
            alignment,
            ..element
        }
    }

    pub(super) fn lay_out_struct(&mut self, members: &[Type], rules: LayoutRules) -> LaidOutType {
        let members: Vec<_> = members
            .iter()
            .map(|&member| self.lay_out_type(member, rules))
            .collect();
        require!(
            members
                .split_last()
                .is_some_and(|(_, others)| others.iter().all(|member| member.size > 0)),
            "a block needs a member, and only its last one can be a runtime array"
        );
        let operands: Vec<Operand> = members.iter().map(|member| member.ty.into()).collect();
        let ty = self.add_distinct_type(Op::TypeStruct, &operands);
        let mut size = 0u32;
        let mut alignment = rules as u32;
        for (index, member) in (0..).zip(members) {
            let offset = size.next_multiple_of(member.alignment);
            self.decorate_member_layout(ty, index, member, offset);
            size = offset + member.size;
            alignment = alignment.max(member.alignment);
        }
        LaidOutType {
            ty,
            size: size.next_multiple_of(alignment),
            alignment,
            matrix_stride: None,
        }
    }

    pub(super) fn decorate_member_layout(
        &mut self,
        block: Type,
        index: u16,
        member: LaidOutType,
        offset: u32,
    ) {
        self.decorate_new(block, Some(index), Decoration::Offset, &[offset]);
        if let Some(stride) = member.matrix_stride {
            self.decorate_new(block, Some(index), Decoration::ColMajor, &[]);
            self.decorate_new(block, Some(index), Decoration::MatrixStride, &[stride]);
        }
    }

    /// The offset after the last byte of the struct `block`, according to its decorations.
    pub(super) fn compute_block_end(&self, block: Type) -> Option<u32> {
        (0..self.get_element_count(block)?).try_fold(0, |end: u32, member| {
            let get_word = |decoration| self.get_decoration_word(block, Some(member), decoration);
            let ty = self.get_element_type(block, member)?;
            let size = match self.get_type_kind(ty) {
                TypeKind::Struct { .. } => self.compute_block_end(ty)?,
                TypeKind::Array { .. } => self
                    .get_decoration_word(ty, None, Decoration::ArrayStride)?
                    .checked_mul(self.get_element_count(ty)?)?,
                TypeKind::Matrix { column, count } => {
                    let is_row_major = self
                        .get_decoration_operands(block, Some(member), Decoration::RowMajor)
                        .is_some();
                    get_word(Decoration::MatrixStride)?
                        * if is_row_major {
                            self.get_element_count(column)?
                        } else {
                            count
                        }
                }
                TypeKind::Pointer { .. } => u64::BITS / 8,
                _ => self
                    .get_shape(ty)
                    .map(|shape| u32::from(shape.rows) * shape.scalar.get_bit_width() / 8)?,
            };
            Some(end.max(get_word(Decoration::Offset)?.checked_add(size)?))
        })
    }
}
