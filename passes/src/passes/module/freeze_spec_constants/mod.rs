//! Freezing specialization constants.

mod workgroup_size;

use crate::prelude::*;
use crate::transform::fold::evaluate_op;
use smallvec::SmallVec;
use workgroup_size::check_workgroup_sizes;

/// Turns each specialization constant into a regular constant with its default value, and evaluates
/// those that depend on them.
#[module_pass]
pub fn freeze_spec_constants(b: &mut Editor) -> Result<(), Diagnostic> {
    let mut values = Table::<Const, Option<Const>>::default();
    let mut insert_budget = BASE_INSERT_BUDGET + b.get_globals().get_decl_count();
    for decl in b.get_globals().iter_decls() {
        let globals = b.get_globals();
        if let Some(constant) = globals
            .get_decl_operand(decl)
            .as_constant()
            .filter(|&constant| globals.is_specializable(constant))
        {
            if let Some(remaining) =
                insert_budget.checked_sub(count_copied_constituents(globals, constant))
            {
                insert_budget = remaining;
                *values.entry(constant) = evaluate_spec_constant(b, constant, &values);
            }
        } else if let (Op::TypeArray | Op::TypeVectorIdEXT, [_, length]) =
            (globals.get_op(decl), globals.get_operands(decl))
            && let Some(length) = length
                .as_constant()
                .and_then(|length| values.get_or_default(length))
            && let Sint(count @ ..=0) = length
        {
            return Err(Diagnostic::new(format!(
                "the specialization constants give an array or a vector {count} elements"
            )));
        }
    }
    check_workgroup_sizes(b.get_globals(), &values)?;
    check_constant_data(b.get_globals(), &values)?;
    b.freeze_constants(&values);
    Ok(())
}

/// Fails if `values` give an array of constant data a length that its words do not fill exactly.
fn check_constant_data(
    globals: &Globals,
    values: &Table<Const, Option<Const>>,
) -> Result<(), Diagnostic> {
    for decl in globals.iter_decls() {
        if matches!(
            globals.get_op(decl),
            Op::ConstantDataKHR | Op::SpecConstantDataKHR
        ) && let TypeKind::Array { element, length } =
            globals.get_type_kind(globals.get_type(decl))
            && let Some(length) = values
                .get_or_default(length)
                .and_then(|value| globals.get_bits(value))
            && let Some(width) = globals.get_scalar_width(element)
        {
            let word_count = globals.get_operands(decl).len() as u64;
            if length
                .saturating_mul(width.into())
                .div_ceil(u32::BITS.into())
                != word_count
            {
                return Err(Diagnostic::new(format!(
                    "the specialization constants give {length} elements of {width} bits to constant data of {word_count} words"
                )));
            }
        }
    }
    Ok(())
}

/// Returns `None` where the result is undefined, which is left for the driver.
#[helper]
fn evaluate_spec_constant(
    b: &mut Editor,
    constant: Const,
    values: &Table<Const, Option<Const>>,
) -> Option<Const> {
    let globals = b.get_globals();
    let ty = b.get_globals().get_type(constant);
    let get_value = |element: Const| {
        if globals.is_specializable(element) {
            values.get_or_default(element)
        } else {
            Some(element)
        }
    };
    let constituents = globals
        .get_operands(constant)
        .iter()
        .filter_map(|element| element.as_constant());
    let constituents: SmallVec<Const, 4> = constituents.map(get_value).collect::<Option<_>>()?;
    let literals: SmallVec<u32, 4> = globals
        .get_operands(constant)
        .iter()
        .filter_map(|&word| globals.get_literal_word(word))
        .collect();
    match globals.get_op(constant) {
        Op::SpecConstant => globals
            .get_default_bits(constant)
            .map(|bits| b.intern_splat(ty, bits)),
        Op::SpecConstantComposite => Some(b.intern_composite(ty, &constituents)),
        Op::SpecConstantOp if !globals.is_decorated(constant, Decoration::FPRoundingMode) => {
            let (&opcode, indices) = literals.split_first()?;
            let value = evaluate_spec_operation(
                b,
                Op::from_spirv(opcode.try_into().ok()?)?,
                ty,
                &constituents,
                indices,
            )?;
            (b.get_type(value) == ty).then_some(value)
        }
        _ => None,
    }
}

#[helper]
fn evaluate_spec_operation(
    b: &mut Editor,
    op: Op,
    ty: Type,
    args: &[Const],
    indices: &[u32],
) -> Option<Const> {
    match (op, args) {
        (Op::CompositeExtract, &[composite]) => {
            indices.iter().try_fold(composite, |composite, &index| {
                b.get_constituent(composite, index)
            })
        }
        (Op::CompositeInsert, &[element, composite]) => {
            insert_constant_element(b, composite, indices, element)
        }
        (Op::VectorShuffle, &[first, second]) => {
            let source_components = [
                b.get_globals().get_constant_value(first)?.get_bits(),
                b.get_globals().get_constant_value(second)?.get_bits(),
            ]
            .concat();
            let components: Vec<u64> = indices
                .iter()
                .map(|&index| source_components.get(index as usize).copied().unwrap_or(0))
                .collect();
            (b.get_globals().get_shape(ty)?.rows as usize == components.len())
                .then(|| b.intern_constant(ty, &components))
        }
        (Op::Select, &[condition, then, otherwise])
            if let Some(bits) = b.get_globals().get_bits(condition) =>
        {
            Some(if bits == 0 { otherwise } else { then })
        }
        _ => evaluate_op(b, op, ty, args, FloatMode::from_globals(b.get_globals())),
    }
}

/// A composite constant is one instruction, so it has no more constituents than this.
const MAX_CONSTITUENT_COUNT: u32 = 65_532;

#[helper]
fn insert_constant_element(
    b: &mut Editor,
    composite: Const,
    path: &[u32],
    element: Const,
) -> Option<Const> {
    let Some((&index, rest)) = path.split_first() else {
        return (b.get_type(element) == b.get_type(composite)).then_some(element);
    };
    let count = b
        .get_globals()
        .get_element_count(b.get_type(composite))
        .filter(|&count| count <= MAX_CONSTITUENT_COUNT)?;
    let mut constituents: Vec<Const> = (0..count)
        .map(|index| b.get_constituent(composite, index))
        .collect::<Option<_>>()?;
    let changed = constituents.get_mut(index as usize)?;
    *changed = insert_constant_element(b, *changed, rest, element)?;
    Some(b.intern_composite(b.get_type(composite), &constituents))
}

/// The constituents that all inserts together may copy, plus one for each declaration. A chain of
/// inserts into a long array would take quadratic time, so the rest of it is left to the driver.
const BASE_INSERT_BUDGET: usize = 1 << 17;

fn count_copied_constituents(globals: &Globals, constant: Const) -> usize {
    let opcode = globals
        .get_operands(constant)
        .first()
        .and_then(|&opcode| globals.get_literal_word(opcode));
    let op = opcode.and_then(|opcode| Op::from_spirv(opcode.try_into().ok()?));
    if globals.get_op(constant) != Op::SpecConstantOp || op != Some(Op::CompositeInsert) {
        return 0;
    }
    globals
        .get_element_count(globals.get_type(constant))
        .unwrap_or(0) as usize
}
