//! Inference of the result types that an instruction may omit.

use crate::ir::{Body, Globals, Inspect, Operand, Type, View};
use shadewright_ops::{Kind, Op, ResultType, Shape};

/// The result type that `operands` imply, if any.
pub(super) fn infer_result_type(
    globals: &mut Globals,
    body: &Body,
    op: Op,
    operands: &[Operand],
) -> Option<Type> {
    let ir = View::new(globals, body);
    let get_operand_type = |position: usize| {
        operands
            .get(position)?
            .as_value()
            .map(|value| ir.get_type(value))
    };
    if let Some(signature) = op.get_signature() {
        return match signature.get_result_type() {
            ResultType::Operand(position) => get_operand_type(position),
            ResultType::Explicit => None,
            ResultType::Inferred => {
                let shapes: Option<Vec<Shape>> = (0..signature.get_arity())
                    .map(|position| globals.get_shape(get_operand_type(position)?))
                    .collect();
                Some(globals.intern_shape_type(signature.infer_result_shape(&shapes?)?, false))
            }
        };
    }
    match op {
        Op::DerefVar => Some(globals.get_type(operands.first()?.as_var()?)),
        Op::DerefStruct | Op::DerefArray | Op::DerefWildcard => {
            let parent = get_operand_type(0)?;
            let member = operands.get(1).and_then(|member| member.as_literal());
            let element_type =
                globals.get_element_type(globals.get_pointee_type(parent)?, member.unwrap_or(0))?;
            Some(globals.intern_pointer_type(globals.get_storage_class(parent)?, element_type))
        }
        Op::CompositeExtract => operands[1.min(operands.len())..]
            .iter()
            .try_fold(get_operand_type(0)?, |ty, index| {
                globals.get_element_type(ty, index.as_literal()?)
            }),
        Op::VectorExtractDynamic | Op::RegisterElement => {
            globals.get_element_type(get_operand_type(0)?, 0)
        }
        Op::VectorShuffle => {
            let component = globals.get_element_type(get_operand_type(0)?, 0)?;
            Some(globals.intern_vector_type(
                component,
                u16::try_from(operands.len().checked_sub(2)?).ok()?.into(),
            ))
        }
        Op::CompositeInsert => get_operand_type(1),
        Op::FunctionCall => Some(globals.get_type(operands.first()?.as_func()?)),
        Op::Phi => (0..operands.len()).find_map(get_operand_type),
        Op::CopyObject | Op::VectorInsertDynamic => get_operand_type(0),
        _ if op.get_kind() == Kind::Deref || (Op::DPdx..=Op::FwidthCoarse).contains(&op) => {
            get_operand_type(0)
        }
        _ if op == Op::Load || (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => {
            globals.get_pointee_type(get_operand_type(0)?)
        }
        _ => None,
    }
}
