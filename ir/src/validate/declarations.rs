//! Types, constants, variables, signatures and entry points.

use shadewright_ops::{Capability, Class, Op};

use super::error::{ValidationResult, WithLocation, ensure, fail};
use super::{ErrorLocation, MAX_TYPE_DEPTH};
use crate::ir::{
    Const, Decl, DeclFlags, Func, Globals, Module, Operand, Table, Type, TypeKind, Var,
};

pub(super) fn check_declarations(module: &Module) -> ValidationResult {
    let mut depths = Table::with_value(module.get_decl_count(), 0);
    for decl in module.iter_decls().filter(|&decl| !module.is_removed(decl)) {
        check_declaration(module, decl, &mut depths).with_location(ErrorLocation::Decl(decl))?;
    }
    check_header(module)
}

fn check_declaration(
    globals: &Globals,
    decl: Decl,
    depths: &mut Table<Decl, u16>,
) -> ValidationResult {
    let op = globals.get_op(decl);
    match (op, op.get_class()) {
        (Op::Variable | Op::UntypedVariableKHR, _) => check_variable(globals, Var(decl.0)),
        (Op::Function, _) => check_signature(globals, Func(decl.0)),
        (_, Class::Type) => {
            depths[decl] = compute_nesting_depth(globals, decl, depths)?;
            check_type(globals, Type(decl.0))
        }
        (Op::Undef, _) | (_, Class::Constant) => {
            compute_nesting_depth(globals, decl, depths)?;
            check_constant(globals, Const(decl.0))
        }
        _ => Ok(()),
    }
}

/// The nesting depth of `decl`. Types and constants are acyclic because they reference only earlier
/// declarations.
fn compute_nesting_depth(
    globals: &Globals,
    decl: Decl,
    depths: &Table<Decl, u16>,
) -> ValidationResult<u16> {
    if globals.get_flags(decl).contains(DeclFlags::FORWARD) {
        let target = globals
            .get_pointee_type(Type(decl.0))
            .map(|pointee| globals.get_op(pointee));
        let is_untyped = globals.get_op(decl) == Op::TypeUntypedPointerKHR;
        ensure!(
            is_untyped || target == Some(Op::TypeStruct),
            "a forward pointer must point to a struct"
        );
        return Ok(1);
    }
    let mut max_depth = 0;
    for referenced in globals
        .get_operands(decl)
        .iter()
        .filter_map(|operand| operand.as_decl())
    {
        ensure!(
            referenced < decl,
            "the declaration references itself or a later declaration"
        );
        max_depth = max_depth.max(depths[referenced]);
    }
    ensure!(
        max_depth < MAX_TYPE_DEPTH,
        "types nest more than {MAX_TYPE_DEPTH} deep"
    );
    Ok(max_depth + 1)
}

/// Whether there can be values of this type.
pub(super) fn has_values(globals: &Globals, ty: Type) -> bool {
    !matches!(globals.get_op(ty), Op::TypeVoid | Op::TypeFunction)
}

fn check_type(globals: &Globals, ty: Type) -> ValidationResult {
    let op = globals.get_op(ty);
    let operands = globals.get_operands(ty);
    let is_value_type = |operand: &Operand| {
        operand
            .as_type()
            .is_some_and(|constituent| has_values(globals, constituent))
    };
    match globals.get_type_kind(ty) {
        TypeKind::Void | TypeKind::Bool => {}
        TypeKind::Int { .. }
        | TypeKind::Float { .. }
        | TypeKind::Opaque(Op::TypeInt | Op::TypeFloat) => {
            ensure!(
                globals.get_scalar_width(ty).is_some(),
                "the width of a numeric type must be from 1 to 64 bits"
            );
        }
        TypeKind::Vector { element, count } => {
            let is_scalar = globals.get_scalar_width(element).is_some()
                || globals.get_storage_class(element).is_some();
            ensure!(is_scalar, "the components of a vector must be scalars");
            let has_long_vectors = globals
                .get_header()
                .has_capability(Capability::LongVectorEXT);
            ensure!(
                (2..=0xffff).contains(&count) || count == 1 && has_long_vectors,
                "a vector cannot have {count} components"
            );
        }
        TypeKind::Matrix { column, count } => {
            let is_float_vector = globals.get_op(column) == Op::TypeVector
                && globals.get_op(globals.get_scalar_type(column)) == Op::TypeFloat;
            ensure!(
                is_float_vector,
                "the columns of a matrix must be vectors of floats"
            );
            ensure!(
                (2..=4).contains(&count),
                "a matrix cannot have {count} columns"
            );
        }
        TypeKind::Array { element, length } => {
            ensure!(
                has_values(globals, element),
                "the elements of an array cannot be void or functions"
            );
            ensure!(
                globals.get_op(globals.get_type(length)) == Op::TypeInt,
                "the length of an array must be an integer"
            );
            let is_empty =
                globals.get_bits(length) == Some(0) || globals.get_op(length) == Op::Undef;
            ensure!(!is_empty, "an array must have at least one element");
        }
        TypeKind::RuntimeArray { .. } | TypeKind::Struct { .. } => {
            ensure!(
                operands.iter().all(is_value_type),
                "members and elements must be types that have values"
            );
            check_member_annotations(globals, ty)?;
        }
        TypeKind::Pointer { pointee, .. } => {
            ensure!(
                pointee.is_some() == (op == Op::TypePointer),
                "a pointer must point to a type"
            );
        }
        TypeKind::Opaque(Op::TypeFunction) => {
            let [result, parameters @ ..] = operands else {
                fail!("a function type requires a return type")
            };
            ensure!(
                result.as_type().is_some() && parameters.iter().all(is_value_type),
                "the operands of a function type must be types"
            );
        }
        TypeKind::Opaque(
            Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypePointer,
        ) => {
            fail!("the operands are invalid for {op}")
        }
        TypeKind::Opaque(Op::TypeSampledImage) => {
            let image = operands.first().and_then(|image| image.as_type());
            ensure!(
                image.is_some_and(|image| globals.get_op(image) == Op::TypeImage),
                "only an image can be sampled"
            );
        }
        TypeKind::Opaque(Op::TypeImage) => {
            ensure!(
                operands
                    .first()
                    .is_some_and(|texel| texel.as_type().is_some()),
                "an image requires a sampled type"
            );
        }
        TypeKind::Opaque(_) => {
            let is_static = |operand: &Operand| {
                operand.as_decl().is_none()
                    || operand.as_constant().is_some()
                    || is_value_type(operand)
            };
            ensure!(
                operands.iter().all(is_static),
                "a type can only reference types and constants"
            );
        }
    }
    Ok(())
}

fn check_member_annotations(globals: &Globals, ty: Type) -> ValidationResult {
    let member_count = globals.get_operands(ty).len();
    let mut decorated = globals
        .iter_annotations(globals.get_annotations(ty))
        .filter(|annotation| !annotation.is_debug())
        .filter_map(|annotation| annotation.member);
    match decorated.find(|&member| usize::from(member) >= member_count) {
        Some(member) => fail!("member {member} is decorated, but there is no such member"),
        None => Ok(()),
    }
}

fn check_constant(globals: &Globals, constant: Const) -> ValidationResult {
    let ty = globals.get_type(constant);
    let operands = globals.get_operands(constant);
    ensure!(
        has_values(globals, ty),
        "a constant cannot be void or a function"
    );
    let mut constituent_types = operands.iter().map(|constituent| {
        constituent
            .as_constant()
            .map(|constituent| globals.get_type(constituent))
    });
    match globals.get_op(constant) {
        Op::Constant | Op::SpecConstant => ensure!(
            globals.get_scalar_width(ty).is_some(),
            "the type is not a scalar"
        ),
        Op::ConstantComposite | Op::SpecConstantComposite => {
            check_constituents(globals, ty, constituent_types)?
        }
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
            check_replicated(globals, ty, constituent_types.next().flatten())?;
        }
        Op::SpecConstantOp => {
            let is_static =
                |operand: &Operand| operand.as_meta().is_none() && operand.as_func().is_none();
            ensure!(
                operands.iter().all(is_static),
                "the operands must be constants"
            );
        }
        _ => {}
    }
    Ok(())
}

/// Checks that the composite type `ty` has exactly one constituent of the correct type for each of
/// its members or elements.
pub(super) fn check_constituents(
    globals: &Globals,
    ty: Type,
    constituents: impl ExactSizeIterator<Item = Option<Type>>,
) -> ValidationResult {
    let actual_count = constituents.len();
    match globals.get_element_count(ty) {
        Some(count) => ensure!(
            actual_count == count as usize,
            "the type requires {count} constituents, but there are {actual_count}"
        ),
        None => ensure!(
            // The size of a long vector may be a specialization constant whose default is zero.
            globals.get_op(ty) == Op::TypeVectorIdEXT
                || actual_count > 0 && globals.get_op(ty) != Op::TypeRuntimeArray,
            "the type cannot be constructed from constituents"
        ),
    }
    for (index, constituent) in constituents.enumerate() {
        // The constituents of a tensor of rank two or more are tensors of lower rank.
        let has_matching_type = constituent == globals.get_element_type(ty, index as u32)
            || globals.get_op(ty) == Op::TypeTensorARM;
        ensure!(
            constituent.is_some() && has_matching_type,
            "constituent {index} has the wrong type"
        );
    }
    Ok(())
}

pub(super) fn check_replicated(
    globals: &Globals,
    ty: Type,
    constituent: Option<Type>,
) -> ValidationResult {
    let member_count = if globals.get_op(ty) == Op::TypeStruct {
        globals.get_operands(ty).len() as u32
    } else {
        1
    };
    let has_matching_type = (0..member_count)
        .all(|index| globals.get_element_type(ty, index) == constituent)
        || globals.get_op(ty) == Op::TypeTensorARM;
    ensure!(
        constituent.is_some() && has_matching_type,
        "the replicated constituent has the wrong type"
    );
    Ok(())
}

fn check_variable(globals: &Globals, var: Var) -> ValidationResult {
    let pointer = globals.get_type(var);
    ensure!(
        globals.get_storage_class(pointer).is_some(),
        "the type of a variable must be a pointer"
    );
    let is_typed = globals.get_op(pointer) == Op::TypePointer;
    ensure!(
        is_typed == (globals.get_op(var) == Op::Variable),
        "only untyped variables have untyped pointers"
    );
    let value_type = globals.get_value_type(var);
    if let Some(initializer) = globals.get_initializer(var) {
        let source = initializer
            .as_constant()
            .map(Decl::from)
            .or(initializer.as_var().map(Decl::from));
        let Some(source) = source else {
            fail!("the initializer must be a constant or a global variable")
        };
        ensure!(
            source != var.into() && Some(globals.get_type(source)) == value_type,
            "the initializer has the wrong type"
        );
    }
    Ok(())
}

fn check_signature(globals: &Globals, func: Func) -> ValidationResult {
    let signature = globals
        .get_signature(func)
        .filter(|&ty| globals.get_op(ty) == Op::TypeFunction);
    let Some(signature) = signature else {
        fail!("a function's type must be a function type")
    };
    let return_type = globals
        .get_operands(signature)
        .first()
        .and_then(|return_type| return_type.as_type());
    ensure!(
        return_type == Some(globals.get_type(func)),
        "the return type differs from that of the function's type"
    );
    Ok(())
}

fn check_header(module: &Module) -> ValidationResult {
    for entry in &module.get_header().entry_points {
        let name = || module.get_text(entry.name);
        let is_defined = !module.is_removed(entry.func) && !module.get_body(entry.func).is_import();
        ensure!(is_defined, "entry point {:?} has no function body", name());
        let has_no_parameters = module
            .get_signature(entry.func)
            .is_some_and(|ty| module.get_operands(ty).len() == 1);
        let has_valid_signature = has_no_parameters && module.get_type(entry.func) == Type::VOID;
        ensure!(
            has_valid_signature,
            "entry point {:?} must have no parameters and return void",
            name()
        );
    }
    for mode in &module.get_header().execution_modes {
        let target = mode.operands.first().and_then(|target| target.as_func());
        ensure!(
            target.is_some(),
            "an execution mode must reference a function"
        );
        let is_static = |operand: &Operand| {
            operand.as_decl().is_none()
                || operand.as_constant().is_some()
                || operand.as_type().is_some()
        };
        ensure!(
            mode.operands[1..].iter().all(is_static),
            "an execution mode's parameters must be constants"
        );
    }
    Ok(())
}
