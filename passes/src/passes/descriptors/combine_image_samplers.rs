use crate::analysis::descriptors::{DescriptorBinding, DescriptorBindings, format_descriptor};
use crate::analysis::global_uses::collect_variable_derefs;
use crate::deref::{Selector, get_deref_chain, remove_deref_if_dead};
use crate::prelude::*;
use crate::transform::variables::{remove_replaced_variables, replace_innermost_type};

/// The value of an image type's `Sampled` operand for a storage image or an input attachment.
const NOT_SAMPLED: u32 = 2;

/// Turns the images at the given bindings into combined image samplers.
///
/// Where such an image is sampled with the sampler at the same binding, the combined image sampler
/// is used, and a sampler that is then unused is deleted. It fails if a binding has a sampler but
/// no image.
#[module_pass]
pub fn combine_image_samplers(
    b: &mut Editor,
    /// Pairs of a descriptor set and a binding, such as `0:1 2:0`.
    #[option]
    bindings: &DescriptorBindings,
) -> Result<(), Diagnostic> {
    let mut derefs = collect_variable_derefs(b);
    let mut samplers = Vec::new();
    for &binding in &bindings.0 {
        let globals = b.get_globals();
        let images = find_variables(globals, binding, Op::TypeImage);
        let samplers_at_binding = find_variables(globals, binding, Op::TypeSampler);
        if let Some(&sampler) = samplers_at_binding.first()
            && images.is_empty()
            && find_variables(globals, binding, Op::TypeSampledImage).is_empty()
        {
            return Err(format!(
                "{} has no image to be combined with",
                format_descriptor(globals, sampler)
            )
            .into());
        }
        samplers.extend(samplers_at_binding);
        for image in images {
            convert_variable(b, image, derefs.entry(image))?;
        }
    }
    let mut remaining_derefs = collect_variable_derefs(b);
    samplers.retain(|&sampler| remaining_derefs.entry(sampler).is_empty());
    remove_replaced_variables(b, &samplers);
    Ok(())
}

/// The variables at `binding` whose type, inside any arrays, has the opcode `type_op`.
fn find_variables(globals: &Globals, binding: DescriptorBinding, type_op: Op) -> Vec<Var> {
    globals
        .iter_variables()
        .filter(|&var| {
            globals.get_op(var) == Op::Variable
                && DescriptorBinding::from_variable(globals, var) == Some(binding)
        })
        .filter(|&var| {
            globals
                .get_innermost_type(var)
                .is_some_and(|ty| globals.get_op(ty) == type_op)
        })
        .collect()
}

#[helper]
fn convert_variable(b: &mut Editor, var: Var, roots: &[(Func, Instr)]) -> Result<(), Diagnostic> {
    let globals = b.get_globals();
    let name = format_descriptor(globals, var);
    let value_type = globals
        .get_value_type(var)
        .expect("an image variable is typed");
    let image_type = globals
        .get_innermost_type(var)
        .expect("an image variable is typed");
    if let [_, dimension, _, _, _, sampled, ..] = globals.get_operands(image_type)
        && (sampled.as_literal() == Some(NOT_SAMPLED)
            || dimension.as_literal() == Some(Dim::Buffer.0))
    {
        return Err(format!("{name} is not an image that can be sampled").into());
    }
    let combined_type = b.intern_type(Op::TypeSampledImage, &[image_type.into()]);
    b.set_value_type(
        var,
        replace_innermost_type(b, value_type, combined_type),
        None,
    );
    for &(func, root) in roots {
        b.enter(func);
        let mut pending = vec![root];
        while let Some(instr) = pending.pop() {
            match b.get_op(instr) {
                Op::DerefVar | Op::DerefArray => {
                    b.set_type(
                        instr,
                        replace_innermost_type(b, b.get_type(instr), combined_type),
                    );
                    pending.extend(b.iter_users(instr));
                }
                Op::Load if b.get_type(instr) == image_type => {
                    convert_load(b, instr, combined_type)
                }
                op => {
                    let message = format!("cannot convert {name}, which a {op} uses; run -O first");
                    return Err(Diagnostic::new(message).with_instr(instr));
                }
            }
        }
    }
    Ok(())
}

#[helper]
fn convert_load(b: &mut Editor, load: Instr, combined_type: Type) {
    let image_type = b.get_type(load);
    b.set_type(load, combined_type);
    let mut image_uses = Vec::new();
    for used in b.iter_uses(load).collect::<Vec<_>>() {
        if b.get_op(used.user) == Op::SampledImage
            && let Some(sampler) = b.get_def_with_op(b.get_arg(used.user, 1), Op::Load)
            && is_same_descriptor(b.as_view(), b.get_arg(load, 0), b.get_arg(sampler, 0))
        {
            b.replace_instr(used.user, load);
            if !b.is_used(sampler) {
                let pointer = b.get_arg(sampler, 0);
                b.remove(sampler);
                remove_deref_if_dead(b, pointer);
            }
        } else {
            image_uses.push(used);
        }
    }
    for Use { user, position } in image_uses {
        b.set_cursor_before(user);
        let image = b.build_instr(Op::Image, image_type, &[load.into()]);
        b.set_flags(image, b.flags(image) | b.flags(load) & Flags::NON_UNIFORM);
        b.set_operand(user, position, image);
    }
}

/// Whether two pointers have the same set, binding and array indices.
fn is_same_descriptor(ir: View<'_>, image: Value, sampler: Value) -> bool {
    let get_binding =
        |pointer| DescriptorBinding::from_variable(ir.globals, ir.get_root_variable(pointer)?);
    let iter_selectors = |pointer| {
        get_deref_chain(ir, pointer)
            .into_iter()
            .map(|deref| Selector::from_deref(ir, deref))
    };
    get_binding(image) == get_binding(sampler) && iter_selectors(image).eq(iter_selectors(sampler))
}
