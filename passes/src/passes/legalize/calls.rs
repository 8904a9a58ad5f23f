use crate::analysis::call_graph::{find_callees, find_external_functions, sort_bottom_up};
use crate::analysis::resource_types::ResourceTypes;
use crate::analysis::resource_types::points_to_nested_array;
use crate::prelude::*;

/// Removes `DontInline` from the functions that pass resources or receive pointers of the wrong
/// type.
#[module_pass]
pub fn force_inline_resources(b: &mut Editor) {
    let resources = ResourceTypes::from_globals(b.get_globals());
    let roots = find_external_functions(b.get_globals());
    let functions = sort_bottom_up(b, &roots);
    let mut must_inline = Table::<Func, bool>::default();
    let mut references_private = Table::<Func, bool>::default();
    for &func in &functions {
        let ir = b.get_function_view(func);
        let is_private = |var| {
            ir.globals.get_mode(var) == Modes::PRIVATE
                && resources.is_resource_variable(ir.globals, var)
        };
        *references_private.entry(func) = ir.iter_variable_derefs().any(|root| is_private(root.0))
            || find_callees(ir).any(|callee| references_private.get_or_default(callee));
        *must_inline.entry(func) |= references_private.get_or_default(func)
            || resources.contains(ir.globals.get_type(func));
        for call in ir
            .iter_all_instrs()
            .filter(|&instr| ir.get_op(instr) == Op::FunctionCall)
        {
            let Some(callee) = ir.get_operands(call)[0].as_func() else {
                continue;
            };
            let mut pairs = ir.get_operands(call)[1..]
                .iter()
                .filter_map(|arg| arg.as_value())
                .zip(b.get_function_view(callee).body.iter_params());
            *must_inline.entry(callee) |= pairs.any(|(argument, param)| {
                ir.get_type(argument) != b.get_function_view(callee).get_type(param)
                    || !can_pass_argument(ir, argument, &resources)
            });
        }
    }
    for func in functions
        .into_iter()
        .filter(|&func| must_inline.get_or_default(func))
    {
        let control = b.get_globals().get_function_control(func);
        b.set_function_control(
            func,
            FunctionControl(control.0 & !FunctionControl::DontInline.0),
        );
    }
}

fn can_pass_argument(ir: View<'_>, argument: Value, resources: &ResourceTypes) -> bool {
    if points_to_nested_array(ir, argument) {
        return false;
    }
    let ty = ir.get_type(argument);
    if !resources.contains(ty) {
        return true;
    }
    let Some(pointee) = ir.get_pointee_type(argument) else {
        return !ir.globals.is_aggregate(ty);
    };
    let is_variable_or_parameter = matches!(
        ir.get_def_op(argument),
        Op::DerefVar | Op::FunctionParameter
    );
    let modes = ir.get_modes(argument);
    modes == Modes::UNIFORM
        || is_variable_or_parameter
            && !resources.contains(pointee)
            && (Modes::FUNCTION | Modes::PRIVATE | Modes::SHARED).contains(modes)
}
