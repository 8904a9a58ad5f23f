use crate::deref::get_deref_chain;
use crate::prelude::*;
use crate::transform::copies::lower_copy;
use crate::transform::copies::{MAX_COPY_ELEMENT_COUNT, deduct_element_count};
use smallvec::SmallVec;

/// Replaces the accesses to input and output variables with `LoadInput`, `LoadOutput` and
/// `StoreOutput` of scalars and vectors, by slot and component. The variables remain declared, and
/// built-in inputs are not lowered.
#[module_pass(ensures(lowered_io))]
pub fn lower_io(b: &mut Editor) -> Result<(), Diagnostic> {
    let interface = b.compute_interface();
    for entry in 0..b.get_globals().get_header().entry_points.len() {
        interface
            .get_variables(entry)
            .iter()
            .for_each(|&var| b.add_to_interface(entry, var));
    }
    for func in b.collect_functions() {
        b.enter(func);
        let is_io = |root: &(Var, Instr)| {
            b.get_globals()
                .get_mode(root.0)
                .intersects(Modes::INPUT | Modes::OUTPUT)
        };
        for (_, root) in b.iter_variable_derefs().filter(is_io).collect::<Vec<_>>() {
            lower_deref_uses(b, root, &interface)?;
        }
    }
    Ok(())
}

/// Lowers all transitive users of `deref`, and deletes it.
#[helper]
fn lower_deref_uses(b: &mut Editor, deref: Instr, interface: &Interface) -> Result<(), Diagnostic> {
    while let Some(user) = b.get_newest_user(deref) {
        b.set_cursor_at(user);
        match user {
            _ if b.is_element_deref(user) => lower_deref_uses(b, user, interface)?,
            CopyObject(_) | DerefCast(_) if b.get_type(user) == b.get_type(deref) => {
                b.replace_with(deref)
            }
            CopyMemory(..) => lower_copy(b, user)?,
            Modf(..) | Frexp(..) => {
                let temporary = b.add_local(
                    b.get_pointee_type(deref)
                        .expect("a stage variable has a typed pointer"),
                    None,
                    AnnotationList::NONE,
                );
                b.set_operand(user, 1, temporary);
                b.set_cursor_after(user);
                b.store(deref, b.load(temporary));
            }
            _ => lower_access(b, user, deref, interface).map_err(|error| error.with_instr(user))?,
        }
    }
    if !b.is_removed(deref) {
        b.remove(deref);
    }
    Ok(())
}

/// The path to an element of a variable, and the operation on it.
#[derive(Clone)]
struct VariableAccess {
    var: Var,
    ty: Type,
    members: SmallVec<u32, 4>,
    indices: SmallVec<Value, 4>,
    component_index: Option<Value>,
    op: Op,
}

#[helper]
fn lower_access(
    b: &mut Editor,
    access: Instr,
    deref: Instr,
    interface: &Interface,
) -> Result<(), Diagnostic> {
    let op = match b.get_op(access) {
        Op::Load | Op::Store if b.is_volatile(access) => {
            return Err("a volatile input or output cannot be lowered".into());
        }
        Op::Load if b.get_modes(deref) == Modes::OUTPUT => Op::LoadOutput,
        Op::Load => Op::LoadInput,
        Op::Store if b.get_arg(access, 0) == deref => Op::StoreOutput,
        op if let Some(row) = IoAccess::INTERPOLATIONS.iter().find(|row| row.0 == op) => row.1,
        Op::FunctionCall => {
            return Err(
                "a pointer to an input or output is passed to a call; run `inline` first".into(),
            );
        }
        op => return Err(format!("{op} needs a pointer to an input or output").into()),
    };
    let typed = b
        .get_root_variable(deref)
        .and_then(|var| Some((var, b.get_globals().get_value_type(var)?)));
    let (var, ty) = typed.ok_or("an untyped input or output cannot be lowered")?;
    let mut target = VariableAccess {
        var,
        ty,
        members: SmallVec::new(),
        indices: SmallVec::new(),
        component_index: None,
        op,
    };
    for link in get_deref_chain(b.as_view(), deref.into()) {
        match link {
            DerefArray(_, component_index)
                if b.get_globals().get_op(target.ty) == Op::TypeVector =>
            {
                target.component_index = Some(component_index);
                break;
            }
            DerefArray(_, index) => target.indices.push(index),
            _ => target.members.push(b.get_literal(link, 1)),
        }
        target.ty = b
            .get_pointee_type(link)
            .expect("a stage variable has a typed pointer");
    }
    deduct_element_count(b.get_globals(), target.ty, 1, &mut { MAX_COPY_ELEMENT_COUNT }).ok_or_else(|| {
        format!("an input or output that is accessed as a whole must have a known size, of at most {MAX_COPY_ELEMENT_COUNT} elements")
    })?;
    let argument = if b.get_op(access) == Op::Load {
        None
    } else {
        b.iter_args(access).nth(1)
    };
    match lower_composite_access(b, &target, argument, interface)? {
        Some(value) => b.replace_instr(access, value),
        None => b.remove(access),
    }
    Ok(())
}

/// Builds the accesses to each scalar or vector in `target`, and returns the loaded value.
#[helper]
fn lower_composite_access(
    b: &mut Editor,
    target: &VariableAccess,
    argument: Option<Value>,
    interface: &Interface,
) -> Result<Option<Value>, Diagnostic> {
    if b.get_globals().get_op(target.ty) == Op::TypeVector {
        return lower_element_access(b, target, argument, interface);
    }
    let Some(count) = b.get_globals().get_element_count(target.ty) else {
        return lower_element_access(b, target, argument, interface);
    };
    let mut values = Vec::new();
    for index in 0..count {
        let mut element_access = VariableAccess {
            ty: b
                .get_globals()
                .get_element_type(target.ty, index)
                .expect("the index is below the element count"),
            ..target.clone()
        };
        match b.get_globals().get_op(target.ty) {
            Op::TypeStruct => element_access.members.push(index),
            _ => element_access.indices.push(b.intern_uint(index).into()),
        }
        let stored = argument.map(|composite| b.extract(composite, &[index]));
        values.extend(lower_composite_access(
            b,
            &element_access,
            stored,
            interface,
        )?);
    }
    Ok((target.op != Op::StoreOutput).then(|| b.construct(target.ty, &values)))
}

#[helper]
fn lower_element_access(
    b: &mut Editor,
    target: &VariableAccess,
    argument: Option<Value>,
    interface: &Interface,
) -> Result<Option<Value>, Diagnostic> {
    let element = interface
        .get_elements(target.var)
        .iter()
        .find(|element| element.iter_members().eq(target.members.iter().copied()));
    let element = element.ok_or(
        "the slots of an input or output depend on a specialization constant, or are too many",
    )?;
    let mut access = IoAccess {
        argument,
        component: element.component,
        ..IoAccess::new(target.op, element.ty, element.base, b.intern_uint(0))
    };
    for (link, &index) in element
        .path
        .iter()
        .filter(|link| !matches!(link, IoPathSegment::Member(_)))
        .zip(&target.indices)
    {
        match *link {
            IoPathSegment::Element { stride } => {
                access.offset = build_scaled_sum(b, access.offset, index, stride)
            }
            _ => access.vertex = Some(index),
        }
    }
    if interface
        .locate_access(b.get_globals(), b.get_func(), &access)
        .is_none_or(|(located, ..)| located.number != element.number)
    {
        access.base = Slot::Numbered(element.number);
    }
    let scalar = b.get_globals().get_scalar_type(element.ty);
    let component_count = b.get_globals().get_element_count(element.ty).unwrap_or(1);
    let width = element.get_component_width(b.get_globals());
    let get_component_access = |component_index: u32| IoAccess {
        ty: scalar,
        component: element.component + component_index * width,
        ..access
    };
    let built = match target.component_index.map(|component_index| {
        (
            component_index,
            b.get_bits(component_index)
                .filter(|&component_index| component_index < component_count.into()),
        )
    }) {
        None => b.io(access),
        Some((_, Some(component_index))) => b.io(get_component_access(component_index as u32)),
        Some((component_index, None)) if target.op != Op::StoreOutput => {
            let composite = b.io(access);
            b.build_instr(
                Op::VectorExtractDynamic,
                scalar,
                &[composite.into(), component_index.into()],
            )
        }
        // Other invocations may be writing the other components, so the vector cannot be stored as
        // a whole.
        Some((component_index, None)) => {
            for candidate in 0..component_count {
                let blocks = b.insert_if(b.ieq(
                    component_index,
                    b.intern_splat(b.get_type(component_index), candidate.into()),
                ));
                b.io(get_component_access(candidate));
                b.set_cursor_at_start(blocks.merge);
            }
            return Ok(None);
        }
    };
    Ok((target.op != Op::StoreOutput).then_some(built.into()))
}

/// `sum + index * stride`, in 32 bits.
#[helper]
fn build_scaled_sum(b: &mut Editor, sum: Value, mut index: Value, stride: u32) -> Value {
    if let (Some(sum), Some(index)) = (b.get_bits(sum), b.get_bits(index)) {
        return b
            .intern_uint((index as u32).wrapping_mul(stride).wrapping_add(sum as u32))
            .into();
    }
    let word_type = b.intern_int_type(32, false);
    if b.get_globals().get_scalar_width(b.get_type(index)) != Some(32) {
        index = b
            .build_instr(Op::UConvert, word_type, &[index.into()])
            .into();
    }
    if stride != 1 {
        index = b
            .build_instr(
                Op::IMul,
                word_type,
                &[index.into(), b.intern_uint(stride).into()],
            )
            .into();
    }
    if b.get_bits(sum) == Some(0) {
        index
    } else {
        b.build_instr(Op::IAdd, word_type, &[sum.into(), index.into()])
            .into()
    }
}
