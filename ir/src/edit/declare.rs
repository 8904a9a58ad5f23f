//! Declaring types and constants. While they are unreferenced, they do not count as a change and
//! are not written.

use super::Editor;
use super::misuse::OrReject;
use crate::effects::Contract;
use crate::ir::{Annotation, AnnotationList, Const, Operand, Text, Type};
use shadewright_macros::edits;
use shadewright_ops::{Encoding, Op, StorageClass};

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// The constant with `bits`, truncated to the type's width, in every component.
    #[effects(declare)]
    #[inline]
    pub fn intern_splat(&mut self, ty: Type, bits: u64) -> Const {
        self.state.get_globals_mut().intern_splat(ty, bits)
    }

    /// The scalar, vector or matrix constant with these `components`, in column-major order.
    #[effects(declare)]
    #[inline]
    pub fn intern_constant(&mut self, ty: Type, components: &[u64]) -> Const {
        self.state.get_globals_mut().intern_constant(ty, components)
    }

    /// A 32-bit unsigned constant.
    #[effects(declare)]
    #[inline]
    pub fn intern_uint(&mut self, value: u32) -> Const {
        self.state.get_globals_mut().intern_uint(value)
    }

    /// A boolean constant.
    #[effects(declare)]
    #[inline]
    pub fn intern_bool(&mut self, value: bool) -> Const {
        self.state.get_globals_mut().intern_bool(value)
    }

    /// The float constant nearest to `value`, in every component.
    #[effects(declare)]
    #[inline]
    pub fn intern_float(&mut self, ty: Type, value: f64) -> Const {
        self.state.get_globals_mut().intern_float(ty, value)
    }

    /// A composite of other constants.
    #[effects(declare)]
    #[inline]
    pub fn intern_composite(&mut self, ty: Type, constituents: &[Const]) -> Const {
        self.state
            .get_globals_mut()
            .intern_composite(ty, constituents)
    }

    /// The specialization constant that the core opcode `op` computes from `args`.
    #[effects(declare)]
    pub fn intern_spec_operation(&mut self, op: Op, ty: Type, args: &[Const]) -> Const {
        let opcode = match op.get_encoding() {
            Encoding::Core(opcode) => Some(opcode),
            _ => None,
        };
        let opcode = opcode.or_reject("`op` must be a core opcode");
        let globals = self.state.get_globals_mut();
        let mut operands = vec![globals.encode_literal(opcode.into())];
        operands.extend(args.iter().map(|&arg| Operand::from(arg)));
        Const(globals.intern_decl(Op::SpecConstantOp, ty, &operands, 0).0)
    }

    /// The constant that is all zeros.
    #[effects(declare)]
    #[inline]
    pub fn intern_null(&mut self, ty: Type) -> Const {
        self.state.get_globals_mut().intern_null(ty)
    }

    /// An unspecified value.
    #[effects(declare)]
    #[inline]
    pub fn intern_undef(&mut self, ty: Type) -> Const {
        self.state.get_globals_mut().intern_undef(ty)
    }

    /// The `index`th constituent of a composite constant, if it is known.
    #[effects(declare)]
    #[inline]
    pub fn get_constituent(&mut self, constant: Const, index: u32) -> Option<Const> {
        self.state
            .get_globals_mut()
            .get_constituent(constant, index)
    }

    /// An integer type.
    #[effects(declare)]
    #[inline]
    pub fn intern_int_type(&mut self, bits: u8, signed: bool) -> Type {
        self.state.get_globals_mut().intern_int_type(bits, signed)
    }

    /// A float type.
    #[effects(declare)]
    #[inline]
    pub fn intern_float_type(&mut self, bits: u8) -> Type {
        self.state.get_globals_mut().intern_float_type(bits)
    }

    /// A vector type, or `element` itself for a count of one.
    #[effects(declare)]
    #[inline]
    pub fn intern_vector_type(&mut self, element: Type, count: u32) -> Type {
        self.state
            .get_globals_mut()
            .intern_vector_type(element, count)
    }

    /// An array type without a stride.
    #[effects(declare)]
    #[inline]
    pub fn intern_array_type(&mut self, element: Type, length: u32) -> Type {
        self.state
            .get_globals_mut()
            .intern_array_type(element, length)
    }

    /// A pointer type.
    #[effects(declare)]
    #[inline]
    pub fn intern_pointer_type(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.state
            .get_globals_mut()
            .intern_pointer_type(class, pointee)
    }

    /// The interned type with this opcode and these operands.
    #[effects(declare)]
    #[inline]
    pub fn intern_type(&mut self, op: Op, operands: &[Operand]) -> Type {
        self.state.get_globals_mut().intern_type(op, operands)
    }

    /// A new type that is distinct from every other, as a type that will be decorated must be.
    #[effects(declare)]
    #[inline]
    pub fn add_distinct_type(&mut self, op: Op, operands: &[Operand]) -> Type {
        self.state.get_globals_mut().add_distinct_type(op, operands)
    }

    /// A literal string.
    #[effects(declare)]
    #[inline]
    pub fn add_text(&mut self, bytes: &[u8]) -> Text {
        self.state.get_globals_mut().add_text(bytes)
    }

    /// The list `tail` with `annotation` prepended.
    #[effects(declare)]
    #[inline]
    pub fn add_annotation(
        &mut self,
        tail: AnnotationList,
        annotation: Annotation<'_>,
    ) -> AnnotationList {
        self.state
            .get_globals_mut()
            .add_annotation(tail, annotation)
    }

    /// The list `annotations` with only the entries that `keep` accepts.
    #[effects(declare)]
    #[inline]
    pub fn filter_annotations(
        &mut self,
        annotations: AnnotationList,
        keep: impl FnMut(Annotation<'_>) -> bool,
    ) -> AnnotationList {
        self.state
            .get_globals_mut()
            .filter_annotations(annotations, keep)
    }

    /// A literal operand for any word.
    #[effects(declare)]
    #[inline]
    pub fn encode_literal(&mut self, word: u32) -> Operand {
        self.state.get_globals_mut().encode_literal(word)
    }
}
