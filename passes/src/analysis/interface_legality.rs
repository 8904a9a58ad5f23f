//! The rules of Vulkan for the types and decorations of stage inputs and outputs.

use crate::prelude::*;

/// Each illegal input or output, with the rule that it violates.
pub fn find_illegal_interface_variables(globals: &Globals) -> Vec<(Var, &'static str)> {
    let mut stages = Table::<Var, Vec<ExecutionModel>>::default();
    for entry in &globals.get_header().entry_points {
        for &var in &entry.interface {
            stages.entry(var).push(entry.model);
        }
    }
    let interface_modes = Modes::INPUT | Modes::OUTPUT | Modes::SYSTEM_VALUE;
    let variables = globals
        .iter_variables()
        .filter(|&var| interface_modes.contains(globals.get_mode(var)));
    variables
        .filter_map(|var| {
            Some((
                var,
                find_violated_rule(globals, var, &stages.get_or_default(var))?,
            ))
        })
        .collect()
}

/// Returns the description of a rule that `var` violates. `stages` are the stages of the entry
/// points that list `var`.
fn find_violated_rule(
    globals: &Globals,
    var: Var,
    stages: &[ExecutionModel],
) -> Option<&'static str> {
    let ty = globals.get_value_type(var)?;
    let element = globals.get_innermost_type(var)?;
    let is_input = globals.get_mode(var) != Modes::OUTPUT;
    let is_decorated = |decoration| {
        globals.is_decorated(var, decoration) || globals.may_contain_decoration(ty, decoration)
    };
    let needs_flat = matches!(
        globals.get_shape(ty).map(|shape| shape.scalar),
        Some(Scalar::Int(_) | Scalar::Float(64))
    );
    if is_input
        && needs_flat
        && stages.contains(&ExecutionModel::Fragment)
        && !is_decorated(Decoration::Flat)
    {
        return Some("an integer or double input of a fragment shader must be Flat");
    }
    if let Some(built_in) = globals
        .get_decoration_word(var, None, Decoration::BuiltIn)
        .map(BuiltIn)
    {
        if get_built_in_shape(built_in)
            .is_some_and(|expected| globals.get_shape(element) != Some(expected))
        {
            return Some("its type is not that of its built-in");
        }
        // An entry point may list a variable that only another entry point uses.
        if is_input
            && !stages.is_empty()
            && !stages
                .iter()
                .any(|&stage| is_input_of_stage(built_in, stage))
        {
            return Some("its built-in is not an input of this stage");
        }
        return None;
    }
    if is_decorated(Decoration::BuiltIn) {
        return None;
    }
    if has_nested_type(globals, ty, |ty| ty == Type::BOOL) {
        return Some("only a built-in can be boolean");
    }
    if !globals.get_header().entry_points.is_empty() && !is_decorated(Decoration::Location) {
        return Some("it has no Location");
    }
    None
}

/// Whether `predicate` is true for `ty` or for a type that it is composed of.
pub fn has_nested_type(globals: &Globals, ty: Type, predicate: impl Fn(Type) -> bool) -> bool {
    let mut worklist = vec![ty];
    let mut visited = rustc_hash::FxHashSet::default();
    while let Some(ty) = worklist.pop() {
        if predicate(ty) {
            return true;
        }
        if globals.get_storage_class(ty).is_none() && visited.insert(ty) {
            // The members of a large struct mostly repeat the type of the previous one.
            let runs = globals
                .get_operands(ty)
                .chunk_by(|first, second| first == second);
            worklist.extend(runs.filter_map(|run| run[0].as_type()));
        }
    }
    false
}

/// The shape of a built-in that HLSL has a system value for, or of its elements if it is an array.
fn get_built_in_shape(built_in: BuiltIn) -> Option<Shape> {
    use BuiltIn as B;
    let (scalar, rows) = match built_in {
        B::Position | B::FragCoord => (Scalar::Float(32), 4),
        B::TessCoord => (Scalar::Float(32), 3),
        B::PointSize
        | B::ClipDistance
        | B::CullDistance
        | B::FragDepth
        | B::TessLevelInner
        | B::TessLevelOuter => (Scalar::Float(32), 1),
        B::VertexIndex
        | B::InstanceIndex
        | B::PrimitiveId
        | B::InvocationId
        | B::Layer
        | B::ViewportIndex
        | B::SampleId
        | B::SampleMask
        | B::ViewIndex
        | B::LocalInvocationIndex => (Scalar::Int(32), 1),
        B::GlobalInvocationId | B::LocalInvocationId | B::WorkgroupId => (Scalar::Int(32), 3),
        B::FrontFacing => (Scalar::Bool, 1),
        _ => return None,
    };
    Some(Shape {
        scalar,
        rows,
        columns: 1,
    })
}

/// False if Vulkan forbids `built_in` as an input of `stage`. It covers only the built-ins of
/// HLSL's graphics stages.
fn is_input_of_stage(built_in: BuiltIn, stage: ExecutionModel) -> bool {
    use {BuiltIn as B, ExecutionModel as Stage};
    match built_in {
        B::FragCoord
        | B::FrontFacing
        | B::SampleId
        | B::SampleMask
        | B::Layer
        | B::ViewportIndex => stage == Stage::Fragment,
        B::VertexIndex | B::InstanceIndex => stage == Stage::Vertex,
        B::InvocationId => matches!(stage, Stage::TessellationControl | Stage::Geometry),
        B::TessCoord | B::TessLevelInner | B::TessLevelOuter => {
            stage == Stage::TessellationEvaluation
        }
        B::Position | B::PointSize => !matches!(stage, Stage::Vertex | Stage::Fragment),
        B::ClipDistance | B::CullDistance | B::PrimitiveId => stage != Stage::Vertex,
        B::FragDepth => false,
        _ => true,
    }
}
