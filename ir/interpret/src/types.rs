//! The offsets of the elements of each type, in slots and in bytes.

use crate::io_address::MAX_DESCRIPTOR_COUNT;
use crate::slot::{MatrixLayout, ScalarKind, Slot, Space};
use shadewright_ir::ir::{Globals, Table, Type, TypeKind};
use shadewright_ops::{Decoration, Op, Scalar, Shape};

/// The size of a type whose values the interpreter cannot represent.
const UNSIZED: u32 = u32::MAX;
/// The maximum slot count of one value, which bounds the memory of a run.
const MAX_VALUE_SLOT_COUNT: u64 = 1 << 22;
/// The byte distance between the descriptors of an array.
const DESCRIPTOR_STRIDE: u64 = 1 << 32;
/// The bytes of a slot in memory that has no explicit layout.
const IMPLICIT_SLOT_BYTES: u64 = 8;

#[derive(Clone, Copy, Debug)]
enum LayoutKind {
    Unknown,
    ScalarKind(ScalarKind),
    Vector(Type),
    Matrix(Type),
    Array { element: Type, stride: u64 },
    Struct { first_member: u32, is_block: bool },
}

#[derive(Clone, Copy, Debug)]
struct Layout {
    kind: LayoutKind,
    slot_count: u32,
    /// The element count; `UNSIZED` for a runtime array.
    count: u32,
}

impl Default for Layout {
    fn default() -> Layout {
        Layout {
            kind: LayoutKind::Unknown,
            slot_count: UNSIZED,
            count: 0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Member {
    ty: Type,
    slot: u32,
    byte: u64,
    matrix: MatrixLayout,
    is_volatile: bool,
}

#[derive(Default)]
pub(crate) struct Types {
    layouts: Table<Type, Layout>,
    members: Vec<Member>,
}

fn clamp_slot_count(slot_count: u64) -> u32 {
    if slot_count <= MAX_VALUE_SLOT_COUNT {
        slot_count as u32
    } else {
        UNSIZED
    }
}

impl Types {
    /// Lays out a type whose elements are laid out. `length` is that of an array.
    pub fn add_type(&mut self, globals: &Globals, ty: Type, length: Option<u64>) {
        let make_scalar = |scalar_kind| Layout {
            kind: LayoutKind::ScalarKind(scalar_kind),
            slot_count: 1,
            count: 0,
        };
        let make_sequence = |kind, element, count: u32| Layout {
            kind,
            count,
            slot_count: clamp_slot_count(
                u64::from(self.layouts.get_or_default(element).slot_count)
                    * u64::from(count.max(1)),
            ),
        };
        let make_array = |element, count| {
            make_sequence(
                LayoutKind::Array {
                    element,
                    stride: self.compute_stride(globals, ty, element),
                },
                element,
                count,
            )
        };
        *self.layouts.entry(ty) = match globals.get_type_kind(ty) {
            TypeKind::Void => Layout {
                slot_count: 0,
                ..Layout::default()
            },
            TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. } => {
                globals.get_shape(ty).map_or_else(Layout::default, |shape| {
                    make_scalar(ScalarKind::Number(shape.scalar))
                })
            }
            TypeKind::Pointer { .. } => make_scalar(ScalarKind::Pointer),
            TypeKind::Vector { element, count } => {
                make_sequence(LayoutKind::Vector(element), element, count)
            }
            TypeKind::Matrix { column, count } => {
                make_sequence(LayoutKind::Matrix(column), column, count)
            }
            TypeKind::Array { element, .. } => make_array(
                element,
                length
                    .and_then(|length| length.try_into().ok())
                    .filter(|&count| count > 0)
                    .unwrap_or(UNSIZED),
            ),
            TypeKind::RuntimeArray { element } => make_array(element, UNSIZED),
            TypeKind::Struct { .. } => self.add_struct(globals, ty),
            // Passes can access the elements of these types, so they cannot be modelled as handles.
            TypeKind::Opaque(op)
                if globals.get_element_type(ty, 0).is_some()
                    || matches!(op, Op::TypeFloat | Op::TypeInt) =>
            {
                Layout::default()
            }
            TypeKind::Opaque(_) => make_scalar(ScalarKind::Handle),
        };
    }

    fn compute_stride(&self, globals: &Globals, array: Type, element: Type) -> u64 {
        let element = self.layouts.get_or_default(element);
        match (
            globals.get_decoration_word(array, None, Decoration::ArrayStride),
            element.kind,
        ) {
            (Some(stride), _) => stride.into(),
            (
                _,
                LayoutKind::ScalarKind(ScalarKind::Handle)
                | LayoutKind::Struct { is_block: true, .. },
            ) => DESCRIPTOR_STRIDE,
            (_, LayoutKind::Array { stride, .. }) if stride >= DESCRIPTOR_STRIDE => {
                stride.saturating_mul(element.count.into())
            }
            _ => u64::from(element.slot_count).min(MAX_VALUE_SLOT_COUNT) * IMPLICIT_SLOT_BYTES,
        }
    }

    fn add_struct(&mut self, globals: &Globals, ty: Type) -> Layout {
        let first = self.members.len();
        let mut slot_count = 0;
        let mut is_block = false;
        for ty in globals
            .get_operands(ty)
            .iter()
            .filter_map(|member| member.as_type())
        {
            let matrix = MatrixLayout::default();
            self.members.push(Member {
                ty,
                slot: clamp_slot_count(slot_count),
                byte: slot_count * IMPLICIT_SLOT_BYTES,
                matrix,
                is_volatile: false,
            });
            slot_count += u64::from(self.layouts.get_or_default(ty).slot_count);
        }
        for annotation in globals.iter_annotations(globals.get_annotations(ty)) {
            let word = annotation
                .operands
                .get(1)
                .and_then(|&word| globals.get_literal_word(word))
                .unwrap_or(0);
            let member = annotation
                .member
                .and_then(|member| self.members[first..].get_mut(usize::from(member)));
            match (annotation.get_decoration(), member) {
                (Some(Decoration::Block | Decoration::BufferBlock), _) => is_block = true,
                (Some(Decoration::Offset), Some(member)) => member.byte = word.into(),
                (Some(Decoration::MatrixStride), Some(member)) => {
                    member.matrix.stride = word as u16
                }
                (Some(Decoration::RowMajor), Some(member)) => member.matrix.is_row_major = true,
                (Some(Decoration::Volatile), Some(member)) => member.is_volatile = true,
                _ => {}
            }
        }
        let count = (self.members.len() - first) as u32;
        Layout {
            kind: LayoutKind::Struct {
                first_member: first as u32,
                is_block,
            },
            slot_count: clamp_slot_count(slot_count),
            count,
        }
    }

    /// The slot count of a value of `ty`, if the interpreter can represent one.
    #[inline]
    pub fn get_slot_count(&self, ty: Type) -> Option<usize> {
        self.layouts
            .get(ty)
            .filter(|layout| layout.slot_count != UNSIZED)
            .map(|layout| layout.slot_count as usize)
    }

    pub fn get_element_count(&self, ty: Type) -> u32 {
        self.layouts.get_or_default(ty).count
    }

    #[inline]
    pub fn get_scalar_kind(&self, ty: Type) -> Option<ScalarKind> {
        if let LayoutKind::ScalarKind(scalar_kind) = self.layouts.get_or_default(ty).kind {
            Some(scalar_kind)
        } else {
            None
        }
    }

    /// The components of a number, with a pointer as an integer.
    #[inline]
    pub fn get_shape(&self, globals: &Globals, ty: Type) -> Option<Shape> {
        globals.get_shape(ty).or_else(|| {
            (self.get_scalar_kind(ty)? == ScalarKind::Pointer)
                .then_some(Shape::from_scalar(Scalar::Int(64)))
        })
    }

    /// The type of a composite's element, and its first slot.
    #[inline]
    pub fn get_element(&self, ty: Type, index: u32) -> Option<(Type, usize)> {
        let layout = self.layouts.get(ty).filter(|layout| index < layout.count)?;
        match layout.kind {
            LayoutKind::Vector(element)
            | LayoutKind::Matrix(element)
            | LayoutKind::Array { element, .. } => Some((
                element,
                self.layouts.get_or_default(element).slot_count as usize * index as usize,
            )),
            LayoutKind::Struct { first_member, .. } => {
                let member = &self.members[(first_member + index) as usize];
                Some((member.ty, member.slot as usize))
            }
            LayoutKind::Unknown | LayoutKind::ScalarKind(_) => None,
        }
    }

    /// The stride of the array `ty`, in bytes.
    pub fn get_array_stride(&self, ty: Type) -> Option<u64> {
        if let LayoutKind::Array { stride, .. } = self.layouts.get_or_default(ty).kind {
            Some(stride)
        } else {
            None
        }
    }

    /// The pointer to element `index` of the `ty` that `pointer` points to.
    pub fn get_element_pointer(&self, pointer: Slot, ty: Type, index: u64) -> Slot {
        let out_of_bounds = Slot {
            space: Space::OutOfBounds,
            ..pointer
        };
        let Some((element, slot)) = u32::try_from(index)
            .ok()
            .and_then(|index| self.get_element(ty, index))
        else {
            return out_of_bounds;
        };
        if pointer.space != Space::Buffer {
            return Slot {
                bits: pointer.bits.wrapping_add(slot as u64),
                ..pointer
            };
        }
        let MatrixLayout {
            stride,
            is_row_major,
        } = pointer.matrix;
        let get_component_bytes = |component: Type| {
            self.get_scalar_kind(component)
                .map_or(IMPLICIT_SLOT_BYTES, ScalarKind::get_byte_size)
        };
        let stride = match self.layouts[ty].kind {
            LayoutKind::Struct { first_member, .. } => {
                let Member {
                    byte,
                    matrix,
                    is_volatile,
                    ..
                } = self.members[first_member as usize + index as usize];
                let is_volatile = is_volatile || pointer.is_volatile;
                return Slot {
                    bits: pointer.bits.wrapping_add(byte),
                    matrix,
                    is_volatile,
                    ..pointer
                };
            }
            LayoutKind::Array { stride, .. } => stride,
            LayoutKind::Vector(_) if is_row_major => stride.into(),
            LayoutKind::Vector(_) => get_component_bytes(element),
            _ if is_row_major => self
                .get_element(element, 0)
                .map_or(IMPLICIT_SLOT_BYTES, |(component, _)| {
                    get_component_bytes(component)
                }),
            _ if stride == 0 => u64::from(self.get_element_count(element)) * IMPLICIT_SLOT_BYTES,
            _ => stride.into(),
        };
        let end = if stride >= DESCRIPTOR_STRIDE {
            MAX_DESCRIPTOR_COUNT * DESCRIPTOR_STRIDE
        } else {
            DESCRIPTOR_STRIDE / 2
        };
        match index.checked_mul(stride).filter(|&offset| offset < end) {
            Some(offset) => Slot {
                bits: pointer.bits.wrapping_add(offset),
                ..pointer
            },
            None => out_of_bounds,
        }
    }

    /// Visits the pointer to each slot of the `ty` at `pointer`. The type must have a size.
    pub fn visit_scalar_pointers(
        &self,
        pointer: Slot,
        ty: Type,
        visit: &mut impl FnMut(Slot, ScalarKind),
    ) {
        if let Some(scalar_kind) = self.get_scalar_kind(ty) {
            return visit(pointer, scalar_kind);
        }
        for (index, (element, _)) in (0..self.get_element_count(ty))
            .filter_map(|index| Some((index, self.get_element(ty, index)?)))
        {
            if self.get_slot_count(element) != Some(0) {
                self.visit_scalar_pointers(
                    self.get_element_pointer(pointer, ty, index.into()),
                    element,
                    visit,
                );
            }
        }
    }

    /// Visits the number and the type of each slot of a value.
    pub fn visit_scalars(&self, ty: Type, mut visit: impl FnMut(usize, ScalarKind)) {
        self.visit_scalar_pointers(
            Slot::new_pointer(Space::Invocation, 0),
            ty,
            &mut |pointer, scalar_kind| visit(pointer.bits as usize, scalar_kind),
        );
    }
}
