use crate::prelude::*;

/// Decorates `Flat` the fragment inputs that have the default interpolation, as
/// `glShadeModel(GL_FLAT)` does.
#[module_pass(validated, changes_behavior)]
pub fn lower_flatshade(
    b: &mut Editor,
    /// A mask with one bit for the location of each colour input.
    #[option(default = u32::MAX)]
    locations: u32,
) {
    let qualifiers = [
        Decoration::NoPerspective,
        Decoration::PerVertexKHR,
        Decoration::ExplicitInterpAMD,
    ];
    let entries = b.get_globals().get_header().entry_points.clone();
    // A variable that is also a vertex attribute cannot be `Flat`.
    let mut is_attribute = Table::<Var, bool>::default();
    for entry in entries
        .iter()
        .filter(|entry| entry.model == ExecutionModel::Vertex)
    {
        entry
            .interface
            .iter()
            .for_each(|&var| *is_attribute.entry(var) = true);
    }
    for entry in entries {
        for var in entry.interface {
            let globals = b.get_globals();
            if entry.model == ExecutionModel::Fragment
                && globals.get_mode(var) == Modes::INPUT
                && !is_attribute.get_or_default(var)
                && let Some(location) = globals.get_decoration_word(var, None, Decoration::Location)
                && locations.unbounded_shr(location) & 1 != 0
                && !qualifiers
                    .iter()
                    .any(|&qualifier| globals.is_decorated(var, qualifier))
            {
                b.set_decoration(var, None, Decoration::Flat, &[]);
            }
        }
    }
}
