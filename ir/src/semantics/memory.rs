//! `Volatile`, `Coherent` and `Aliased`, as decorations and as operands, and queries for constant memory.

use crate::ir::{Annotated, Globals, Inspect, Instr, Modes, Value, Var, View};
use shadewright_ops::{BuiltIn, Decoration, ExecutionModel, ImageOperands, Kind, MemoryAccess, Op};

#[inline]
pub(super) fn is_constant_memory(ir: View<'_>, pointer: Value) -> bool {
    let modes = ir.get_modes(pointer);
    if !Modes::READ_ONLY.contains(modes) {
        return false;
    }
    if modes.contains(Modes::SYSTEM_VALUE) {
        return ir
            .get_root_variable(pointer)
            .is_some_and(|var| !is_mutable_built_in(ir.globals, var));
    }
    // An aliased uniform buffer can be bound to the memory of a storage buffer.
    !(modes.contains(Modes::UBO)
        && ir.globals.annotated.contains(Annotated::ALIASED)
        && may_have_decoration(ir, pointer, Decoration::Aliased))
}

pub(super) fn is_coherent_memory(ir: View<'_>, pointer: Value) -> bool {
    ir.globals.annotated.contains(Annotated::COHERENT)
        && may_have_decoration(ir, ir.get_deref_root(pointer), Decoration::Coherent)
}

#[inline]
pub(super) fn is_volatile(ir: View<'_>, instr: Instr) -> bool {
    let access = ir.get_memory_access(instr);
    let image_operands = ir.get_image_operands(instr);
    // An unknown bit may forbid any transformation.
    access.0 != 0 && (access.contains(MemoryAccess::Volatile) || !access.is_known())
        || image_operands.0 != 0
            && (image_operands.contains(ImageOperands::VolatileTexel) || !image_operands.is_known())
        || ir.globals.annotated.contains(Annotated::VOLATILE)
            && accesses_decorated_memory(ir, instr, Decoration::Volatile)
}

/// Whether a texture instruction reads texels that cannot change while the shader runs.
#[inline]
pub(super) fn is_constant_texel(ir: View<'_>, instr: Instr) -> bool {
    let mutable_operands = ImageOperands::MakeTexelVisible | ImageOperands::NonPrivateTexel;
    if ir.get_image_operands(instr).intersects(mutable_operands) || is_volatile(ir, instr) {
        return false;
    }
    !(ir.globals.annotated.contains(Annotated::ALIASED)
        && accesses_decorated_memory(ir, instr, Decoration::Aliased))
}

pub(super) fn may_observe_concurrent_writes(ir: View<'_>, read: Instr) -> bool {
    match ir.get_op(read) {
        Op::ImageRead | Op::ImageSparseRead | Op::TensorReadARM => true,
        op if op.get_kind() == Kind::Tex => !is_constant_texel(ir, read),
        Op::Load
        | Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixLoadNV
        | Op::CooperativeVectorLoadNV => {
            let pointer = ir.get_arg(read, 0);

            ir.get_modes(pointer).intersects(Modes::IMPLICITLY_COHERENT)
                || ir
                    .get_memory_access(read)
                    .contains(MemoryAccess::MakePointerVisible)
                || is_coherent_memory(ir, pointer)
        }
        _ => false,
    }
}

/// Whether `decoration` may apply to the memory or the image that `instr` accesses.
fn accesses_decorated_memory(ir: View<'_>, instr: Instr, decoration: Decoration) -> bool {
    let is_decorated = |pointer| may_have_decoration(ir, pointer, decoration);
    match ir.get_op(instr) {
        // These form an address or read a descriptor's properties.
        Op::ImageTexelPointer | Op::ImageQuerySize | Op::ImageQuerySizeLod => false,
        Op::Load | Op::Store => is_decorated(ir.get_arg(instr, 0)),
        op if op.get_kind() == Kind::Tex
            || matches!(op, Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite) =>
        {
            find_image_pointer(ir, ir.get_arg(instr, 0)).is_none_or(is_decorated)
        }
        _ => ir
            .iter_args(instr)
            .filter(|&arg| !ir.get_modes(arg).is_empty())
            .any(is_decorated),
    }
}

pub(super) fn find_image_pointer(ir: View<'_>, mut image: Value) -> Option<Value> {
    loop {
        let def = image.as_instr()?;
        match ir.get_op(def) {
            Op::Load => return Some(ir.get_arg(def, 0)),
            Op::SampledImage | Op::Image | Op::CopyObject => image = ir.get_arg(def, 0),
            _ => return None,
        }
    }
}

/// Whether `decoration` may apply to any memory that `pointer` addresses: through its variable or
/// parameter, a member on its deref chain, or a member of its pointee type.
fn may_have_decoration(ir: View<'_>, pointer: Value, decoration: Decoration) -> bool {
    let globals = ir.globals;
    let mut root = pointer;
    for deref in ir.iter_deref_chain(pointer) {
        root = ir.get_arg(deref, 0);
        if ir.get_op(deref) == Op::DerefStruct
            && let Some(parent) = ir.get_pointee_type(root)
            && globals.may_member_have_decoration(parent, ir.get_literal(deref, 1), decoration)
        {
            return true;
        }
    }
    let variable = ir.get_root_variable(root);
    let annotations = match (variable, root.as_instr()) {
        (Some(var), _) => globals.get_annotations(var),
        (None, Some(def)) => ir.get_annotations(def),
        (None, None) => return false,
    };
    if globals
        .iter_annotations(annotations)
        .any(|annotation| annotation.may_imply(decoration))
    {
        return true;
    }
    let modes = ir.get_modes(root);
    if modes == Modes::FUNCTION {
        return false;
    }
    // A logical pointer of unknown origin may point into any variable.
    let is_unknown_origin = variable.is_none() && modes != Modes::GLOBAL;
    let pointee = ir
        .get_pointee_type(pointer)
        .or_else(|| globals.get_value_type(variable?));
    is_unknown_origin || pointee.is_none_or(|ty| globals.may_contain_decoration(ty, decoration))
}

/// Whether a built-in input can change while an invocation runs. Not every compiler decorates
/// these `Volatile`.
pub fn is_mutable_built_in(globals: &Globals, input: Var) -> bool {
    use ExecutionModel as Stage;
    let header = globals.get_header();
    match globals
        .get_decoration_word(input, None, Decoration::BuiltIn)
        .map(BuiltIn)
    {
        // Demoting the invocation changes it.
        Some(BuiltIn::HelperInvocation) => true,
        // Reporting a hit changes it.
        Some(BuiltIn::RayTmaxKHR) => header.has_any_stage(&[Stage::IntersectionKHR]),
        // After a shader call the invocation may be in another subgroup.
        Some(
            BuiltIn::SubgroupSize
            | BuiltIn::SubgroupLocalInvocationId
            | BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupLtMask
            | BuiltIn::WarpIDNV
            | BuiltIn::SMIDNV,
        ) => header.has_any_stage(&[
            Stage::RayGenerationKHR,
            Stage::IntersectionKHR,
            Stage::ClosestHitKHR,
            Stage::MissKHR,
            Stage::CallableKHR,
        ]),
        built_in => built_in.is_some_and(|built_in| !built_in.is_known()),
    }
}
