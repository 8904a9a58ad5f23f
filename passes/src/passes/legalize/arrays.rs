//! HLSL has arrays of arrays of resources. A Vulkan descriptor array has one dimension.

use crate::analysis::global_uses::collect_variable_derefs;
use crate::analysis::resource_types::{get_array_element, is_nested_resource_array};
use crate::prelude::*;

/// A load of a whole array with more resources is not expanded into a load of each.
const MAX_EXPANDED_ELEMENT_COUNT: u32 = 1 << 12;

/// Turns each array of arrays of descriptors into one array in row-major order, with the same binding.
#[module_pass]
pub fn flatten_resource_arrays(b: &mut Editor) {
    let globals = b.get_globals();
    let variables: Vec<Var> = globals
        .iter_variables()
        .filter(|&var| is_nested_resource_array(globals, var))
        .collect();
    if variables.is_empty() {
        return;
    }
    let mut derefs = collect_variable_derefs(b);
    for var in variables {
        flatten_variable(b, var, derefs.entry(var));
    }
}

/// The number of resources in an array, which is a constant times specialization constants.
struct ResourceCount {
    fixed_factor: u32,
    specializable_lengths: Vec<Const>,
}

impl ResourceCount {
    /// Returns `None` if `ty` has a runtime array, or if the fixed factor overflows.
    fn from_type(globals: &Globals, mut ty: Type) -> Option<Self> {
        let mut count = ResourceCount {
            fixed_factor: 1,
            specializable_lengths: Vec::new(),
        };
        while let Some(element) = get_array_element(globals, ty) {
            match globals.get_type_kind(ty) {
                TypeKind::Array { length, .. } if globals.is_specializable(length) => {
                    count.specializable_lengths.push(length)
                }
                _ => {
                    let length = globals.get_element_count(ty)?;
                    count.fixed_factor = count.fixed_factor.checked_mul(length)?
                }
            }
            ty = element;
        }
        Some(count)
    }
}

/// `count` as a 32-bit unsigned constant, which is specializable if a length is.
#[helper]
fn intern_resource_count(b: &mut Editor, count: &ResourceCount) -> Const {
    let mut product = b.intern_uint(count.fixed_factor);
    let ty = b.get_type(product);
    for &length in &count.specializable_lengths {
        // Before SPIR-V 1.4, a specialization constant of a shader cannot use `UConvert`.
        let factor = match b.get_globals().get_scalar_width(b.get_type(length)) {
            Some(32) => length,
            _ => b.intern_spec_operation(Op::SConvert, ty, &[length]),
        };
        product = b.intern_spec_operation(Op::IMul, ty, &[product, factor]);
    }
    product
}

/// Whether every use of `deref` selects a single resource in the end, or loads a bounded number of them.
fn can_flatten_uses(ir: View<'_>, deref: Instr) -> bool {
    let Some(array) = ir
        .get_pointee_type(deref)
        .filter(|&ty| get_array_element(ir.globals, ty).is_some())
    else {
        return true;
    };
    ir.iter_users(deref).all(|user| match ir.get_op(user) {
        Op::DerefArray => can_flatten_uses(ir, user),
        Op::Load => ResourceCount::from_type(ir.globals, array).is_some_and(|count| {
            count.specializable_lengths.is_empty()
                && count.fixed_factor <= MAX_EXPANDED_ELEMENT_COUNT
        }),
        _ => false,
    })
}

#[helper]
fn flatten_variable(b: &mut Editor, var: Var, derefs: &[(Func, Instr)]) -> Option<()> {
    let globals = b.get_globals();
    let nested_type = globals.get_value_type(var)?;
    let resource_type = globals.get_innermost_type(var)?;

    if globals.get_op(var) != Op::Variable
        || !derefs
            .iter()
            .all(|&(func, deref)| can_flatten_uses(b.get_function_view(func), deref))
    {
        return None;
    }
    let flat_type = if globals.get_op(nested_type) == Op::TypeRuntimeArray {
        ResourceCount::from_type(globals, globals.get_element_type(nested_type, 0)?)?;
        b.add_distinct_type(Op::TypeRuntimeArray, &[resource_type.into()])
    } else {
        let count = ResourceCount::from_type(globals, nested_type)?;
        let length = intern_resource_count(b, &count);
        b.intern_type(Op::TypeArray, &[resource_type.into(), length.into()])
    };
    b.set_value_type(var, flat_type, None);
    for &(func, deref) in derefs {
        b.enter(func);
        b.set_type(deref, b.get_globals().get_type(var));
        let row = Row {
            array: deref,
            offset: b.intern_uint(0).into(),
            flags: Flags::empty(),
        };
        rewrite_uses(b, deref, nested_type, row);
    }
    Some(())
}

/// Where a nested array starts within the flat one.
#[derive(Clone, Copy)]
struct Row {
    /// The deref of the flat array.
    array: Instr,
    offset: Value,
    /// `NON_UNIFORM` if any index so far is.
    flags: Flags,
}

/// Rewrites the uses of `deref`, which points to a nested array of type `ty` that starts at `row`.
#[helper]
fn rewrite_uses(b: &mut Editor, deref: Instr, ty: Type, row: Row) {
    let element = get_array_element(b.get_globals(), ty).expect("`ty` is an array");
    for user in b.iter_users(deref).collect::<Vec<_>>() {
        b.set_cursor_before(user);
        let mut row = Row {
            flags: row.flags | (b.flags(user) & Flags::NON_UNIFORM),
            ..row
        };
        if b.get_op(user) == Op::Load {
            b.replace_instr(user, load_elements(b, ty, row));
            continue;
        }
        let index = b.get_arg(user, 1);
        row.flags |= index
            .as_instr()
            .map_or(Flags::empty(), |def| b.flags(def) & Flags::NON_UNIFORM);
        let row = advance_row(b, row, index, element);
        if get_array_element(b.get_globals(), element).is_some() {
            rewrite_uses(b, user, element, row);
            b.remove(user);
        } else {
            b.set_operands(user, &[row.array.into(), row.offset.into()]);
            b.set_flags(user, b.flags(user) | row.flags);
        }
    }
}

/// The start of element `index` of `row`, whose elements have the type `element`.
#[helper]
fn advance_row(b: &mut Editor, row: Row, index: Value, element: Type) -> Row {
    let count = ResourceCount::from_type(b.get_globals(), element)
        .expect("inner dimensions were checked to have a length");
    let stride = intern_resource_count(b, &count);
    let index_type = b.get_type(row.offset);
    let index = if b.get_globals().get_scalar_width(b.get_type(index)) == Some(32) {
        index
    } else {
        b.build_instr(Op::UConvert, index_type, &[index.into()])
            .into()
    };
    let scaled = b.build_instr(Op::IMul, index_type, &[index.into(), stride.into()]);
    let offset = b.build_instr(Op::IAdd, index_type, &[row.offset.into(), scaled.into()]);
    b.set_flags(offset, b.flags(offset) | row.flags);
    Row {
        offset: offset.into(),
        ..row
    }
}

/// Builds the value of type `ty` that starts at `row`, from a load of each resource.
#[helper]
fn load_elements(b: &mut Editor, ty: Type, row: Row) -> Value {
    let Some(element) = get_array_element(b.get_globals(), ty) else {
        let pointer = b.deref_element(row.array, row.offset);
        let resource = b.load(pointer);
        for instr in [pointer, resource].into_iter().filter_map(Value::as_instr) {
            b.set_flags(instr, b.flags(instr) | row.flags);
        }
        return resource;
    };
    let mut elements = Vec::new();
    for index in 0..b.get_globals().get_element_count(ty).unwrap_or(0) {
        let element_row = advance_row(b, row, b.intern_uint(index).into(), element);
        elements.push(load_elements(b, element, element_row));
    }
    b.construct(ty, &elements)
}
