use crate::prelude::*;
use crate::transform::image::{
    ImageType, build_image_size, convert_integer, find_image_operand, fold_texel_offset,
    join_components, split_components,
};

const CUBE_FACE_COUNT: u32 = 6;

/// Clamps indices into buffers and arrays, and the coordinates, levels and samples of texel accesses.
///
/// A negative index selects the last element. Arrays whose length only the application knows are
/// not clamped: unsized descriptor arrays, and arrays accessed through physical pointers.
#[instr_pass(validated)]
pub fn lower_robust_access(b: &mut Editor, instr: Instr) {
    match instr {
        DerefArray(parent, index) => clamp_index(b, instr, parent, index),
        ImageRead(image, ..)
        | ImageWrite(image, ..)
        | ImageFetch(image, ..)
        | ImageSparseRead(image, ..)
        | ImageSparseFetch(image, ..)
        | ImageTexelPointer(image, ..) => clamp_texel(b, instr, image),
        _ => {}
    }
}

/// Builds the unsigned minimum of `index` and `length - 1`, in the type of `index`.
#[helper]
fn build_clamp(b: &mut Editor, index: Value, length: Value) -> Value {
    let ty = b.get_type(index);
    let width = b
        .get_globals()
        .get_scalar_width(ty)
        .expect("an index is an integer");
    let greatest_signed = (1 << (width - 1)) - 1;
    if let Some(length) = b.get_bits(length) {
        return b.umin(index, b.intern_splat(ty, (length - 1).min(greatest_signed)));
    }
    let mut last = b.isub(b.umax(length, 1), 1);
    if Some(width) < b.get_globals().get_scalar_width(b.get_type(length)) {
        last = b.umin(last, greatest_signed as i64);
    }
    b.umin(index, convert_integer(b, last, ty))
}

#[helper]
fn clamp_index(b: &mut Editor, deref: Instr, parent: Value, index: Value) {
    let Some(ty) = b.get_pointee_type(parent) else {
        return;
    };
    // A tessellation control shader must index its outputs with `InvocationId` itself.
    if let Load(DerefVar(var), ..) = index
        && b.get_globals()
            .get_decoration_word(var, None, Decoration::BuiltIn)
            == Some(BuiltIn::InvocationId.0)
        && b.get_modes(parent) == Modes::OUTPUT
    {
        return;
    }
    let length: Value = match (
        b.get_globals().get_element_count(ty),
        b.get_globals().get_type_kind(ty),
    ) {
        (Some(count), _) if b.get_bits(index).is_some_and(|index| index < count.into()) => return,
        (Some(count), _) => b.intern_uint(count).into(),
        (_, TypeKind::Array { length, .. }) => length.into(),
        (_, TypeKind::RuntimeArray { .. })
            if let DerefStruct(block, member) = parent
                && b.get_modes(block) == Modes::SSBO =>
        {
            b.build_instr(
                Op::ArrayLength,
                b.intern_int_type(32, false),
                &[block.into(), Operand::from_small_literal(member)],
            )
            .into()
        }
        _ => return,
    };
    let clamped = build_clamp(b, index, length);
    if let Some((old, new)) = index.as_instr().zip(clamped.as_instr()) {
        b.set_flags(new, b.flags(new) | b.flags(old) & Flags::NON_UNIFORM);
    }
    b.set_operand(deref, 1, clamped);
}

#[helper]
fn clamp_texel(b: &mut Editor, access: Instr, image: Value) {
    let Some(ty) = ImageType::from_value(b.as_view(), image)
        .filter(|ty| !matches!(ty.dim, Dim::SubpassData | Dim::TileImageDataEXT))
    else {
        return;
    };
    // Vulkan forbids every query of a tile attachment.
    let pointer = b.find_image_pointer(image).unwrap_or(image);
    if b.get_globals().get_storage_class(b.get_type(pointer))
        == Some(StorageClass::TileAttachmentQCOM)
    {
        return;
    }
    fold_texel_offset(b, access);
    let mut level = b.intern_uint(0).into();
    if let Some(position) = find_image_operand(b.as_view(), access, ImageOperands::Lod)
        && ty.has_levels
    {
        level = clamp_operand(b, access, position, Op::ImageQueryLevels, image);
    }
    let sample = if let ImageTexelPointer(..) = access {
        Some(2)
    } else {
        find_image_operand(b.as_view(), access, ImageOperands::Sample)
    };
    if let Some(position) = sample
        && ty.is_multisampled
    {
        clamp_operand(b, access, position, Op::ImageQuerySamples, image);
    }
    let mut sizes = split_components(b, build_image_size(b, image, ty, level));
    match ty.dim {
        Dim::Cube if ty.is_arrayed => sizes[2] = b.imul(sizes[2], CUBE_FACE_COUNT),
        Dim::Cube => sizes.push(b.intern_uint(CUBE_FACE_COUNT).into()),
        _ => {}
    }
    let mut coordinates = split_components(b, b.get_arg(access, 1));
    for (coordinate, size) in coordinates.iter_mut().zip(sizes) {
        *coordinate = build_clamp(b, *coordinate, size);
    }
    b.set_operand(access, 1, join_components(b, &coordinates));
}

/// Clamps the operand at `position` by the count that `query` returns for `image`, and returns it.
#[helper]
fn clamp_operand(b: &mut Editor, access: Instr, position: usize, query: Op, image: Value) -> Value {
    let image = if b.get_pointee_type(image).is_some() {
        b.load(image)
    } else {
        image
    };
    let count = b.build_instr(query, b.intern_int_type(32, false), &[image.into()]);
    let clamped = build_clamp(b, b.get_arg(access, position), count.into());
    b.set_operand(access, position, clamped);
    clamped
}
