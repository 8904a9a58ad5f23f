//! Inspecting and rewriting image instructions.

use crate::prelude::*;

/// The properties of an image type that determine its coordinates.
#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    /// The type itself.
    pub ty: Type,
    /// The dimensionality.
    pub dim: Dim,
    /// Whether it has layers.
    pub is_arrayed: bool,
    /// Whether it has several samples per texel.
    pub is_multisampled: bool,
    /// Whether it can have mipmap levels that instructions select.
    pub has_levels: bool,
}

impl ImageType {
    /// Describes an image or a sampled image, or a pointer to one.
    pub fn from_value(ir: View<'_>, image: Value) -> Option<ImageType> {
        let mut ty = ir.get_pointee_type(image).unwrap_or(ir.get_type(image));
        if ir.globals.get_op(ty) == Op::TypeSampledImage {
            ty = ir.globals.get_operands(ty)[0].as_type()?;
        }
        let (Op::TypeImage, &[_, dim, _, arrayed, multisampled, sampled, ..]) =
            (ir.globals.get_op(ty), ir.globals.get_operands(ty))
        else {
            return None;
        };
        let dim = Dim(dim.as_literal()?);
        let is_multisampled = multisampled.as_literal()? == 1;
        let has_levels = sampled.as_literal()? == 1
            && !is_multisampled
            && !matches!(dim, Dim::Buffer | Dim::Rect);
        Some(ImageType {
            ty,
            dim,
            is_arrayed: arrayed.as_literal()? == 1,
            is_multisampled,
            has_levels,
        })
    }

    /// The number of dimensions of one layer or face.
    pub fn count_dimensions(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }
}

fn find_mask_position(ir: View<'_>, instr: Instr) -> Option<usize> {
    ir.get_op(instr)
        .get_operand_specs()
        .iter()
        .position(|spec| spec.kind == OperandKind::ImageOperands)
}

/// The position of the parameter of the image operand `operand`, if `instr` has it.
pub fn find_image_operand(ir: View<'_>, instr: Instr, operand: ImageOperands) -> Option<usize> {
    let mask = ir.get_image_operands(instr);
    if !mask.contains(operand) {
        return None;
    }
    let preceding: usize = OperandKind::ImageOperands
        .get_parameters(mask.0 & (operand.0 - 1))
        .flatten()
        .map(<[_]>::len)
        .sum();
    Some(find_mask_position(ir, instr)? + 1 + preceding)
}

/// Removes the `Offset` or `ConstOffset` operand of `instr`, and returns its value.
#[helper]
pub fn take_offset(b: &mut Editor, instr: Instr) -> Option<Value> {
    let mask = b.get_image_operands(instr);
    let operand = [ImageOperands::ConstOffset, ImageOperands::Offset]
        .into_iter()
        .find(|&operand| mask.contains(operand))?;
    let mut operands = b.get_operands(instr).to_vec();
    let offset = operands.remove(find_image_operand(b.as_view(), instr, operand)?);
    operands[find_mask_position(b.as_view(), instr)?] = b.encode_literal(mask.0 & !operand.0);
    if mask == operand {
        operands.pop();
    }
    b.set_operands(instr, &operands);
    offset.as_value()
}

/// Builds the size of `image` at `level`, followed by its layer count if it is arrayed.
#[helper]
pub fn build_image_size(b: &mut Editor, mut image: Value, ty: ImageType, level: Value) -> Value {
    if b.get_pointee_type(image).is_some() {
        image = b.load(image);
    }
    if b.get_type(image) != ty.ty {
        image = b.build_instr(Op::Image, ty.ty, &[image.into()]).into();
    }
    let size_type = b.intern_vector_type(
        b.intern_int_type(32, false),
        ty.count_dimensions() + u32::from(ty.is_arrayed),
    );
    if ty.has_levels {
        b.build_instr(
            Op::ImageQuerySizeLod,
            size_type,
            &[image.into(), level.into()],
        )
        .into()
    } else {
        b.build_instr(Op::ImageQuerySize, size_type, &[image.into()])
            .into()
    }
}

/// The components of a scalar or a vector.
#[helper]
pub fn split_components(b: &mut Editor, value: Value) -> Vec<Value> {
    let count = b.get_shape(value).map_or(0, |shape| shape.rows.into());
    (0..count).map(|index| b.swizzle(value, &[index])).collect()
}

/// The vector of `components`, or the scalar if there is only one.
#[helper]
pub fn join_components(b: &mut Editor, components: &[Value]) -> Value {
    match *components {
        [scalar] => scalar,
        _ => b.construct(
            b.intern_vector_type(b.get_type(components[0]), components.len() as u32),
            components,
        ),
    }
}

/// Converts a scalar integer to the type `ty`, extending its sign.
#[helper]
pub fn convert_integer(b: &mut Editor, value: Value, ty: Type) -> Value {
    match b.get_type(value) {
        value_type if value_type == ty => value,
        value_type if b.get_globals().get_shape(value_type) == b.get_globals().get_shape(ty) => {
            b.bitcast(ty, value)
        }
        _ => b.sconvert(ty, value),
    }
}

/// Adds the offset operand of `instr`, whose coordinates are integers, to those coordinates.
#[helper]
pub fn fold_texel_offset(b: &mut Editor, instr: Instr) {
    let Some(offset) = take_offset(b, instr) else {
        return;
    };
    let mut coordinates = split_components(b, b.get_arg(instr, 1));
    for (coordinate, offset) in coordinates.iter_mut().zip(split_components(b, offset)) {
        *coordinate = b.iadd(
            *coordinate,
            convert_integer(b, offset, b.get_type(*coordinate)),
        );
    }
    b.set_operand(instr, 1, join_components(b, &coordinates));
}
