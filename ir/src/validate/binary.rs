//! Rules of SPIR-V that the IR may violate, because the writer restores them.

use super::ErrorLocation;
use super::error::{ValidationResult, WithLocation, ensure};
use crate::ir::{Globals, Inspect, Instr, Module, Type, Value, Version, View};
use crate::semantics::Semantics;
use shadewright_ops::{Op, Props};

/// Whether `instr` yields an image, a sampler or an acceleration structure that its own block must consume.
///
/// A load from mutable memory does not count: it cannot be repeated, and only bindless and unlegalized modules have one.
#[inline(always)]
pub(crate) fn is_block_local(ir: View<'_>, instr: Instr) -> bool {
    let is_handle = || {
        matches!(
            ir.globals.get_op(ir.get_result_type(instr)),
            Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR
        )
    };
    match ir.get_op(instr) {
        Op::Load => is_handle() && ir.is_constant_memory(ir.get_arg(instr, 0)),
        Op::CompositeExtract => is_handle(),
        op => op.get_props().contains(Props::SAME_BLOCK),
    }
}

/// Whether `ty` has 8- or 16-bit components that the module may only load, store and convert.
pub(crate) fn is_storage_only(globals: &Globals, ty: Type) -> bool {
    globals
        .get_shape(ty)
        .is_some_and(|shape| !globals.get_header().has_arithmetic(shape.scalar))
}

/// Whether `jump` is a conditional branch with equal `targets`, which SPIR-V 1.6 forbids.
#[inline]
pub(crate) fn has_forbidden_equal_targets<T: PartialEq>(
    ir: View<'_>,
    jump: Instr,
    targets: &[T],
) -> bool {
    ir.get_op(jump) == Op::BranchConditional
        && targets[0] == targets[1]
        && ir.globals.get_header().version >= Version::V1_6
}

pub(super) fn check_binary_rules(module: &Module) -> ValidationResult {
    for func in module.iter_functions() {
        let ir = module.get_view(func);
        for instr in ir.iter_all_instrs() {
            check_instr(ir, instr).with_location(ErrorLocation::Instr(func, instr))?;
        }
    }
    Ok(())
}

fn check_instr(ir: View<'_>, instr: Instr) -> ValidationResult {
    let block = ir.block_of(instr);
    if is_block_local(ir, instr) && ir.iter_users(instr).all(|user| ir.get_op(user) != Op::Phi) {
        ensure!(
            ir.iter_users(instr).all(|user| ir.block_of(user) == block),
            "an image, sampler or acceleration structure is consumed in another block than the one that loads it"
        );
    }
    if ir.get_op(instr) == Op::BranchConditional {
        ensure!(
            !has_forbidden_equal_targets(ir, instr, &ir.get_successors(block)),
            "the two targets must differ in SPIR-V 1.6"
        );
    }
    let is_forbidden_undef =
        |value: Value| ir.is_undef(value) && is_storage_only(ir.globals, ir.get_type(value));
    ensure!(
        !ir.iter_args(instr).any(is_forbidden_undef),
        "an undefined 8- or 16-bit value needs the Int8, Int16 or Float16 capability"
    );
    Ok(())
}
