use crate::prelude::*;
use crate::transform::image::{
    ImageType, build_image_size, fold_texel_offset, join_components, split_components, take_offset,
};

/// The source of each component of a texel: four of `r`, `g`, `b`, `a`, `0` and `1`, as in `bgr1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle([u32; 4]);

impl Swizzle {
    /// The swizzle `rgba`.
    pub const IDENTITY: Swizzle = Swizzle([0, 1, 2, 3]);
    const SOURCES: &str = "rgba01";
    /// The index of `0` in `SOURCES`.
    const ZERO: u32 = 4;
}

impl std::str::FromStr for Swizzle {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sources: Option<Vec<u32>> = text
            .chars()
            .map(|source| Some(Self::SOURCES.find(source)? as u32))
            .collect();
        sources
            .and_then(|sources| sources.try_into().ok())
            .map(Swizzle)
            .ok_or("expected four of r, g, b, a, 0 and 1")
    }
}

/// Lowers projective sampling, texel offsets and component swizzles to arithmetic.
#[instr_pass(validated)]
pub fn lower_tex(
    b: &mut Editor,
    instr: Instr,
    /// Divide projective coordinates in the shader.
    #[option(default = true)]
    projection: bool,
    /// Add offsets to coordinates. When sampling, an offset is in texels of level 0.
    #[option(default = false)]
    offsets: bool,
    /// The swizzle of the texture at `set` and `binding`, such as `bgr1`.
    #[option(default = Swizzle::IDENTITY)]
    swizzle: Swizzle,
    /// The descriptor set of the swizzled texture.
    #[option(default = 0)]
    set: u32,
    /// The binding of the swizzled texture.
    #[option(default = 0)]
    binding: u32,
) -> Result<(), Diagnostic> {
    let Tex(image, ..) = instr else { return Ok(()) };
    let Some(ty) = ImageType::from_value(b.as_view(), image) else {
        return Ok(());
    };
    // An offset applies after the projection.
    if projection
        || offsets
            && b.get_image_operands(instr).0
                & (ImageOperands::Offset | ImageOperands::ConstOffset).0
                != 0
    {
        lower_projection(b, instr, ty);
    }
    if offsets {
        lower_offset(b, instr, ty);
    }
    if swizzle != Swizzle::IDENTITY {
        let var = find_texture(b.as_view(), image)
            .ok_or("the texture to swizzle is not known; run `inline` and `vars_to_ssa` first")?;
        let get_word = |decoration| b.get_globals().get_decoration_word(var, None, decoration);
        if get_word(Decoration::DescriptorSet) == Some(set)
            && get_word(Decoration::Binding) == Some(binding)
        {
            lower_swizzle(b, instr, swizzle)?;
        }
    }
    Ok(())
}

#[helper]
fn lower_projection(b: &mut Editor, instr: Instr, ty: ImageType) {
    let name = b.get_op(instr).get_name();
    let Some(op) = Op::from_name(&name.replace("Proj", "")).filter(|&op| op != b.get_op(instr))
    else {
        return;
    };
    let coordinates = b.get_arg(instr, 1);
    let count = ty.count_dimensions();
    let divisor = b.swizzle(coordinates, &[count]);
    let mut operands = b.get_operands(instr).to_vec();
    operands[1] = b
        .fdiv(
            b.swizzle(coordinates, &[0, 1, 2][..count as usize]),
            divisor,
        )
        .into();
    if name.contains("Dref") {
        operands[2] = b.fdiv(b.get_arg(instr, 2), divisor).into();
    }
    b.rewrite_instr(instr, op, &operands);
}

#[helper]
fn lower_offset(b: &mut Editor, instr: Instr, ty: ImageType) {
    if let ImageFetch(..) | ImageSparseFetch(..) = instr {
        return fold_texel_offset(b, instr);
    }
    let Some(offset) = take_offset(b, instr) else {
        return;
    };
    let sizes = split_components(
        b,
        build_image_size(b, b.get_arg(instr, 0), ty, b.intern_uint(0).into()),
    );
    let mut coordinates = split_components(b, b.get_arg(instr, 1));
    for (index, offset) in split_components(b, offset).into_iter().enumerate() {
        let float_type = b.get_type(coordinates[index]);
        let mut distance = b.sint_to_float(float_type, offset);
        if ty.dim != Dim::Rect {
            distance = b.fdiv(distance, b.uint_to_float(float_type, sizes[index]));
        }
        coordinates[index] = b.fadd(coordinates[index], distance);
    }
    b.set_operand(instr, 1, join_components(b, &coordinates));
}

#[helper]
fn find_texture(ir: View, mut image: Value) -> Option<Var> {
    while let SampledImage(source, _) | Image(source) | CopyObject(source) | Load(source, ..) =
        image
    {
        image = source;
    }
    ir.get_root_variable(image)
        .filter(|&var| ir.globals.is_decorated(var, Decoration::Binding))
}

#[helper]
fn lower_swizzle(
    b: &mut Editor,
    instr: Instr,
    Swizzle(mut sources): Swizzle,
) -> Result<(), Diagnostic> {
    let mut operands = b.get_operands(instr).to_vec();
    match instr {
        ImageSampleImplicitLod(..)
        | ImageSampleExplicitLod(..)
        | ImageSampleProjImplicitLod(..)
        | ImageSampleProjExplicitLod(..)
        | ImageFetch(..) => {}
        ImageGather(_, _, Uint(component @ 0..4), ..) => match sources[component as usize] {
            constant @ Swizzle::ZERO.. => sources = [constant; 4],
            source => {
                b.set_operand(instr, 2, b.intern_uint(source));
                return Ok(());
            }
        },
        ImageGather(..)
        | ImageSparseGather(..)
        | ImageSparseFetch(..)
        | ImageSparseSampleImplicitLod(..)
        | ImageSparseSampleExplicitLod(..) => {
            return Err(
                "cannot swizzle a sparse access, or a gather of an unknown component".into(),
            );
        }
        _ => return Ok(()),
    }
    let ty = b.get_type(instr);
    let scalar = b.get_globals().get_scalar_type(ty);
    let one = if b.get_globals().get_op(scalar) == Op::TypeFloat {
        b.intern_float(scalar, 1.0)
    } else {
        b.intern_splat(scalar, 1)
    };
    let constants = b.intern_composite(
        b.intern_vector_type(scalar, 2),
        &[b.intern_splat(scalar, 0), one],
    );
    operands = vec![b.duplicate_instr(instr, &operands).into(), constants.into()];
    operands.extend(sources.map(Operand::from_small_literal));
    b.replace_with(b.build_instr(Op::VectorShuffle, ty, &operands));
    Ok(())
}
