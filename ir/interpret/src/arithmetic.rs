//! Operations whose result depends on their operands alone: composites here, and numbers through the opcode table.

use crate::perturbation::FloatPerturbation;
use crate::program::Program;
use crate::slot::Slot;
use shadewright_ir::ir::{Operand, Type};
use shadewright_ops::{ConstantValue, Op, Props, Shape};
use smallvec::SmallVec;

/// An operand's value.
#[derive(Clone, Copy)]
pub(crate) struct OperandValue<'a> {
    pub ty: Type,
    pub slots: &'a [Slot],
}

impl OperandValue<'_> {
    /// The slot at `index`. A scalar has the same slot at every index.
    #[inline]
    fn get_component(&self, index: usize) -> Slot {
        self.slots[if self.slots.len() == 1 { 0 } else { index }]
    }
}

/// Appends the result to `out`, or returns `None` if `op` is not such an operation.
#[inline]
pub(crate) fn compute_result<'a>(
    program: &Program<'_>,
    op: Op,
    ty: Type,
    operands: &[Operand],
    read_operand: impl Fn(Operand) -> Option<OperandValue<'a>>,
    perturbation: Option<&mut FloatPerturbation>,
    out: &mut Vec<Slot>,
) -> Option<()> {
    let types = &program.types;
    let get_arg = |position: usize| read_operand(*operands.get(position)?);
    let resolve_indices = |ty: Type, path: &[Operand]| {
        path.iter().try_fold((ty, 0), |(ty, start), &index| {
            types
                .get_element(ty, program.module.get_literal_word(index)?)
                .map(|(element, offset)| (element, start + offset))
        })
    };
    match op {
        Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::DerefCast => {
            out.extend_from_slice(get_arg(0)?.slots)
        }
        Op::CompositeConstruct => {
            operands.iter().try_for_each(|&element| {
                read_operand(element).map(|element| out.extend_from_slice(element.slots))
            })?;
        }
        Op::CompositeConstructReplicateEXT => out.extend(
            get_arg(0)?
                .slots
                .iter()
                .cycle()
                .take(types.get_slot_count(ty)?),
        ),
        Op::CompositeExtract => {
            let (composite, start) = get_arg(0).and_then(|composite| {
                Some((composite, resolve_indices(composite.ty, &operands[1..])?.1))
            })?;
            out.extend_from_slice(
                composite
                    .slots
                    .get(start..start + types.get_slot_count(ty)?)?,
            );
        }
        Op::CompositeInsert => {
            let element = get_arg(0)?.slots;
            let start = resolve_indices(ty, operands.get(2..)?)?.1;
            out.extend_from_slice(get_arg(1)?.slots);
            out.get_mut(start..start + element.len())?
                .copy_from_slice(element);
        }
        Op::VectorShuffle => {
            let components = get_arg(0)?.slots.iter().chain(get_arg(1)?.slots);
            let get_component = |index: &Operand| {
                components
                    .clone()
                    .nth(index.as_literal()? as usize)
                    .copied()
            };
            out.extend(
                operands[2..]
                    .iter()
                    .map(|index| get_component(index).unwrap_or(Slot::UNDEFINED)),
            );
        }
        Op::VectorExtractDynamic => {
            let vector = get_arg(0)?.slots;
            let index = *get_arg(1)?.slots.first()?;
            out.push(
                vector
                    .get(index.bits as usize)
                    .map_or(Slot::UNDEFINED, |component| {
                        component.mark_undefined_unless(index.is_defined)
                    }),
            );
        }
        Op::VectorInsertDynamic => {
            let vector = get_arg(0)?.slots;
            let element = *get_arg(1)?.slots.first()?;
            let index = *get_arg(2)?.slots.first()?;
            let is_in_bounds = index
                .get_defined_bits()
                .is_some_and(|index| index < vector.len() as u64);
            let components = vector.iter().zip(0..).map(|(&component, component_index)| {
                if component_index == index.bits {
                    element
                } else {
                    component
                }
            });
            out.extend(components.map(|component| component.mark_undefined_unless(is_in_bounds)));
        }
        Op::Select => evaluate_select(get_arg(0)?, get_arg(1)?.slots, get_arg(2)?.slots, out)?,
        Op::PtrEqual | Op::PtrNotEqual => {
            let left = *get_arg(0)?.slots.first()?;
            let right = *get_arg(1)?.slots.first()?;
            let is_equal = (left.space, left.bits) == (right.space, right.bits);
            out.push(Slot::new(
                (is_equal == (op == Op::PtrEqual)).into(),
                left.is_defined && right.is_defined,
            ));
        }
        Op::ConvertPtrToU | Op::ConvertUToPtr => {
            let address = *get_arg(0)?.slots.first()?;
            let mask = types.get_scalar_kind(ty)?.to_scalar().get_mask();
            out.push(Slot::new(address.bits & mask, address.is_defined));
        }
        _ => {
            let signature = op.get_signature()?;
            let args: SmallVec<OperandValue<'_>, 4> = (0..signature.get_arity())
                .map(get_arg)
                .collect::<Option<_>>()?;
            let get_member_type = |index| {
                types
                    .get_element(ty, index)
                    .map(|(member_type, _)| member_type)
            };
            let results = if signature.returns_pair() {
                (get_member_type(0)?, get_member_type(1))
            } else {
                (ty, None)
            };
            evaluate_operation(program, op, results, &args, perturbation, out)?;
        }
    }
    Some(())
}

fn evaluate_select(
    condition: OperandValue<'_>,
    then: &[Slot],
    otherwise: &[Slot],
    out: &mut Vec<Slot>,
) -> Option<()> {
    let has_valid_condition = condition.slots.len() == 1 || condition.slots.len() == then.len();
    let select_component = |(index, (&then, &otherwise)): (usize, (&Slot, &Slot))| {
        let condition = condition.get_component(index);
        (if condition.bits != 0 { then } else { otherwise })
            .mark_undefined_unless(condition.is_defined || then == otherwise)
    };
    has_valid_condition
        .then(|| out.extend(then.iter().zip(otherwise).enumerate().map(select_component)))
}

/// Runs the opcode table's evaluator, and computes which components of its result are defined.
pub(crate) fn evaluate_operation(
    program: &Program<'_>,
    op: Op,
    (ty, second_type): (Type, Option<Type>),
    args: &[OperandValue<'_>],
    mut perturbation: Option<&mut FloatPerturbation>,
    out: &mut Vec<Slot>,
) -> Option<()> {
    let get_shape = |ty| program.types.get_shape(program.module, ty);
    let shape = get_shape(ty)?;
    let mut components: SmallVec<ConstantValue, 4> = SmallVec::new();
    let mut is_all_defined = true;
    for arg in args {
        components.push(
            ConstantValue::new_zero(get_shape(arg.ty)?)
                .filter(|zero| zero.get_shape().get_component_count() == arg.slots.len())?,
        );
        let value = components.last_mut()?;
        for (index, slot) in arg.slots.iter().enumerate() {
            value.set_component(index, slot.bits);
            is_all_defined &= slot.is_defined;
        }
    }
    let is_componentwise = || is_componentwise(op, shape, args);
    let mut undefined_mask = perturbation.as_mut().map_or(0, |perturbation| {
        perturbation.perturb_operands(op, &mut components, is_componentwise())
    });
    let mut result = op.evaluate_constants(shape, &components)?;
    undefined_mask |= result.undefined_mask
        | perturbation.map_or(0, |perturbation| {
            perturbation.perturb_result(op, &components, &mut result.value)
        });
    if !is_all_defined {
        undefined_mask |= if is_componentwise() {
            propagate_undefined_componentwise(op, shape, args)
        } else {
            propagate_undefined_across_components(op, shape, args, &components)
        };
    }
    let append_slots = |value: &ConstantValue, mask: u64, out: &mut Vec<Slot>| {
        out.extend(
            value
                .get_bits()
                .iter()
                .enumerate()
                .map(|(component, &bits)| {
                    Slot::new(bits & mask, undefined_mask >> component & 1 == 0)
                }),
        );
    };
    append_slots(&result.value, u64::MAX, out);
    if let Some(second) = result.second {
        append_slots(&second, get_shape(second_type?)?.scalar.get_mask(), out);
    }
    Some(())
}

fn is_componentwise(op: Op, result: Shape, args: &[OperandValue<'_>]) -> bool {
    let has_result_size = |arg: &OperandValue<'_>| arg.slots.len() == result.get_component_count();
    match op {
        Op::Bitcast => has_result_size(&args[0]),
        Op::VectorTimesScalar | Op::MatrixTimesScalar => true,
        _ => {
            op.get_props().contains(Props::COMPONENTWISE)
                && args
                    .iter()
                    .all(|arg| has_result_size(arg) || arg.slots.len() == 1)
        }
    }
}

/// The mask of the result components to which an undefined operand propagates. `false && x` is
/// false for any `x`, and if-conversion relies on it.
fn propagate_undefined_componentwise(op: Op, result: Shape, args: &[OperandValue<'_>]) -> u16 {
    let absorbing_value = match op {
        Op::LogicalAnd | Op::BitwiseAnd => Some(0),
        Op::LogicalOr | Op::BitwiseOr => Some(result.scalar.get_mask()),
        _ => None,
    };
    let is_undefined = |&component: &usize| {
        let mut values = args
            .iter()
            .map(|arg| arg.get_component(component).get_defined_bits());
        values.clone().any(|value| value.is_none())
            && !values.any(|value| value.is_some() && value == absorbing_value)
    };
    (0..result.get_component_count())
        .filter(is_undefined)
        .map(|component| 1 << component)
        .sum()
}

/// As `propagate_undefined_componentwise`, for an operation that combines components. A pass may
/// build one from scalar operations, so an undefined operand must not propagate further than it
/// does through those.
fn propagate_undefined_across_components(
    op: Op,
    result: Shape,
    args: &[OperandValue<'_>],
    values: &[ConstantValue],
) -> u16 {
    let get_row_count = |shape: Shape| usize::from(shape.rows);
    let is_undefined = |&component: &usize| {
        let column = component / get_row_count(result);
        let row = component % get_row_count(result);
        let is_source = |operand_index: usize, source_index: usize| {
            let source_row_count = get_row_count(values[operand_index].get_shape());
            match (op, operand_index) {
                (Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct, 0) => {
                    source_index % source_row_count == row
                }
                (Op::MatrixTimesMatrix, _) => source_index / source_row_count == column,
                (Op::OuterProduct, _) => source_index == column,
                (Op::VectorTimesMatrix, 1) => source_index / source_row_count == component,
                (Op::Transpose, _) => {
                    (
                        source_index % source_row_count,
                        source_index / source_row_count,
                    ) == (column, row)
                }
                (Op::Cross, _) => source_index != component,
                (Op::Bitcast, _) => {
                    source_index * get_row_count(result) / source_row_count == component
                        || component * source_row_count / get_row_count(result) == source_index
                }
                _ => true,
            }
        };
        let has_undefined_source = |operand_index: usize| {
            args[operand_index]
                .slots
                .iter()
                .zip(0..)
                .any(|(slot, source_index)| {
                    !slot.is_defined && is_source(operand_index, source_index)
                })
        };
        (0..args.len()).any(has_undefined_source)
    };
    (0..result.get_component_count())
        .filter(is_undefined)
        .map(|component| 1 << component)
        .sum()
}
