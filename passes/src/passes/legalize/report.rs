use crate::analysis::interface_legality::find_illegal_interface_variables;
use crate::analysis::resource_types::ResourceTypes;
use crate::analysis::resource_types::is_nested_resource_array;
use crate::analysis::texel_offset::TexelOffset;
use crate::prelude::*;

const VULKAN_REQUIREMENT: &str =
    "Vulkan needs each use to name one resource, or to index one array of them";

/// How many of the selected resources an error message lists, which keeps it short.
const MAX_LISTED_NAME_COUNT: usize = 4;

/// Fails if a resource is still stored in a variable or selected at run time, or if a pointer still
/// has the wrong type.
///
/// It also fails on an array of arrays of descriptors, an illegal input or output, and a computed texel offset.
#[module_pass]
pub fn require_legal_resources(b: &mut Editor) -> Result<(), Diagnostic> {
    let resources = ResourceTypes::from_globals(b.get_globals());
    for func in b.collect_functions() {
        let ir = b.get_function_view(func);
        if let Some(message) = ir
            .iter_all_instrs()
            .find_map(|instr| describe_illegal_instr(ir, instr, &resources))
        {
            let prefix = ir.globals.get_name(func).map_or(String::new(), |name| {
                format!("in `{}`, ", name.escape_debug())
            });
            return Err(Diagnostic::new(prefix + &message));
        }
    }
    require_legal_variables(b.get_globals())
}

fn require_legal_variables(globals: &Globals) -> Result<(), Diagnostic> {
    let format_name = |var| {
        globals
            .get_name(var)
            .map_or("a variable".to_string(), |name| {
                format!("`{}`", name.escape_debug())
            })
    };
    if let Some(var) = globals
        .iter_variables()
        .find(|&var| is_nested_resource_array(globals, var))
    {
        return Err(Diagnostic::new(format!(
            "{} is an array of arrays of resources that cannot be flattened: an inner dimension has no length, or a row is used as a whole",
            format_name(var)
        )));
    }
    match find_illegal_interface_variables(globals).first() {
        Some(&(var, rule)) => Err(Diagnostic::new(format!(
            "{} is used, but is not a legal input or output for Vulkan: {rule}",
            format_name(var)
        ))),
        None => Ok(()),
    }
}

fn describe_illegal_instr(ir: View<'_>, instr: Instr, resources: &ResourceTypes) -> Option<String> {
    let get_quoted_name = |var| {
        ir.globals
            .get_name(var)
            .map(|name| format!("`{}`", name.escape_debug()))
    };
    match ir.get_op(instr) {
        Op::DerefVar => {
            let var = ir.get_operands(instr)[0]
                .as_var()
                .filter(|&var| resources.is_resource_variable(ir.globals, var) && ir.is_used(instr))?;
            let name = get_quoted_name(var).unwrap_or("a variable".to_string());
            Some(format!(
                "which resource {name} contains is not known until run time; {VULKAN_REQUIREMENT}"
            ))
        }
        Op::Phi | Op::Select if resources.contains(ir.get_type(instr)) => {
            let get_pointer = |source| {
                ir.get_def_with_op(source, Op::Load)
                    .map_or(source, |load| ir.get_arg(load, 0))
            };
            let names: Vec<String> = ir
                .iter_args(instr)
                .filter_map(|source| get_quoted_name(ir.get_root_variable(get_pointer(source))?))
                .take(MAX_LISTED_NAME_COUNT)
                .collect();
            let name_list = if names.is_empty() {
                String::new()
            } else {
                format!(" ({})", names.join(", "))
            };
            Some(format!("a resource is selected at run time{name_list}; {VULKAN_REQUIREMENT}"))
        }
        Op::DerefCast
            if ir.get_pointee_type(instr) != ir.get_pointee_type(ir.get_arg(instr, 0))
                && ir.get_modes(instr) != Modes::GLOBAL =>
        {
            Some(
                "a pointer is cast to a pointee type with another layout, which cannot be converted"
                    .to_string(),
            )
        }
        _ if TexelOffset::find_illegal(ir, instr).is_some() => Some(
            "a texel offset is not known until run time; Vulkan allows that only for gathers"
                .to_string(),
        ),
        _ => None,
    }
}
