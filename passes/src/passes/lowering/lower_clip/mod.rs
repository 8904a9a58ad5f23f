//! User clip planes, for APIs that have them in fixed function.

mod distances;
mod planes;
mod retype;

use crate::deref::visit_transitive_uses;
use crate::io::{
    Stage, build_io_access, find_output, get_lowered_accesses, get_stage, is_output_written,
};
use crate::prelude::*;
use distances::{CLIP_DISTANCE, create_distance_access, declare_distances};
use planes::{PlaneStorage, declare_planes};

/// The plane mask has 8 bits.
const MAX_PLANE_COUNT: u32 = 8;

/// An optional `u32` option. In pipeline text it is a number or `none`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Maybe(pub Option<u32>);

impl std::str::FromStr for Maybe {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Maybe, Self::Err> {
        if text == "none" {
            Ok(Maybe(None))
        } else {
            text.parse().map(Some).map(Maybe)
        }
    }
}

/// Defines the pass that writes the distances in the given stages.
macro_rules! define_distance_pass {
    ($(#[doc = $doc:tt])+ $name:ident for $($model:ident),+) => {
        $(#[doc = $doc])+
        #[module_pass(preserves(dominance))]
        pub fn $name(
            b: &mut Editor,
            /// A mask of the eight planes.
            #[option(default = 0)]
            planes: u8,
            /// The descriptor set of a new uniform block that holds `vec4[8]`.
            #[option(default = 0)]
            set: u32,
            /// Its binding.
            #[option(default = 0)]
            binding: u32,
            /// Read the planes from push constants at this offset instead.
            #[option]
            push_offset: Maybe,
            /// The location of an output to clip in place of the position.
            #[option]
            clip_vertex: Maybe,
            /// Write `vec4` outputs at this location and the next, in place of `ClipDistance`.
            #[option]
            varyings: Maybe,
        ) -> Result<(), Diagnostic> {
            let storage = push_offset.0.map_or(
                PlaneStorage::Buffer { set, binding },
                PlaneStorage::PushConstants,
            );
            let options = ClipOptions {
                planes,
                storage,
                clip_vertex: clip_vertex.0,
                varyings: varyings.0,
            };
            write_distances(b, &[$(ExecutionModel::$model),+], &options)
        }
    };
}

define_distance_pass! {
    /// Makes vertex and tessellation evaluation shaders write their distances to user clip planes when they return.
    lower_clip_vs for Vertex, TessellationEvaluation
}

define_distance_pass! {
    /// Makes geometry shaders write their distances to user clip planes before each vertex that they emit.
    lower_clip_gs for Geometry
}

/// Makes fragment shaders discard at once where the distance to a user clip plane is below zero.
#[module_pass]
pub fn lower_clip_fs(
    b: &mut Editor,
    /// A mask of the eight planes.
    #[option(default = 0)]
    planes: u8,
    /// Read `vec4` inputs at this location and the next, in place of `ClipDistance`.
    #[option]
    varyings: Maybe,
) -> Result<(), Diagnostic> {
    for entries in group_entry_points(b.get_globals(), &[ExecutionModel::Fragment], planes)? {
        let mut stage = get_stage(b, entries[0]);
        let count = declare_distances(
            b,
            &mut stage,
            &entries,
            StorageClass::Input,
            planes,
            varyings.0,
        )?;
        b.enter(stage.get_functions()[0]);
        let float = b.intern_float_type(32);
        let mut is_clipped = None;
        for plane in (0..count.min(MAX_PLANE_COUNT)).filter(|plane| planes >> plane & 1 == 1) {
            let io = create_distance_access(b, Op::LoadInput, plane, varyings.0);
            let distance = build_io_access(b, &stage, io)?.ok_or("an input has a value")?;
            let is_negative = b.build_instr(
                Op::FOrdLessThan,
                Type::BOOL,
                &[distance.into(), b.intern_float(float, 0.0).into()],
            );
            let any = is_clipped.map(|any: Instr| {
                b.build_instr(Op::LogicalOr, Type::BOOL, &[any.into(), is_negative.into()])
            });
            is_clipped = any.or(Some(is_negative));
        }
        let Some(is_clipped) = is_clipped else {
            continue;
        };
        let blocks = b.insert_if(is_clipped);
        // A helper invocation keeps the derivatives of its neighbours defined.
        if b.get_globals()
            .get_header()
            .has_capability(Capability::DemoteToHelperInvocation)
        {
            b.build_instr(Op::DemoteToHelperInvocation, Type::VOID, &[]);
        } else {
            b.set_jump(blocks.then, Jump::Exit(Op::Kill, &[]));
        }
    }
    Ok(())
}

struct ClipOptions {
    planes: u8,
    storage: PlaneStorage,
    clip_vertex: Option<u32>,
    varyings: Option<u32>,
}

/// Returns the indices of the entry points to change, grouped by their function.
fn group_entry_points(
    globals: &Globals,
    models: &[ExecutionModel],
    planes: u8,
) -> Result<Vec<Vec<usize>>, Diagnostic> {
    if planes == 0 {
        return Ok(Vec::new());
    }
    let entries = &globals.get_header().entry_points;
    let mut entry_indices: Vec<usize> = (0..entries.len()).collect();
    entry_indices.sort_by_key(|&entry| entries[entry].func);
    let has_expected_model = |entry: &usize| models.contains(&entries[*entry].model);
    let groups = entry_indices
        .chunk_by(|&one, &other| entries[one].func == entries[other].func)
        .filter(|group| group.iter().any(has_expected_model));
    let check = |group: &[usize]| match group.iter().all(has_expected_model) {
        true => Ok(group.to_vec()),
        false => Err(format!(
            "`{}` shares its function with an entry point of another stage",
            globals.get_text(entries[group[0]].name)
        )
        .into()),
    };
    groups.map(check).collect()
}

#[helper]
fn write_distances(
    b: &mut Editor,
    models: &[ExecutionModel],
    options: &ClipOptions,
) -> Result<(), Diagnostic> {
    // The analysis precedes all edits, since entry points may share functions and variables.
    let mut pending = Vec::new();
    for entries in group_entry_points(b.get_globals(), models, options.planes)? {
        let stage = get_stage(b, entries[0]);
        let is_set = |slot: &Slot| {
            let writes = |element: InterfaceElement| {
                stage.get_functions().iter().any(|&func| {
                    is_output_written(b.get_function_view(func), &stage.interface, &element)
                })
            };
            stage.get_output(b.get_globals(), *slot).is_some_and(writes)
        };
        let vertices = options
            .clip_vertex
            .map(Slot::Location)
            .into_iter()
            .chain([Slot::BuiltIn(BuiltIn::Position)]);
        // Distances that the shader writes take precedence, and are copied only if `varyings` is
        // set.
        match [CLIP_DISTANCE].into_iter().chain(vertices).find(is_set) {
            Some(CLIP_DISTANCE) if options.varyings.is_none() => {}
            source => pending.extend(source.map(|source| (entries, source))),
        }
    }
    let mut changed = Table::<Func, bool>::default();
    let mut consumed_outputs = Vec::new();
    for (entries, source) in pending {
        let mut stage = get_stage(b, entries[0]);
        let planes = (source != CLIP_DISTANCE)
            .then(|| declare_planes(b, &stage, options.storage, options.planes))
            .transpose()?;
        let count = declare_distances(
            b,
            &mut stage,
            &entries,
            StorageClass::Output,
            options.planes,
            options.varyings,
        )?;
        let emits = models == [ExecutionModel::Geometry];
        for func in stage
            .get_functions()
            .iter()
            .copied()
            .take(if emits { usize::MAX } else { 1 })
            .collect::<Vec<_>>()
        {
            b.enter(func);
            let ends: &[Op] = if emits {
                &[Op::EmitVertex, Op::EmitStreamVertex]
            } else {
                &[Op::Return]
            };
            let ends: Vec<Instr> = b
                .iter_all_instrs()
                .filter(|&instr| ends.contains(&b.get_op(instr)))
                .collect();
            if !ends.is_empty() && std::mem::replace(changed.entry(func), true) {
                return Err(
                    "two geometry entry points emit in the same function; run `inline` first"
                        .into(),
                );
            }
            for end in ends {
                let distances = match planes {
                    Some(planes) => {
                        compute_distances(b, &mut stage, source, planes, options.planes, end)?
                    }
                    None => load_written_distances(b, &stage, options.planes, end)?,
                };
                let zero = b.intern_float(b.intern_float_type(32), 0.0).into();
                for plane in (0..count).filter(|&plane| {
                    options.varyings.is_none() || options.planes >> (plane & 4) & 15 != 0
                }) {
                    let argument = Some(
                        distances
                            .get(plane as usize)
                            .copied()
                            .flatten()
                            .unwrap_or(zero),
                    );
                    let io = create_distance_access(b, Op::StoreOutput, plane, options.varyings);
                    build_io_access(b, &stage, IoAccess { argument, ..io })?;
                }
            }
        }
        consumed_outputs.extend(matches!(source, Slot::Location(_)).then_some((stage, source)));
    }
    consumed_outputs
        .iter()
        .for_each(|(stage, slot)| demote_clip_vertex(b, stage, *slot));
    Ok(())
}

/// The distance of the vertex in `source` to each enabled plane.
#[helper]
fn compute_distances(
    b: &mut Editor,
    stage: &mut Stage,
    source: Slot,
    (block, member): (Var, u32),
    mask: u8,
    end: Instr,
) -> Result<[Option<Value>; 8], Diagnostic> {
    let vec4 = b.intern_vector_type(b.intern_float_type(32), 4);
    let vertex = find_output(b, stage, source, end).filter(|&vertex| b.get_type(vertex) == vec4);
    let vertex = vertex
        .ok_or_else(|| format!("the output to clip, {source:?}, is not a vec4 of 32-bit floats"))?;
    let planes = b.deref_member(b.deref_resource(block), member);
    let mut distances = [None; 8];
    for plane in (0..MAX_PLANE_COUNT).filter(|plane| mask >> plane & 1 == 1) {
        distances[plane as usize] = Some(b.dot(b.load(b.deref_constituent(planes, plane)), vertex));
    }
    Ok(distances)
}

/// Loads the value that the shader has written to `ClipDistance` for each enabled plane.
#[helper]
fn load_written_distances(
    b: &mut Editor,
    stage: &Stage,
    mask: u8,
    end: Instr,
) -> Result<[Option<Value>; 8], Diagnostic> {
    let count = stage
        .get_output(b.get_globals(), CLIP_DISTANCE)
        .map_or(0, |element| element.span);
    let mut distances = [None; 8];
    b.set_cursor_before(end);
    for plane in (0..count.min(MAX_PLANE_COUNT)).filter(|plane| mask >> plane & 1 == 1) {
        distances[plane as usize] = build_io_access(
            b,
            stage,
            create_distance_access(b, Op::LoadOutput, plane, None),
        )?;
    }
    Ok(distances)
}

/// Removes the clip vertex in `slot` from the outputs, if it is a separate variable that is only
/// loaded and stored.
#[helper]
fn demote_clip_vertex(b: &mut Editor, stage: &Stage, slot: Slot) {
    let Some(element) = stage
        .get_output(b.get_globals(), slot)
        .filter(|element| element.path.is_empty())
    else {
        return;
    };
    let sharing_entries = b
        .get_globals()
        .get_header()
        .entry_points
        .iter()
        .filter(|entry| entry.interface.contains(&element.var));
    if sharing_entries
        .map(|entry| entry.func)
        .any(|func| func != stage.get_functions()[0])
    {
        return;
    }
    let mut derefs = Vec::new();
    let mut stores = Vec::new();
    let mut can_move = true;
    for func in b.collect_functions() {
        let ir = b.get_function_view(func);
        let is_store = |(_, io): &(Instr, IoAccess)| io.op == Op::StoreOutput && io.base == slot;
        let is_in_stage = stage.get_functions().contains(&func);
        stores.extend(
            get_lowered_accesses(ir)
                .into_iter()
                .filter(|instr| is_in_stage && is_store(instr))
                .map(|(store, _)| (func, store)),
        );
        if let Some(root) = ir.get_variable_deref(element.var) {
            derefs.push((func, root));
            can_move &= visit_transitive_uses(ir, root, |Use { user, .. }| {
                derefs.extend(ir.is_element_deref(user).then_some((func, user)));
                ir.is_element_deref(user)
                    || matches!(ir.get_op(user), Op::Load | Op::Store | Op::CopyMemory)
            });
        }
    }
    if derefs.is_empty() {
        // `find_output` has duplicated these stores to a private variable. The output variable
        // stays, since slot numbers depend on it.
        for (func, store) in stores {
            b.enter(func);
            b.remove(store);
        }
    } else if can_move && !stage.is_lowered {
        let private = b.add_variable(StorageClass::Private, element.ty);
        b.set_value_type(
            private,
            element.ty,
            b.get_globals()
                .get_initializer(element.var)
                .and_then(Operand::as_constant),
        );
        b.set_annotations(
            private,
            b.filter_annotations(b.get_globals().get_annotations(element.var), |annotation| {
                annotation.is_debug()
            }),
        );
        for (func, deref) in derefs {
            b.enter(func);
            b.set_cursor_before(deref);
            let moved = if let DerefArray(vector, component) = deref {
                b.deref_element(vector, component)
            } else {
                b.deref_resource(private)
            };
            b.replace_instr(deref, moved);
        }
        b.remove_variable(element.var);
    }
}
