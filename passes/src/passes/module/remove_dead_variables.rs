use crate::analysis::call_graph::find_declaration_references;
use crate::prelude::*;

/// Deletes the global variables that no code references, and releases unused types and constants.
///
/// Stage inputs and outputs, ray payloads and specialization constants are preserved.
#[module_pass]
pub fn remove_dead_variables(
    b: &mut Editor,
    /// Keep unused descriptors and push constants.
    #[option(default = false)]
    keep_bindings: bool,
    /// Keep every variable in an entry point's interface.
    #[option(default = false)]
    keep_interface: bool,
) {
    let binding_modes = Modes::UNIFORM | Modes::UBO | Modes::SSBO | Modes::PUSH_CONSTANT;
    let removable_modes = Modes::PRIVATE
        | Modes::SHARED
        | if keep_bindings {
            Modes::empty()
        } else {
            binding_modes
        };
    let globals = b.get_globals();
    let mut is_needed = Table::<Var, bool>::with_value(globals.get_decl_count(), false);
    find_declaration_references(globals)
        .filter_map(Operand::as_var)
        .for_each(|var| is_needed[var] = true);
    if keep_interface {
        for entry in &globals.get_header().entry_points {
            entry
                .interface
                .iter()
                .for_each(|&var| is_needed[var] = true);
        }
    }
    // Workgroup blocks alias each other, so the initializer of one initializes the others.
    let initializes_aliases = |var| {
        globals.get_mode(var) == Modes::SHARED
            && globals.get_initializer(var).is_some()
            && globals
                .get_innermost_type(var)
                .is_none_or(|ty| globals.is_decorated(ty, Decoration::Block))
    };
    let is_exported = |var| globals.is_decorated(var, Decoration::LinkageAttributes);
    globals
        .iter_variables()
        .filter(|&var| {
            !removable_modes.contains(globals.get_mode(var))
                || is_exported(var)
                || initializes_aliases(var)
        })
        .for_each(|var| is_needed[var] = true);

    // The writer adds the variables that an entry point's code uses back to its interface.
    for entry in 0..b.get_globals().get_header().entry_points.len() {
        b.retain_interface(entry, |var| is_needed[var]);
    }
    for func in b.collect_functions() {
        b.get_function_view(func)
            .iter_variable_derefs()
            .for_each(|root| is_needed[root.0] = true);
    }
    for var in b
        .get_globals()
        .iter_variables()
        .filter(|&var| !is_needed[var])
        .collect::<Vec<_>>()
    {
        b.remove_variable(var);
    }
    for decl in b.get_globals().iter_decls() {
        if is_removable_decl(b.get_globals(), decl) {
            b.release_decl(decl);
        }
    }
}

fn is_removable_decl(globals: &Globals, decl: Decl) -> bool {
    match globals.get_op(decl) {
        Op::Undef | Op::ExtInstImport => true,
        Op::SpecConstant => false,
        op if op.get_class() == Class::Constant => !globals.is_decorated(decl, Decoration::BuiltIn),
        op => op.get_class() == Class::Type,
    }
}
