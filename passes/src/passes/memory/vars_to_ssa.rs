use crate::analysis::cost::count_type_registers;
use crate::analysis::resource_types::ResourceTypes;
use crate::prelude::*;
use crate::transform::ssa_construction::promote_variables;
use std::cell::OnceCell;

/// A larger array or struct stays in memory if it needs phis: a driver expands each such phi into
/// one for every element.
const MAX_PHI_REGISTER_COUNT: u32 = 64;

/// Replaces the local variables that are only loaded and stored, whole or by element, with values
/// and phis.
#[function_pass(matches(DerefVar), function_local)]
pub fn vars_to_ssa(
    b: &mut Editor,
    /// An array or a struct of more registers stays in memory if it needs phis.
    #[option(default = MAX_PHI_REGISTER_COUNT)]
    registers: u32,
) {
    promote_variables(b, 0, |globals, ty| {
        globals.is_non_opaque_type(ty)
            && (!globals.is_aggregate(ty) || count_type_registers(globals, ty) <= registers)
    });
}

/// As `vars_to_ssa`, but also where that requires phis of resources, which are not legal until they
/// are resolved.
#[function_pass(matches(DerefVar))]
pub fn resources_to_ssa(b: &mut Editor) {
    let resources = OnceCell::new();
    promote_variables(b, 0, |globals, ty| {
        !globals.is_non_opaque_type(ty)
            && resources
                .get_or_init(|| ResourceTypes::from_globals(globals))
                .contains(ty)
    });
}
