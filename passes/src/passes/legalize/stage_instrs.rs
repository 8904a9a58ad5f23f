//! HLSL allows a function with derivatives in any stage, as long as the call is never executed.

use crate::analysis::call_graph::sort_bottom_up;
use crate::prelude::*;

/// The bits of each component of a replaced result, as in spirv-opt. They stand out in a debugger.
const PLACEHOLDER_BITS: u64 = 0xdead_beef_dead_beef;

/// From this version on, every stage allows a control barrier.
const UNRESTRICTED_BARRIER_VERSION: Version = Version { minor: 3 };

/// Replaces with constants the derivatives and implicit-LOD sampling in stages without derivatives, and before
/// SPIR-V 1.3 deletes the control barriers in stages without workgroups.
///
/// A function is left alone if any entry point that reaches it allows the instruction, or if the module is a library.
#[module_pass(changes_behavior)]
pub fn replace_invalid_instrs(b: &mut Editor) {
    if b.get_globals()
        .get_header()
        .has_capability(Capability::Linkage)
    {
        return;
    }
    replace_in_stages(b, Op::needs_derivatives, has_derivatives);
    replace_in_stages(b, |op| op == Op::ControlBarrier, has_control_barriers);
}

fn has_derivatives(header: &Header, entry: &EntryPoint) -> bool {
    let modes = [
        ExecutionMode::DerivativeGroupQuadsKHR,
        ExecutionMode::DerivativeGroupLinearKHR,
    ];
    let keys = modes.map(|mode| [entry.func.into(), Operand::from_small_literal(mode.0)]);
    entry.model == ExecutionModel::Fragment
        || header
            .execution_modes
            .iter()
            .any(|record| keys.iter().any(|key| record.operands.starts_with(key)))
}

fn has_control_barriers(header: &Header, entry: &EntryPoint) -> bool {
    use ExecutionModel as Stage;
    let stages = [
        Stage::TessellationControl,
        Stage::GLCompute,
        Stage::Kernel,
        Stage::TaskNV,
        Stage::MeshNV,
        Stage::TaskEXT,
        Stage::MeshEXT,
    ];
    header.version >= UNRESTRICTED_BARRIER_VERSION || stages.contains(&entry.model)
}

/// Replaces the instructions that `is_restricted` selects, in the functions that only the entry points
/// that `is_allowed` rejects can reach.
#[helper]
fn replace_in_stages(
    b: &mut Editor,
    is_restricted: fn(Op) -> bool,
    is_allowed: fn(&Header, &EntryPoint) -> bool,
) {
    let header = b.get_globals().get_header();
    let entries = header.entry_points.iter();
    let all_roots: Vec<Func> = entries.clone().map(|entry| entry.func).collect();
    let exempt_roots: Vec<Func> = entries
        .filter(|entry| is_allowed(header, entry))
        .map(|entry| entry.func)
        .collect();
    let mut is_exempt = Table::<Func, bool>::default();
    for func in sort_bottom_up(b, &exempt_roots) {
        *is_exempt.entry(func) = true;
    }
    for func in sort_bottom_up(b, &all_roots) {
        if is_exempt.get_or_default(func) {
            continue;
        }
        b.enter(func);
        let instrs = b
            .iter_all_instrs()
            .filter(|&instr| is_restricted(b.get_op(instr)));
        for instr in instrs.collect::<Vec<_>>() {
            if b.is_used(instr) {
                let placeholder = intern_placeholder(b, b.get_type(instr));
                b.replace_instr(instr, placeholder);
            } else {
                b.remove(instr);
            }
        }
    }
}

/// The result of a sparse sample is a struct, and becomes null.
#[helper]
fn intern_placeholder(b: &mut Editor, ty: Type) -> Const {
    match b.get_globals().get_shape(ty) {
        Some(_) => b.intern_splat(ty, PLACEHOLDER_BITS),
        None => b.intern_null(ty),
    }
}
