use crate::prelude::*;
use smallvec::SmallVec;

const FLOAT: Scalar = Scalar::Float(32);
const HALF: Scalar = Scalar::Float(16);

/// Computes `RelaxedPrecision` arithmetic with 16-bit floats, and removes that decoration from values and variables.
///
/// Variables, texture operations and derivatives keep their types, so the pass is most effective
/// after `vars_to_ssa`. An operation that must be exact, or that has a constant beyond the range of
/// 16-bit floats, remains 32-bit.
#[module_pass]
pub fn convert_relaxed_to_half(b: &mut Editor) {
    let mut variables: Vec<Var> = b.get_globals().iter_variables().collect();
    for func in b.collect_functions() {
        b.enter(func);
        convert_function(b);
        for instr in b.iter_all_instrs().collect::<Vec<_>>() {
            b.set_flags(instr, b.flags(instr) - Flags::RELAXED);
        }
        variables.extend(b.iter_variable_derefs().map(|(var, _)| var));
    }
    for var in variables {
        let annotations = b
            .filter_annotations(b.get_globals().get_annotations(var), |annotation| {
                annotation.get_decoration() != Some(Decoration::RelaxedPrecision)
            });
        b.set_annotations(var, annotations);
    }
}

#[helper]
fn convert_function(b: &mut Editor) {
    let mut is_converted = Table::<Instr, bool>::default();
    let mut converted = Vec::new();
    for instr in b
        .block_index()
        .order()
        .iter()
        .flat_map(|&block| b.instrs(block))
    {
        if should_convert(b.as_view(), instr, &is_converted) {
            *is_converted.entry(instr) = true;
            converted.push(instr);
        }
    }
    if converted.is_empty() {
        return;
    }
    b.add_capability(Capability::Float16);
    for &instr in &converted {
        if has_scalar(b.as_view(), instr.into(), FLOAT) {
            narrow_result(b, instr, &is_converted);
        }
    }
    let mut narrowed_values = Table::<Instr, Option<Value>>::default();
    for instr in converted {
        for position in 0..b.get_operands(instr).len() {
            if b.get_operands(instr)[position]
                .as_value()
                .is_some_and(|value| has_scalar(b.as_view(), value, FLOAT))
            {
                let narrowed = narrow_operand(
                    b,
                    Use {
                        user: instr,
                        position,
                    },
                    &mut narrowed_values,
                );
                b.set_operand(instr, position, narrowed);
            }
        }
    }
}

fn has_scalar(ir: View<'_>, value: Value, scalar: Scalar) -> bool {
    ir.get_shape(value)
        .is_some_and(|shape| shape.scalar == scalar)
}

fn should_convert(ir: View<'_>, instr: Instr, is_converted: &Table<Instr, bool>) -> bool {
    let op = ir.get_op(instr);
    let only_moves_values = matches!(
        op,
        Op::Phi
            | Op::Select
            | Op::CopyObject
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::VectorExtractDynamic
            | Op::VectorInsertDynamic
            | Op::Transpose
    );
    let has_float_result = has_scalar(ir, instr.into(), FLOAT);
    let is_comparison =
        op.get_props().contains(Props::FLOAT) && has_scalar(ir, instr.into(), Scalar::Bool);
    let has_half_form = if only_moves_values {
        has_float_result && ir.iter_args(instr).all(|arg| ir.get_shape(arg).is_some())
    } else {
        (has_float_result || is_comparison) && accepts_half_operands(ir, instr) == Some(true)
    };
    if !has_half_form || ir.get_float_mode(instr) == FloatMode::Exact {
        return false;
    }
    let iter_float_args = || {
        ir.iter_args(instr)
            .filter(|&arg| has_scalar(ir, arg, FLOAT))
    };
    if ir.flags(instr).contains(Flags::RELAXED) {
        let remains_finite = |value: f64, rounded: f64| rounded.is_finite() || !value.is_finite();
        return (has_float_result || iter_float_args().next().is_some())
            && iter_float_args().all(|arg| check_rounding(ir, arg, remains_finite) != Some(false));
    }
    // Moving or comparing values that are already narrow loses no precision, and saves conversions.
    let is_half = |arg: Value| {
        arg.as_instr()
            .is_some_and(|def| is_converted.get_or_default(def))
    };
    let is_representable = |arg| {
        ir.is_undef(arg) || check_rounding(ir, arg, |value, rounded| value == rounded) == Some(true)
    };
    (only_moves_values || is_comparison)
        && iter_float_args().any(is_half)
        && iter_float_args().all(|arg| is_half(arg) || is_representable(arg))
}

/// Whether `instr` is float arithmetic that is well typed with 16-bit floats for its 32-bit ones.
fn accepts_half_operands(ir: View<'_>, instr: Instr) -> Option<bool> {
    let op = ir.get_op(instr);
    if op.get_kind() != Kind::Alu
        || !op.get_props().contains(Props::FLOAT)
        || matches!(op, Op::FConvert | Op::QuantizeToF16)
    {
        return None;
    }
    let get_narrow_shape = |value: Value| {
        let shape = ir.get_shape(value)?;
        Some(if shape.scalar == FLOAT {
            shape.with_scalar(HALF)
        } else {
            shape
        })
    };
    let operand_shapes: SmallVec<Shape, 4> = ir
        .iter_args(instr)
        .map(get_narrow_shape)
        .collect::<Option<_>>()?;
    Some(
        op.get_signature()?
            .check_shapes(get_narrow_shape(instr.into())?, &operand_shapes)
            .is_ok(),
    )
}

/// The components of `value`, if it is a known float constant.
fn get_float_components(ir: View<'_>, value: Value) -> Option<impl Iterator<Item = f64>> {
    let constant = ir.globals.get_constant_value(value.as_constant()?)?;
    Some(
        (0..constant.get_shape().get_component_count())
            .map(move |index| constant.get_component(index).to_float()),
    )
}

/// Whether `accept` is true for each component of a constant and its nearest 16-bit float.
fn check_rounding(ir: View<'_>, value: Value, accept: impl Fn(f64, f64) -> bool) -> Option<bool> {
    Some(
        get_float_components(ir, value)?
            .all(|component| accept(component, ScalarValue::from_float(16, component).to_float())),
    )
}

/// The float type with the dimensions of `value` and components of `bits` bits.
#[helper]
fn intern_resized_type(b: &mut Editor, value: Value, bits: u8) -> Type {
    let shape = b
        .get_shape(value)
        .expect("`value` is a scalar, a vector or a matrix");
    let column = b.intern_vector_type(b.intern_float_type(bits), shape.rows.into());
    if shape.columns == 1 {
        return column;
    }
    b.intern_type(
        Op::TypeMatrix,
        &[
            column.into(),
            Operand::from_small_literal(shape.columns.into()),
        ],
    )
}

#[helper]
fn build_conversion(b: &mut Editor, value: Value, bits: u8) -> Value {
    let ty = intern_resized_type(b, value, bits);
    let TypeKind::Matrix { count, .. } = b.get_globals().get_type_kind(ty) else {
        return b.build_instr(Op::FConvert, ty, &[value.into()]).into();
    };
    let columns: SmallVec<Value, 4> = (0..count)
        .map(|index| build_conversion(b, b.extract(value, &[index]), bits))
        .collect();
    b.construct(ty, &columns)
}

/// Gives `instr` a 16-bit type, and converts its result for the users that keep 32 bits.
#[helper]
fn narrow_result(b: &mut Editor, instr: Instr, is_converted: &Table<Instr, bool>) {
    let wide_uses: Vec<Use> = b
        .iter_uses(instr)
        .filter(|used| !is_converted.get_or_default(used.user))
        .collect();
    b.set_type(instr, intern_resized_type(b, instr.into(), 16));
    if !wide_uses.is_empty() {
        b.set_cursor_after(instr);
        let widened = build_conversion(b, instr.into(), 32);
        for Use { user, position } in wide_uses {
            b.set_operand(user, position, widened);
        }
    }
}

#[helper]
fn narrow_operand(
    b: &mut Editor,
    used: Use,
    narrowed_values: &mut Table<Instr, Option<Value>>,
) -> Value {
    let value = b.get_arg(used.user, used.position);
    let ty = intern_resized_type(b, value, 16);
    if let Some(def) = value.as_instr() {
        if b.get_op(def) == Op::FConvert && b.get_type(b.get_arg(def, 0)) == ty {
            return b.get_arg(def, 0);
        }
        b.set_cursor_after(def);
        return *narrowed_values
            .entry(def)
            .get_or_insert_with(|| build_conversion(b, value, 16));
    }
    let bits: Option<Vec<u64>> = get_float_components(b.as_view(), value).map(|components| {
        components
            .map(|component| ScalarValue::from_float(16, component).bits)
            .collect()
    });
    if let Some(bits) = bits {
        return b.intern_constant(ty, &bits).into();
    }
    if b.is_undef(value) {
        return b.intern_undef(ty).into();
    }
    match b
        .get_operands(used.user)
        .get(used.position + 1)
        .and_then(|operand| operand.as_block())
    {
        Some(predecessor) => b.set_cursor_at_end(predecessor),
        None => b.set_cursor_before(used.user),
    }
    build_conversion(b, value, 16)
}
