use shadewright::prelude::*;

/// The stages that can output vertices to the rasterizer, in reverse pipeline order.
const STAGES: [ExecutionModel; 3] = [
    ExecutionModel::Geometry,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Vertex,
];

/// Negates the Y of each position that the module's last vertex stage outputs.
#[module_pass(requires(inlined), preserves(dominance))]
pub fn flip_y(b: &mut Editor) -> Result<(), Diagnostic> {
    let mut entries = b.get_globals().get_header().entry_points.clone();
    let last_stage = STAGES
        .into_iter()
        .find(|&stage| entries.iter().any(|entry| entry.model == stage));
    entries.retain(|entry| Some(entry.model) == last_stage);
    entries.sort_by_key(|entry| entry.func);
    entries.dedup_by_key(|entry| entry.func);

    for entry in entries {
        let Some(position) = entry
            .interface
            .iter()
            .find_map(|&var| Position::find_in_variable(b.get_globals(), var))
        else {
            continue;
        };
        b.enter(entry.func);
        let is_geometry_stage = entry.model == ExecutionModel::Geometry;
        for instr in b.iter_all_instrs().collect::<Vec<_>>() {
            match instr {
                EmitVertex | EmitStreamVertex(0) => negate_y(b, position, instr),
                Return if !is_geometry_stage => negate_y(b, position, instr),
                FunctionCall(..) if is_geometry_stage => {
                    return Err(Diagnostic::new(
                        "a function that is not inlined may emit vertices",
                    )
                    .with_instr(instr));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// An output variable that is the position, or that has it as a member.
#[derive(Clone, Copy)]
struct Position {
    var: Var,
    member: Option<u32>,
}

impl Position {
    fn find_in_variable(globals: &Globals, var: Var) -> Option<Position> {
        if globals.get_mode(var) != Modes::OUTPUT {
            return None;
        }
        let ty = globals.get_value_type(var)?;
        let is_position = |decl: Decl, member| {
            globals.get_decoration_word(decl, member, Decoration::BuiltIn)
                == Some(BuiltIn::Position.0)
        };
        let member = (0..globals.get_element_count(ty)?)
            .find(|&member| is_position(ty.into(), Some(member)));
        (member.is_some() || is_position(var.into(), None)).then_some(Position { var, member })
    }
}

#[helper]
fn negate_y(b: &mut Editor, position: Position, before: Instr) {
    b.set_cursor_before(before);
    let variable = b.deref_var(position.var);
    let vector = position
        .member
        .map_or(variable, |member| b.deref_member(variable, member));
    let y = b.deref_constituent(vector, 1);
    b.store(y, b.fneg(b.load(y)));
}

#[cfg(test)]
mod tests {
    use super::flip_y;
    use shadewright::passes::inline;
    use shadewright::prelude::*;
    use shadewright::testing::{Test, expect};

    const FLIP: Pipeline = pipeline![inline, flip_y];

    #[test]
    fn flips_a_member_of_a_block_before_the_return() {
        let source = r#"
            EntryPoint Vertex @main "main" @out
            @PerVertex = struct { size: f32 [BuiltIn PointSize], position: vec4<f32> [BuiltIn Position] } [Block]
            var @out: Output @PerVertex
            fn @main() {
              %position = DerefStruct @out, 1
              Store %position, vec4<f32>(1.0)
              Return
            }"#;
        Test::new(FLIP, source).unverified().gives(expect![[r#"
            EntryPoint Vertex, @main, "main", @out

            @PerVertex = struct {
              size: f32 [BuiltIn PointSize],
              position: vec4<f32> [BuiltIn Position],
            } [Block]

            var @out: Output @PerVertex

            fn @main() {
              %position: ptr<Output, vec4<f32>> = DerefStruct @out, 1
              Store %position, vec4<f32>(1.0)
              %0: ptr<Output, vec4<f32>> = DerefStruct @out, 1
              %1: ptr<Output, f32> = DerefArray %0, 1u
              %2: f32 = Load %1
              %3: f32 = FNegate %2
              Store %1, %3
              Return
            }
        "#]]);
    }

    #[test]
    fn flips_only_the_last_stage_and_each_vertex_that_it_emits() {
        let source = r#"
            Capability Geometry
            EntryPoint Vertex @first "first" @position
            EntryPoint Geometry @last "last" @position
            var @position: Output vec4<f32> [BuiltIn Position]
            fn @first() {
              Store @position, vec4<f32>(1.0)
              Return
            }
            fn @last() {
              Store @position, vec4<f32>(2.0)
              EmitVertex
              Return
            }"#;
        Test::new(FLIP, source).unverified().gives(expect![[r#"
            Capability Geometry
            EntryPoint Vertex, @first, "first", @position
            EntryPoint Geometry, @last, "last", @position

            var @position: Output vec4<f32> [BuiltIn Position]

            fn @first() {
              Store @position, vec4<f32>(1.0)
              Return
            }

            fn @last() {
              Store @position, vec4<f32>(2.0)
              %0: ptr<Output, f32> = DerefArray @position, 1u
              %1: f32 = Load %0
              %2: f32 = FNegate %1
              Store %0, %2
              EmitVertex
              Return
            }
        "#]]);
    }
}
