//! Read-only access to a function together with the declarations that it references.

use super::{Block, Body, Globals, Instr, Modes, Operand, Type, Value, Var};
use shadewright_ops::{ImageOperands, Kind, MemoryAccess, Op, OperandKind, Shape};
use std::ops::Deref;

/// A read-only view of one function. It has every method of [`Body`] and of [`Inspect`].
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The module's declarations.
    pub globals: &'a Globals,
    /// The function's code.
    pub body: &'a Body,
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn new(globals: &'a Globals, body: &'a Body) -> Self {
        Self { globals, body }
    }
}

impl Body {
    /// The derefs from `pointer` up to, but without, its origin: a `DerefVar` or a pointer that is
    /// no deref. Casts and pointer offsets are included.
    #[inline]
    pub fn iter_deref_chain(&self, pointer: Value) -> impl Iterator<Item = Instr> + '_ {
        let as_link = |value: Value| {
            value.as_instr().filter(|&def| {
                self.get_op(def).get_kind() == Kind::Deref && self.get_op(def) != Op::DerefVar
            })
        };
        std::iter::successors(as_link(pointer), move |&deref| {
            as_link(self.get_arg(deref, 0))
        })
    }

    /// The member, element and wildcard derefs from `pointer` up to the first other pointer.
    #[inline]
    pub fn iter_element_derefs(&self, pointer: Value) -> impl Iterator<Item = Instr> + '_ {
        self.iter_deref_chain(pointer)
            .take_while(|&deref| self.is_element_deref(deref))
    }

    /// Whether `instr` selects a member, an element or every element of the pointer that it uses.
    #[inline]
    pub fn is_element_deref(&self, instr: Instr) -> bool {
        matches!(
            self.get_op(instr),
            Op::DerefStruct | Op::DerefArray | Op::DerefWildcard
        )
    }
}

impl Deref for View<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.body
    }
}

impl Inspect for View<'_> {
    #[inline]
    fn as_view(&self) -> View<'_> {
        *self
    }
}

/// Queries about values, available on a [`View`] and on an editor.
pub trait Inspect {
    /// A read-only view of the current function.
    fn as_view(&self) -> View<'_>;

    /// The module's declarations.
    #[inline]
    fn get_globals(&self) -> &Globals {
        self.as_view().globals
    }

    /// The type of a value.
    #[inline]
    fn get_type(&self, value: impl Into<Value>) -> Type {
        let ir = self.as_view();
        let value = value.into();
        match value.as_instr() {
            Some(instr) => ir.get_result_type(instr),
            None => ir.globals.get_type(
                value
                    .as_constant()
                    .expect("a value is an instruction or a constant"),
            ),
        }
    }

    /// The scalar type and dimensions of a scalar, vector or matrix value.
    #[inline]
    fn get_shape(&self, value: impl Into<Value>) -> Option<Shape> {
        self.get_globals().get_shape(self.get_type(value))
    }

    /// The opcode of the instruction or constant that defines `value`.
    #[inline]
    fn get_def_op(&self, value: impl Into<Value>) -> Op {
        let ir = self.as_view();
        let value = value.into();
        match value.as_instr() {
            Some(instr) => ir.get_op(instr),
            None => ir.globals.get_op(
                value
                    .as_constant()
                    .expect("a value is an instruction or a constant"),
            ),
        }
    }

    /// The bits of a scalar constant, zero-extended.
    #[inline]
    fn get_bits(&self, value: Value) -> Option<u64> {
        self.get_globals().get_bits(value.as_constant()?)
    }

    /// The bits of a scalar constant, or of a vector constant whose components are all equal.
    #[inline]
    fn get_splat_bits(&self, value: Value) -> Option<u64> {
        self.get_globals().get_splat_bits(value.as_constant()?)
    }

    /// Whether the value is unspecified.
    #[inline]
    fn is_undef(&self, value: Value) -> bool {
        value
            .as_constant()
            .is_some_and(|constant| self.get_globals().get_op(constant) == Op::Undef)
    }

    /// The type that a pointer points to, unless it is untyped.
    #[inline]
    fn get_pointee_type(&self, pointer: impl Into<Value>) -> Option<Type> {
        self.get_globals().get_pointee_type(self.get_type(pointer))
    }

    /// The kinds of memory that `pointer` can address; empty if it is not a pointer.
    #[inline]
    fn get_modes(&self, pointer: impl Into<Value>) -> Modes {
        let ir = self.as_view();
        let pointer = pointer.into();
        match pointer.as_instr().map(|instr| ir.get_data(instr).modes) {
            Some(modes) if !modes.is_empty() => modes,
            _ => ir
                .globals
                .get_storage_class(ir.get_type(pointer))
                .map_or(Modes::empty(), Modes::from_storage_class),
        }
    }

    /// The root of a chain of member and element derefs: a `DerefVar`, a cast or another pointer.
    #[inline]
    fn get_deref_root(&self, pointer: impl Into<Value>) -> Value {
        let ir = self.as_view();
        let pointer = pointer.into();
        ir.iter_element_derefs(pointer)
            .last()
            .map_or(pointer, |deref| ir.get_arg(deref, 0))
    }

    /// The variable that a chain of member and element derefs starts at.
    #[inline]
    fn get_root_variable(&self, pointer: impl Into<Value>) -> Option<Var> {
        let ir = self.as_view();
        ir.get_operands(ir.get_def_with_op(ir.get_deref_root(pointer), Op::DerefVar)?)[0].as_var()
    }

    /// The target of the conditional jump of `block` when its condition or selector equals `bits`.
    fn get_jump_target(&self, block: Block, bits: u64) -> Block {
        let ir = self.as_view();
        let jump = ir.get_jump(block);
        let slot = match ir.get_op(jump) {
            Op::Switch => ir
                .iter_args(jump)
                .skip(1)
                .position(|case| ir.get_bits(case) == Some(bits))
                .map_or(0, |case| case + 1),
            _ => usize::from(bits == 0),
        };
        ir.get_successors(block)[slot]
    }

    /// The memory-operand mask of an instruction that has one; for a copy with two, both together.
    #[inline]
    fn get_memory_access(&self, instr: Instr) -> MemoryAccess {
        let ir = self.as_view();
        let read_mask = |operand: Option<&Operand>| {
            MemoryAccess(
                operand
                    .and_then(|&operand| ir.globals.get_literal_word(operand))
                    .unwrap_or(0),
            )
        };
        match ir.get_op(instr) {
            Op::Load => read_mask(ir.get_operands(instr).get(1)),
            Op::Store => read_mask(ir.get_operands(instr).get(2)),
            Op::CopyMemory => {
                let first = read_mask(ir.get_operands(instr).get(2));
                let with_parameter = MemoryAccess::Aligned
                    | MemoryAccess::MakePointerAvailable
                    | MemoryAccess::MakePointerVisible
                    | MemoryAccess::AliasScopeINTELMask
                    | MemoryAccess::NoAliasINTELMask;
                first
                    | read_mask(
                        ir.get_operands(instr)
                            .get(3 + (first.0 & with_parameter.0).count_ones() as usize),
                    )
            }
            _ => MemoryAccess(get_mask_operand(ir, instr, OperandKind::MemoryAccess)),
        }
    }

    /// The image-operand mask of a texture or image instruction; empty for any other.
    #[inline]
    fn get_image_operands(&self, instr: Instr) -> ImageOperands {
        let ir = self.as_view();
        if matches!(ir.get_op(instr), Op::Load | Op::Store) {
            return ImageOperands(0);
        }
        ImageOperands(get_mask_operand(ir, instr, OperandKind::ImageOperands))
    }
}

/// The operand that the grammar declares as a mask of this kind; zero if there is none.
fn get_mask_operand(ir: View<'_>, instr: Instr, kind: OperandKind) -> u32 {
    let mut operands = ir
        .get_op(instr)
        .get_operand_specs()
        .iter()
        .zip(ir.get_operands(instr));
    let mask = operands.find(|(spec, _)| spec.kind == kind);
    mask.and_then(|(_, &operand)| ir.globals.get_literal_word(operand))
        .unwrap_or(0)
}
