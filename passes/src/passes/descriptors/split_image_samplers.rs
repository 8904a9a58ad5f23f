use crate::analysis::descriptors::strip_arrays;
use crate::analysis::global_uses::collect_listing_entry_points;
use crate::prelude::*;
use crate::transform::variables::{
    append_to_name, derive_variable, remove_replaced_variables, replace_innermost_type,
};
use smallvec::SmallVec;

/// The suffixes of the names of an image and its sampler. Every pair in this pass has this order.
const NAME_SUFFIXES: [&str; 2] = ["_image", "_sampler"];

/// Replaces each combined image sampler, as a variable, an array or a parameter, with an image and a sampler.
///
/// Both keep the set and binding, which `resolve_binding_conflicts` then separates.
#[module_pass]
pub fn split_image_samplers(b: &mut Editor) -> Result<(), Diagnostic> {
    let listing_entries = collect_listing_entry_points(b.get_globals());
    let globals = b.get_globals();
    let combined: Vec<Var> = globals
        .iter_variables()
        .filter(|&var| get_image_type(globals, globals.get_type(var)).is_some())
        .collect();
    let mut variable_pairs = Table::<Var, Option<[Var; 2]>>::default();
    for &var in &combined {
        let types = split_type(
            b,
            b.get_globals()
                .get_value_type(var)
                .expect("a combined variable is typed"),
        );
        let pair = [0, 1].map(|index| derive_variable(b, var, types[index], NAME_SUFFIXES[index]));
        for entry in listing_entries.get_or_default(var) {
            pair.into_iter()
                .for_each(|new| b.add_to_interface(entry, new));
        }
        *variable_pairs.entry(var) = Some(pair);
    }
    for func in b.collect_functions() {
        b.enter(func);
        split_function(b, &variable_pairs)?;
    }
    remove_replaced_variables(b, &combined);
    Ok(())
}

/// The image type, if `ty` is a sampled image, an array of them, or a pointer to such a descriptor.
fn get_image_type(globals: &Globals, mut ty: Type) -> Option<Type> {
    if globals.get_storage_class(ty) == Some(StorageClass::UniformConstant) {
        ty = globals.get_pointee_type(ty)?;
    }
    let element = strip_arrays(globals, ty);
    if globals.get_op(element) != Op::TypeSampledImage {
        return None;
    }
    globals.get_operands(element)[0].as_type()
}

#[helper]
fn split_type(b: &mut Editor, ty: Type) -> [Type; 2] {
    let image = get_image_type(b.get_globals(), ty).expect("`ty` is combined");
    let sampler = b.intern_type(Op::TypeSampler, &[]);
    [image, sampler].map(|element| replace_innermost_type(b, ty, element))
}

#[helper]
fn split_function(
    b: &mut Editor,
    variable_pairs: &Table<Var, Option<[Var; 2]>>,
) -> Result<(), Diagnostic> {
    let mut pairs = Table::<Instr, Option<[Value; 2]>>::default();
    let mut replaced = Vec::new();
    let instrs: Vec<Instr> = b
        .block_index()
        .order()
        .iter()
        .flat_map(|&block| b.instrs(block))
        .collect();
    for instr in instrs {
        if b.get_op(instr) == Op::FunctionCall {
            split_arguments(b, instr, &pairs)?;
        } else if get_image_type(b.get_globals(), b.get_type(instr)).is_some()
            && let Some(pair) = split_instr(b, instr, variable_pairs, &pairs)
        {
            *pairs.entry(instr) = Some(pair);
            replaced.push(instr);
        }
    }
    let has_split_parameter = replaced
        .iter()
        .any(|&instr| b.get_op(instr) == Op::FunctionParameter);
    for instr in replaced.into_iter().rev() {
        if let Some(user) = b.get_newest_user(instr) {
            let ty = b.get_type(instr);
            if b.get_globals().get_op(ty) != Op::TypeSampledImage {
                return Err(make_unsupported_use_error(user));
            }
            let pair = pairs[instr].expect("a replaced instruction has a pair");
            b.set_cursor_before(instr);
            b.replace_uses(
                instr,
                b.build_instr(Op::SampledImage, ty, &pair.map(Operand::from)),
            );
        }
        b.remove(instr);
    }
    if has_split_parameter {
        let old_signature = b.get_globals().get_signature(b.get_func());
        old_signature
            .into_iter()
            .for_each(|signature| b.release_decl(signature.into()));
        b.update_signature(b.get_globals().get_type(b.get_func()));
    }
    Ok(())
}

fn make_unsupported_use_error(user: Instr) -> Diagnostic {
    Diagnostic::new("cannot split a combined image sampler that is stored or selected; run --legalize-hlsl first").with_instr(user)
}

/// Builds the image and the sampler that replace `instr`, if it derives from a variable or a parameter.
#[helper]
fn split_instr(
    b: &mut Editor,
    instr: Instr,
    variable_pairs: &Table<Var, Option<[Var; 2]>>,
    pairs: &Table<Instr, Option<[Value; 2]>>,
) -> Option<[Value; 2]> {
    let types = split_type(b, b.get_type(instr));
    let mut operands: SmallVec<Operand, 4> = b.get_operands(instr).into();
    match b.get_op(instr) {
        Op::DerefVar => Some(
            variable_pairs
                .get_or_default(operands[0].as_var()?)?
                .map(|var| b.deref_resource(var)),
        ),
        Op::FunctionParameter => Some([0, 1].map(|index| {
            let param = b.add_parameter(instr, types[index]);
            b.set_instr_annotations(
                param,
                append_to_name(b, b.get_annotations(instr), NAME_SUFFIXES[index]),
            );
            b.set_flags(param, b.flags(instr));
            param.into()
        })),
        Op::DerefArray | Op::DerefCast | Op::Load | Op::CompositeExtract | Op::CopyObject => {
            let sources = pairs.get_or_default(operands[0].as_instr()?)?;
            b.set_cursor_before(instr);
            Some([0, 1].map(|index| {
                operands[0] = sources[index].into();
                let copy = b.duplicate_instr(instr, &operands);
                b.set_type(copy, types[index]);
                copy.into()
            }))
        }
        _ => None,
    }
}

#[helper]
fn split_arguments(
    b: &mut Editor,
    call: Instr,
    pairs: &Table<Instr, Option<[Value; 2]>>,
) -> Result<(), Diagnostic> {
    let callee = b.get_operands(call)[0];
    if callee
        .as_func()
        .is_some_and(|callee| b.get_function_view(callee).is_import())
    {
        return Ok(());
    }
    let mut operands = vec![callee];
    for argument in b.iter_args(call) {
        if get_image_type(b.get_globals(), b.get_type(argument)).is_none() {
            operands.push(argument.into());
        } else if let Some(pair) = argument
            .as_instr()
            .and_then(|def| pairs.get_or_default(def))
        {
            operands.extend(pair.map(Operand::from));
        } else if let Some(sampled_image) = b.get_def_with_op(argument, Op::SampledImage) {
            operands.extend(b.get_operands(sampled_image));
        } else {
            return Err(make_unsupported_use_error(call));
        }
    }
    b.set_operands(call, &operands);
    Ok(())
}
