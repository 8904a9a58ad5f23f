use crate::analysis::components::can_compute_with;
use crate::analysis::varyings::{Direction, StageVaryings, VaryingVariable};
use crate::prelude::*;

/// The stages whose outputs are private to one invocation and are read by another stage.
const UNSHARED_PRODUCERS: [ExecutionModel; 3] = [
    ExecutionModel::Vertex,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Geometry,
];

/// Expresses the accesses to inputs and outputs as loads and stores with constant component indices, for linking.
///
/// It rewrites copies, loads of a dynamically indexed component, and the initializers of outputs with locations.
#[module_pass]
pub fn normalize_varyings(b: &mut Editor) {
    for func in b.collect_functions() {
        b.enter(func);
        for instr in b.iter_all_instrs().collect::<Vec<_>>() {
            normalize_access(b, instr);
        }
    }
    let globals = b.get_globals();
    if globals
        .iter_variables()
        .any(|var| globals.get_mode(var) == Modes::OUTPUT && globals.get_initializer(var).is_some())
    {
        for entry_index in 0..b.get_globals().get_header().entry_points.len() {
            lower_initializers(b, entry_index);
        }
    }
}

#[helper]
fn normalize_access(b: &mut Editor, instr: Instr) {
    let is_varying = |pointer: Value| {
        b.get_root_variable(pointer).is_some()
            && b.get_modes(pointer)
                .intersects(Modes::INPUT | Modes::OUTPUT)
            && b.is_ordinary_access(instr)
    };
    let has_wildcard = |pointer: Value| {
        b.iter_element_derefs(pointer)
            .any(|link| b.get_op(link) == Op::DerefWildcard)
    };
    match instr {
        CopyMemory(target, source)
            if (is_varying(target) || is_varying(source))
                && !has_wildcard(target)
                && b.get_pointee_type(source)
                    .is_some_and(|ty| b.get_pointee_type(target) == Some(ty)) =>
        {
            b.set_cursor_at(instr);
            let value = b.load(source);
            b.store(target, value);
            b.remove(instr);
            normalize_access(b, value.as_instr().expect("a load is an instruction"));
        }
        Load(DerefArray(vector, index))
            if is_varying(vector)
                && b.get_modes(vector) == Modes::INPUT
                && b.get_bits(index).is_none()
                && b.get_pointee_type(vector).is_some_and(|ty| {
                    b.get_globals().get_op(ty) == Op::TypeVector
                        && can_compute_with(b.get_globals(), ty)
                }) =>
        {
            b.set_cursor_at(instr);
            let loaded = b.load(vector);
            b.replace_with(b.build_instr(
                Op::VectorExtractDynamic,
                b.get_type(instr),
                &[loaded.into(), index.into()],
            ));
        }
        _ => {}
    }
}

/// Replaces the initializers of an entry point's outputs with stores at its start.
#[helper]
fn lower_initializers(b: &mut Editor, entry_index: usize) {
    let entry = &b.get_globals().get_header().entry_points[entry_index];
    let func = entry.func;
    if !UNSHARED_PRODUCERS.contains(&entry.model) {
        return;
    }
    let outputs = StageVaryings::new(
        b.get_globals(),
        |func| b.get_function_view(func),
        entry_index,
        Direction::Output,
    );
    // An output that another entry point shares is pinned.
    let is_movable = |variable: &&VaryingVariable| {
        !variable.is_built_in
            && !variable.vectors.is_empty()
            && variable.vectors.iter().all(|vector| !vector.is_pinned)
    };
    for variable in outputs.variables.iter().filter(is_movable) {
        if let Some(initializer) = b
            .get_globals()
            .get_initializer(variable.var)
            .and_then(Operand::as_constant)
        {
            b.set_value_type(variable.var, variable.ty, None);
            b.enter(func);
            let pointer = b.deref_var(variable.var);
            b.set_cursor_at_start(b.get_entry_block());
            b.store(pointer, initializer);
        }
    }
}
