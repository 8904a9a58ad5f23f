//! Which instructions depend on the set of invocations that execute them together.

use super::Semantics;
use crate::ir::{Flags, Inspect, Instr, Modes, Value, View};
use shadewright_ops::{ExecutionModel, Kind, Op, Props};
use smallvec::SmallVec;

/// The maximum number of pointers and handles that are searched for a descriptor index. Real chains
/// have under ten; a longer one is assumed to have such an index.
const MAX_INDEX_SEARCH_COUNT: usize = 32;

/// The stages in which the invocations of a patch or a workgroup share their outputs.
const SHARED_OUTPUT_STAGES: [ExecutionModel; 4] = [
    ExecutionModel::TessellationControl,
    ExecutionModel::MeshEXT,
    ExecutionModel::MeshNV,
    ExecutionModel::TaskNV,
];

#[inline]
pub(super) fn is_convergent(ir: View<'_>, instr: Instr) -> bool {
    let op = ir.get_op(instr);
    if op.get_props().contains(Props::CONVERGENT) {
        return op.get_kind() != Kind::Jump;
    }
    // All invocations of a scope compute a cooperative matrix together, for any opcode.
    op != Op::Phi
        && matches!(
            ir.globals.get_op(ir.get_result_type(instr)),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV
        )
}

pub(super) fn is_observable_by_other_invocations(ir: View<'_>, instr: Instr) -> bool {
    let op = ir.get_op(instr);
    let is_shared = |pointer| is_shared_mutable_memory(ir, pointer);
    match op {
        Op::Load | Op::Store => is_shared(ir.get_arg(instr, 0)) || !ir.is_ordinary_access(instr),
        Op::CopyMemory => {
            ir.iter_args(instr).take(2).any(is_shared) || !ir.is_ordinary_access(instr)
        }
        Op::LoadOutput | Op::StoreOutput => {
            ir.globals.get_header().has_any_stage(&SHARED_OUTPUT_STAGES)
        }
        Op::FunctionParameter => false,
        _ => op.get_kind() != Kind::Jump && !ir.is_deterministic(instr),
    }
}

fn is_shared_mutable_memory(ir: View<'_>, pointer: Value) -> bool {
    let modes = ir.get_modes(pointer);
    if modes == Modes::OUTPUT {
        return ir.globals.get_header().has_any_stage(&SHARED_OUTPUT_STAGES);
    }
    let invocation_private =
        Modes::FUNCTION | Modes::PRIVATE | Modes::CALL_DATA | Modes::HIT_ATTRIBUTE;
    !invocation_private.contains(modes) && !ir.is_constant_memory(pointer)
}

pub(super) fn needs_uniform_index(ir: View<'_>, instr: Instr) -> bool {
    let mut pending: SmallVec<Instr, 8> = SmallVec::from([instr]);
    for _ in 0..MAX_INDEX_SEARCH_COUNT {
        let Some(user) = pending.pop() else {
            return false;
        };
        if has_uniform_index(ir, user) && !ir.flags(user).contains(Flags::NON_UNIFORM) {
            return true;
        }
        let defs = ir.iter_args(user).filter_map(Value::as_instr);
        pending.extend(defs.filter(|&def| !ir.globals.is_non_opaque_type(ir.get_type(def))));
    }
    true
}

/// Whether `instr` selects among descriptors or push constants by a computed index.
fn has_uniform_index(ir: View<'_>, instr: Instr) -> bool {
    match ir.get_op(instr) {
        Op::DerefArray => {
            let array = ir.get_arg(instr, 0);
            let is_restricted = match ir.get_modes(instr) {
                Modes::UNIFORM => true,
                Modes::PUSH_CONSTANT => ir
                    .get_pointee_type(array)
                    .is_some_and(|ty| ir.globals.get_op(ty) == Op::TypeArray),
                modes => {
                    modes.intersects(Modes::UBO | Modes::SSBO)
                        && ir.get_def_op(array) == Op::DerefVar
                }
            };
            is_restricted && ir.get_arg(instr, 1).as_instr().is_some()
        }
        // The base type of an untyped chain does not specify where the descriptor array ends.
        Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR
        | Op::AccessChain
        | Op::InBoundsAccessChain => {
            let restricted = Modes::UNIFORM | Modes::UBO | Modes::SSBO | Modes::PUSH_CONSTANT;
            ir.get_modes(instr).intersects(restricted)
                && ir
                    .iter_args(instr)
                    .skip(1)
                    .any(|index| index.as_instr().is_some())
        }
        _ => false,
    }
}
