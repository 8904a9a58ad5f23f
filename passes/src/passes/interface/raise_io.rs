use crate::analysis::varyings::COMPONENTS_PER_LOCATION;
use crate::io::{get_lowered_accesses, raise_access};
use crate::prelude::*;
use std::collections::BTreeMap;

/// Turns lowered I/O into accesses to variables again. A variable is declared for each accessed
/// location that has none.
#[module_pass]
pub fn raise_io(b: &mut Editor) -> Result<(), Diagnostic> {
    let functions = b.collect_functions();
    if functions
        .iter()
        .all(|&func| get_lowered_accesses(b.get_function_view(func)).is_empty())
    {
        return Ok(());
    }
    let mut interface = b.compute_interface();
    for entry in 0..b.get_globals().get_header().entry_points.len() {
        if declare_missing_variables(b, entry, &interface)? {
            interface = b.compute_interface();
        }
    }
    for func in functions {
        b.enter(func);
        for (instr, _) in get_lowered_accesses(b.as_view()) {
            raise_access(b, instr, &interface)?;
        }
    }
    Ok(())
}

/// Declares a scalar or a vector for each location that an entry point accesses but does not
/// declare.
#[helper]
fn declare_missing_variables(
    b: &mut Editor,
    entry: usize,
    interface: &Interface,
) -> Result<bool, Diagnostic> {
    let mut missing = BTreeMap::new();
    for &func in interface.get_functions(entry) {
        for (_, access) in get_lowered_accesses(b.get_function_view(func)) {
            if let (Slot::Location(location), Some(shape)) =
                (access.base, b.get_globals().get_shape(access.ty))
                && interface
                    .locate_access(b.get_globals(), func, &access)
                    .is_none()
            {
                let is_unused = interface
                    .find_elements_at_slot(b.get_globals(), entry, access.is_output(), access.base)
                    .next()
                    .is_none();
                let scalar = b.get_globals().get_scalar_type(access.ty);
                let end = access.component.saturating_add(shape.rows.into());
                let declared = missing
                    .entry((access.is_output(), location))
                    .or_insert((scalar, end));
                let is_declarable = b.get_bits(access.offset) == Some(0)
                    && access.vertex.is_none()
                    && shape.scalar.get_bit_width() <= 32;
                if !(is_unused
                    && is_declarable
                    && declared.0 == scalar
                    && end <= COMPONENTS_PER_LOCATION)
                {
                    return Err(format!(
                        "an access to location {location} matches no variable, and none can be declared for it"
                    )
                    .into());
                }
                declared.1 = declared.1.max(end);
            }
        }
    }
    let is_fragment =
        b.get_globals().get_header().entry_points[entry].model == ExecutionModel::Fragment;
    for (&(is_output, location), &(scalar, count)) in &missing {
        let class = if is_output {
            StorageClass::Output
        } else {
            StorageClass::Input
        };
        let var = b.add_variable(class, b.intern_vector_type(scalar, count));
        b.set_decoration(var, None, Decoration::Location, &[location]);
        if is_fragment && !is_output && b.get_globals().get_op(scalar) == Op::TypeInt {
            b.set_decoration(var, None, Decoration::Flat, &[]);
        }
        b.add_to_interface(entry, var);
    }
    Ok(!missing.is_empty())
}
