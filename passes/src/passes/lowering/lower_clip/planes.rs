//! The block that stores the planes.

use super::retype::set_member_type;
use crate::io::Stage;
use crate::prelude::*;

const PLANES_VARIABLE_NAME: &str = "user_clip_planes";
const PLANE_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub enum PlaneStorage {
    Buffer { set: u32, binding: u32 },
    PushConstants(u32),
}

/// Returns the variable and the member index of the planes, and declares them if necessary.
#[helper]
pub fn declare_planes(
    b: &mut Editor,
    stage: &Stage,
    storage: PlaneStorage,
    mask: u8,
) -> Result<(Var, u32), Diagnostic> {
    let (set, binding) = match storage {
        PlaneStorage::Buffer { set, binding } => (set, binding),
        PlaneStorage::PushConstants(offset) => {
            return declare_push_constant_planes(b, stage, offset, mask.ilog2() + 1);
        }
    };
    let globals = b.get_globals();
    let get_decoration_word = |var, decoration| globals.get_decoration_word(var, None, decoration);
    let has_binding = |&var: &Var| {
        get_decoration_word(var, Decoration::Binding) == Some(binding)
            && get_decoration_word(var, Decoration::DescriptorSet).unwrap_or(0) == set
    };
    if let Some(var) = globals.iter_variables().find(has_binding) {
        let name = globals
            .get_name(var)
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| "a variable".into());
        // An earlier run may have declared it for another stage.
        let is_plane_block = name == PLANES_VARIABLE_NAME
            && globals
                .get_value_type(var)
                .is_some_and(|block| is_plane_array_member(globals, block, 0, 8));
        let format_message = || {
            format!(
                "set {set}, binding {binding} is already used by {name}; change `set` or `binding` for the clip planes"
            )
        };
        return if is_plane_block {
            Ok((var, 0))
        } else {
            Err(format_message().into())
        };
    }
    let var = declare_plane_block(b, StorageClass::Uniform, 0, 8);
    b.set_decoration(var, None, Decoration::DescriptorSet, &[set]);
    b.set_decoration(var, None, Decoration::Binding, &[binding]);
    Ok((var, 0))
}

fn is_plane_array_member(globals: &Globals, block: Type, member: u32, count: u32) -> bool {
    let is_vec4 = |ty| {
        globals.get_shape(ty)
            == Some(Shape {
                scalar: Scalar::Float(32),
                rows: 4,
                columns: 1,
            })
    };
    globals
        .get_element_type(block, member)
        .is_some_and(|array| {
            globals.get_decoration_word(array, None, Decoration::ArrayStride) == Some(PLANE_BYTES)
                && globals.get_element_count(array) >= Some(count)
                && globals.get_element_type(array, 0).is_some_and(is_vec4)
        })
}

#[helper]
fn create_plane_array_type(b: &mut Editor, count: u32) -> Type {
    let vec4 = b.intern_vector_type(b.intern_float_type(32), 4);
    let length = b.intern_uint(count);
    let array = b.add_distinct_type(Op::TypeArray, &[vec4.into(), length.into()]);
    b.set_decoration(array, None, Decoration::ArrayStride, &[PLANE_BYTES]);
    array
}

#[helper]
fn declare_plane_block(b: &mut Editor, class: StorageClass, offset: u32, count: u32) -> Var {
    let block = b.add_distinct_type(Op::TypeStruct, &[create_plane_array_type(b, count).into()]);
    b.set_decoration(block, None, Decoration::Block, &[]);
    b.set_decoration(block, Some(0), Decoration::Offset, &[offset]);
    let var = b.add_variable(class, block);
    b.set_name(var, PLANES_VARIABLE_NAME);
    var
}

/// An entry point can use only one block of push constants, so the planes are appended to its
/// block.
#[helper]
fn declare_push_constant_planes(
    b: &mut Editor,
    stage: &Stage,
    offset: u32,
    count: u32,
) -> Result<(Var, u32), Diagnostic> {
    if !offset.is_multiple_of(PLANE_BYTES) {
        return Err(format!("`push_offset` must be a multiple of {PLANE_BYTES}").into());
    }
    let globals = b.get_globals();
    let referenced = stage
        .get_functions()
        .iter()
        .flat_map(|&func| b.get_function_view(func).body.iter_variable_derefs())
        .map(|root| root.0);
    let listed = globals.get_header().entry_points[stage.entry_index]
        .interface
        .iter()
        .copied();
    let existing = referenced
        .chain(listed)
        .find(|&var| globals.get_mode(var) == Modes::PUSH_CONSTANT && !globals.is_removed(var));
    let Some(var) = existing else {
        return Ok((
            declare_plane_block(b, StorageClass::PushConstant, offset, count),
            0,
        ));
    };
    let block = globals
        .get_value_type(var)
        .ok_or("the push constants are untyped")?;
    let members = globals.get_element_count(block).unwrap_or(0);
    let end = u64::from(offset) + u64::from(count * PLANE_BYTES);
    for member in 0..members {
        let start = globals
            .get_decoration_word(block, Some(member), Decoration::Offset)
            .unwrap_or(0);
        if start == offset && is_plane_array_member(globals, block, member, count) {
            return Ok((var, member));
        }
        if u64::from(start) < end
            && get_member_end_offset(globals, block, member)
                .is_none_or(|end_offset| end_offset > offset.into())
        {
            return Err(format!(
                "push constant bytes {offset} to {end} overlap member {member}; change `push_offset`"
            )
            .into());
        }
    }
    let block = set_member_type(b, var, members, create_plane_array_type(b, count))?;
    b.set_decoration(block, Some(members as u16), Decoration::Offset, &[offset]);
    Ok((var, members))
}

/// Returns the byte offset of the end of `member` in the struct `block`, if it is known.
fn get_member_end_offset(globals: &Globals, block: Type, member: u32) -> Option<u64> {
    let get_decoration_word = |decoration| {
        globals
            .get_decoration_word(block, Some(member), decoration)
            .map(u64::from)
    };
    let ty = globals.get_element_type(block, member)?;
    let size = match globals.get_type_kind(ty) {
        TypeKind::Struct { members } => {
            let last = (0..members).max_by_key(|&member| {
                globals.get_decoration_word(ty, Some(member), Decoration::Offset)
            });
            last.map_or(Some(0), |last| get_member_end_offset(globals, ty, last))?
        }
        TypeKind::Array { .. } => {
            u64::from(globals.get_element_count(ty)?)
                * u64::from(globals.get_decoration_word(ty, None, Decoration::ArrayStride)?)
        }
        TypeKind::Matrix { .. } => {
            let shape = globals.get_shape(ty)?;
            let is_row_major = globals
                .get_decoration_operands(block, Some(member), Decoration::RowMajor)
                .is_some();
            u64::from(if is_row_major {
                shape.rows
            } else {
                shape.columns
            }) * get_decoration_word(Decoration::MatrixStride)?
        }
        TypeKind::Pointer { .. } => 8,
        _ => globals
            .get_shape(ty)
            .map(|shape| u64::from(shape.rows) * u64::from(shape.scalar.get_bit_width()) / 8)?,
    };
    Some(get_decoration_word(Decoration::Offset)? + size)
}
