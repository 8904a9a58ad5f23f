//! SPIR-V rules for single instructions that the output of a validated pass must satisfy. The
//! validator omits them because no pass relies on them.

use crate::ir::{CustomIntrinsic, Inspect, Instr, Modes, Type, Value, Version, View};
use shadewright_ops::{Kind, Op, Props, Scalar, Shape};

/// The rule that `instr` violates, in a module that passes validation.
pub(super) fn find_broken_rule(
    ir: View<'_>,
    instr: Instr,
    has_variable_pointers: bool,
) -> Option<&'static str> {
    use Op::*;
    let op = ir.get_op(instr);
    let ty = ir.get_result_type(instr);
    let may_be_void = !op.has_type()
        || matches!(op, FunctionCall | ExtInst)
        || CustomIntrinsic::OPS.contains(&op);
    let get_arg_type = |position: usize| {
        ir.get_operands(instr)
            .get(position)
            .and_then(|operand| operand.as_value())
            .map(|value| ir.get_type(value))
    };
    let get_arg_shape = |position| ir.globals.get_shape(get_arg_type(position)?);
    let is_float = ir
        .get_shape(instr)
        .is_some_and(|shape| matches!(shape.scalar, Scalar::Float(_)) && shape.columns == 1);
    let ballot = Some(Shape::new_vector(Scalar::Int(32), 4));
    Some(match op {
        _ if ty == Type::VOID && op != ExtInst && ir.is_used(instr) => {
            "it has no result, but is used as a value"
        }
        _ if ty == Type::VOID && !may_be_void => "the result cannot be void",
        _ if ty != Type::VOID && !op.has_type() => "it has no result, so it cannot have a type",
        _ if op.get_kind() == Kind::Deref && !has_matching_storage_class(ir, instr) => {
            "the storage class of the result differs from its modes"
        }
        _ if is_derivative(op) && (!is_float || get_arg_type(0) != Some(ty)) => {
            "operand 0 and the result must have the same float type"
        }
        SConvert | UConvert | FConvert
            if get_arg_shape(0).is_some_and(|shape| Some(shape) == ir.get_shape(instr)) =>
        {
            "operand 0 must have another width than the result"
        }
        Phi | Select if !has_variable_pointers && !Modes::GLOBAL.contains(ir.get_modes(instr)) => {
            "selecting a pointer requires variable pointers"
        }
        Select
            if is_composite_select(ir, instr)
                && ir.globals.get_header().version < Version::V1_4 =>
        {
            "a scalar condition for composites requires SPIR-V 1.4"
        }
        Store | CopyMemory if Modes::READ_ONLY.contains(ir.get_modes(ir.get_arg(instr, 0))) => {
            "operand 0 points to read-only memory"
        }
        GroupNonUniformBallotBitCount if get_arg_shape(2) != ballot => {
            "operand 2 must be a vector of four 32-bit integers"
        }
        GroupNonUniformInverseBallot
        | GroupNonUniformBallotBitExtract
        | GroupNonUniformBallotFindLSB
        | GroupNonUniformBallotFindMSB
            if get_arg_shape(1) != ballot =>
        {
            "operand 1 must be a vector of four 32-bit integers"
        }
        GroupNonUniformBallot | GroupNonUniformAll | GroupNonUniformAny
            if get_arg_type(1) != Some(Type::BOOL) =>
        {
            "operand 1 must be a boolean"
        }
        _ if get_data_position(op).is_some_and(|position| get_arg_type(position) != Some(ty)) => {
            "the data operand must have the type of the result"
        }
        _ if op.get_kind() == Kind::Tex
            && !ir
                .iter_args(instr)
                .next()
                .is_some_and(|image| is_image(ir, image)) =>
        {
            "operand 0 must be an image"
        }
        _ => return None,
    })
}

fn is_derivative(op: Op) -> bool {
    op.get_props()
        .contains(Props::CONVERGENT | Props::COMPONENTWISE | Props::FLOAT)
}

/// The operand of an atomic or subgroup operation that has the type of its result.
fn get_data_position(op: Op) -> Option<usize> {
    use Op::*;
    match op {
        GroupNonUniformBroadcast
        | GroupNonUniformBroadcastFirst
        | GroupNonUniformQuadBroadcast
        | GroupNonUniformQuadSwap => Some(1),
        _ if (GroupNonUniformShuffle..=GroupNonUniformShuffleDown).contains(&op) => Some(1),
        _ if (GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&op) => Some(2),
        _ if op == AtomicExchange || (AtomicIAdd..=AtomicXor).contains(&op) => Some(3),
        _ => None,
    }
}

fn is_image(ir: View<'_>, value: Value) -> bool {
    matches!(
        ir.globals.get_op(ir.get_type(value)),
        Op::TypeImage | Op::TypeSampledImage
    )
}

fn has_matching_storage_class(ir: View<'_>, deref: Instr) -> bool {
    let class = ir.globals.get_storage_class(ir.get_type(deref));
    class.is_none_or(|class| ir.get_modes(deref).to_storage_class(class) == class)
}

fn is_composite_select(ir: View<'_>, select: Instr) -> bool {
    ir.get_type(ir.get_arg(select, 0)) == Type::BOOL
        && ir.globals.get_element_count(ir.get_type(select)).is_some()
}
