//! The standard pipelines.

use crate::pass::PassInfo;
use crate::passes::*;
use crate::prelude::*;

/// Promotes variables to SSA values.
const PROMOTE: Pipeline = pipeline![split_vars, vars_to_ssa];

/// As `PROMOTE`, but also where that takes phis of large arrays, which are less code than their accesses.
const PROMOTE_FOR_SIZE: Pipeline = pipeline![
    split_vars,
    vars_to_ssa {
        registers: u32::MAX
    }
];

/// The passes that match one instruction at a time. In a fixed point their traversals are fused.
const PEEPHOLES: Pipeline = pipeline![
    remove_unused,
    propagate_copies,
    fold_constants,
    algebraic,
    simplify_composites,
    remove_sign_casts,
    remove_splats,
    narrow_operations,
    join_scalars,
    form_matrix_products,
    merge_operations
];

/// Merging blocks exposes redundant constructs, and removing those leaves more blocks to merge.
const SIMPLIFY_CFG: Pipeline = pipeline![simplify_constructs { exits: false }, merge_blocks];

/// All uses share this step, so that the manager skips it in functions that have not changed since
/// its last run.
const CSE: Pipeline = pipeline![cse { speculate: false }];

/// Folds the branches whose conditions are constant.
const FOLD_CFG: Pipeline = pipeline![
    PEEPHOLES,
    propagate_constants { loops: false },
    fold_branches,
    merge_blocks,
    SIMPLIFY_CFG,
    propagate_conditions,
    merge_stores,
];

/// One iteration of the passes that do not increase the machine cost, in the order that converges
/// fastest.
const SIMPLIFY: Pipeline = pipeline![
    FOLD_CFG,
    if_to_select,
    merge_conditions,
    thread_jumps,
    SIMPLIFY_CFG,
    PEEPHOLES,
    CSE,
    forward_local_arrays,
    PROMOTE,
];

/// The machine cost that `-Os` speculates to remove a branch: 64 operations on `vec4`.
const SIZE_SPECULATION_LIMIT: u32 = 256;

/// As `SIMPLIFY`, but accepts a higher machine cost and register pressure to reduce code size.
const SIMPLIFY_FOR_SIZE: Pipeline = pipeline![
    FOLD_CFG,
    if_to_select {
        limit: SIZE_SPECULATION_LIMIT
    },
    merge_conditions {
        limit: SIZE_SPECULATION_LIMIT
    },
    thread_jumps,
    simplify_constructs,
    merge_blocks,
    PEEPHOLES,
    form_matrix_products {
        extend_live_ranges: true
    },
    hoist_invariants {
        registers: u32::MAX
    },
    cse,
    forward_local_arrays,
    PROMOTE_FOR_SIZE,
];

/// The passes that rarely make progress, or whose results would inhibit other passes.
const LATE_OPTIMIZATIONS: Pipeline = pipeline![
    propagate_constants,
    remove_unused_components,
    form_dot_products,
    simplify_parameters
];

const FINAL_CLEANUP: Pipeline = pipeline![
    narrow_loads,
    fold_texel_offsets,
    remove_dead_functions,
    remove_dead_variables
];

/// The pipeline of `-O`.
pub const OPTIMIZE: Pipeline = pipeline![
    inline,
    private_to_local,
    fixup_deref_modes,
    outputs_to_locals,
    PROMOTE,
    remove_unread_stores,
    widen_loads,
    reassociate_matrix_products,
    CSE,
    repeat(SIMPLIFY),
    // A forwarded index or pointer makes other addresses equal.
    repeat(copy_prop_vars, CSE),
    dead_write_vars,
    split_logical_copies,
    repeat(
        reassociate_matrix_products,
        factor_matrix_products,
        reduce_powers,
        group_scalar_factors,
        repeat(SIMPLIFY),
        dead_code,
        // The driver unrolls the loops that remain marked `Unroll`.
        unroll_loops { marked: false },
        LATE_OPTIMIZATIONS
    ),
    hoist_invariants,
    sink_instrs,
    hoist_duplicates,
    FINAL_CLEANUP,
    mark_pointee_blocks,
];

/// The pipeline of `-Os`. If promoting variables to phis increases code size, it reverts to the
/// checkpoint and only removes dead code, folds constants and merges blocks.
pub const OPTIMIZE_SIZE: Pipeline = pipeline![
    remove_dead_functions,
    checkpoint,
    PROMOTE_FOR_SIZE,
    widen_loads,
    // Before speculation and hoisting, which make a function harder to simplify for its arguments.
    inline_small,
    fixup_deref_modes,
    PROMOTE_FOR_SIZE,
    repeat(
        repeat(SIMPLIFY_FOR_SIZE),
        dead_code,
        unroll_loops {
            marked: false,
            growth: 0
        },
        LATE_OPTIMIZATIONS,
        factor_matrix_products,
        group_scalar_factors,
        inline_small,
        private_to_local,
        fixup_deref_modes,
        outputs_to_locals,
        remove_unread_stores,
        copy_prop_vars,
        dead_write_vars,
    ),
    narrow_loads,
    undo_growth,
    fold_texel_offsets,
    fixpoint(remove_unused, fold_constants, dead_code, merge_blocks),
    remove_dead_functions,
    remove_dead_variables,
    remove_duplicates {
        keep_reflection: true
    },
];

/// Freezes the specialization constants, and deletes the code that they disable before other passes
/// process it.
pub const SPECIALIZE: Pipeline =
    pipeline![freeze_spec_constants, propagate_constants, fold_branches];

/// Raises the lowered IR that SPIR-V cannot encode. [`to_spirv`](crate::to_spirv) and the command
/// run it when the module contains such IR.
pub const RAISE: Pipeline = pipeline![regs_to_ssa, lower_var_copies, raise_io];

/// The pipeline of `--legalize-hlsl`. Phis of resources are created last, since they would prevent
/// loop unrolling.
pub const LEGALIZE_HLSL: Pipeline = pipeline![
    force_inline_resources,
    inline { handles: true },
    // Unrolling one loop may make the trip count of the next constant, and a chain of such loops
    // must not take quadratic time.
    repeat(
        fixpoint(
            propagate_copies,
            fix_pointer_types,
            private_to_local,
            fixup_deref_modes,
            PROMOTE,
            remove_unused,
            fold_constants,
            algebraic,
            simplify_composites,
            propagate_constants,
            fold_branches,
            SIMPLIFY_CFG,
            dead_code,
        ),
        forward_pointer_operands,
        forward_local_arrays,
        flatten_resource_arrays,
        mark_texel_offset_loops,
        unroll_loops,
    ),
    // `repeat` limits the iterations, since promoting one variable may make an index into the next
    // constant.
    repeat(fixpoint(
        resources_to_ssa,
        resolve_resource_phis,
        propagate_copies,
        simplify_composites,
        fix_pointer_types,
        forward_pointer_operands,
        private_to_local,
        fixup_deref_modes,
        PROMOTE,
        remove_unread_stores,
        dead_code,
        flatten_resource_arrays,
        fold_constants,
    )),
    remove_illegal_interface_variables,
    remove_unused,
    FINAL_CLEANUP,
    require_legal_resources,
];

/// A pass for each form that a standard pass ensures, which a misordered `pipeline!` suggests.
#[doc(hidden)]
pub const FORM_PROVIDERS: &[&PassInfo] = &[
    inline.get_info(),
    fixup_deref_modes.get_info(),
    lower_var_copies.get_info(),
    lower_io.get_info(),
    lower_alu_to_scalar.get_info(),
    regs_to_ssa.get_info(),
];
