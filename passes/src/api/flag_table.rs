//! The flags that select passes and options, which are mostly spirv-opt's, and the action of each.

use super::options::Options;
use super::pass_values::{ConfiguredPass, PassParser};
use crate::passes::*;
use crate::pipelines::{LEGALIZE_HLSL, OPTIMIZE, OPTIMIZE_SIZE, SPECIALIZE};
use crate::prelude::*;

/// The string of `RunPipeline`, `SetOption` and `TakeValue` is the help text.
#[cfg_attr(
    not(feature = "command"),
    expect(dead_code, reason = "only the command prints help")
)]
pub(crate) enum FlagAction {
    /// Runs passes, in the order of the flags.
    RunPipeline(Pipeline, &'static str),
    /// Runs the passes that are equivalent to one of spirv-opt's.
    Equivalent(Pipeline),
    /// Sets an option, regardless of the flag's position.
    SetOption(fn(&mut Options), &'static str),
    TakeValue(ValueKind, &'static str),
    /// An alias of the given flag of the command.
    Alias(&'static str),
    /// Has no effect, for the reason in the string.
    NoOp(&'static str),
}

/// The kind of value that a flag takes.
#[derive(Clone, Copy)]
pub(crate) enum ValueKind {
    DisabledPass,
    SpecDefaults,
    PipelineText,
    TargetEnv,
    MaxIdBound,
    /// The option of a pass, with its name in the help.
    #[cfg_attr(
        not(feature = "command"),
        expect(dead_code, reason = "only the command prints help")
    )]
    PassOption(&'static str, PassParser),
}

impl ValueKind {
    pub fn selects_passes(self) -> bool {
        matches!(
            self,
            ValueKind::DisabledPass
                | ValueKind::SpecDefaults
                | ValueKind::PipelineText
                | ValueKind::PassOption(..)
        )
    }

    #[cfg(feature = "command")]
    pub fn get_value_name(self) -> &'static str {
        match self {
            ValueKind::DisabledPass => "NAME",
            ValueKind::SpecDefaults => "VALUES",
            ValueKind::PipelineText => "PIPELINE",
            ValueKind::TargetEnv => "ENV",
            ValueKind::MaxIdBound => "N",
            ValueKind::PassOption(name, _) => name,
        }
    }
}

use FlagAction::*;

const PROMOTE: FlagAction = Equivalent(pipeline![vars_to_ssa]);
const CSE: FlagAction = Equivalent(pipeline![cse]);
const DEAD_COMPONENTS: FlagAction = Equivalent(pipeline![
    remove_unused_components,
    simplify_composites,
    dead_code
]);
const ANY_LAYOUT: FlagAction = NoOp("layouts are neither checked nor changed");
const ANY_POINTER: FlagAction = NoOp("unlegalized pointers are accepted");

pub(crate) static FLAGS: &[(&str, FlagAction)] = &[
    ("O", RunPipeline(OPTIMIZE, "Run the standard optimizations")),
    (
        "Os",
        RunPipeline(
            OPTIMIZE_SIZE,
            "Optimize for size, never increasing it; also -Os",
        ),
    ),
    (
        "freeze-spec-const",
        RunPipeline(
            SPECIALIZE,
            "Freeze each specialization constant at its default value",
        ),
    ),
    (
        "legalize-hlsl",
        RunPipeline(
            LEGALIZE_HLSL,
            "Make the raw output of an HLSL compiler legal for Vulkan",
        ),
    ),
    (
        "strip-debug",
        RunPipeline(
            pipeline![strip_debug],
            "Remove names, lines and source text",
        ),
    ),
    (
        "strip-nonsemantic",
        RunPipeline(
            pipeline![strip_nonsemantic],
            "Remove reflection and NonSemantic instructions",
        ),
    ),
    (
        "strip-reflect",
        RunPipeline(pipeline![strip_nonsemantic], "Alias of --strip-nonsemantic"),
    ),
    (
        "set-spec-const-default-value",
        TakeValue(
            ValueKind::SpecDefaults,
            "Change the defaults of specialization constants: '1:4 2:true'",
        ),
    ),
    (
        "disable-pass",
        TakeValue(
            ValueKind::DisabledPass,
            "Omit this pass wherever it occurs; may be repeated",
        ),
    ),
    (
        "passes",
        TakeValue(
            ValueKind::PipelineText,
            "Run passes by name: 'a,b{key=value},fixpoint(c,d)'",
        ),
    ),
    (
        "exact-floats",
        SetOption(
            |options| options.exact_floats = true,
            "Keep every float result bit for bit",
        ),
    ),
    (
        "preserve-bindings",
        SetOption(
            |options| options.preserve_bindings = true,
            "Keep unused descriptors",
        ),
    ),
    (
        "preserve-interface",
        SetOption(
            |options| options.preserve_interface = true,
            "Keep every variable in an entry point's interface",
        ),
    ),
    (
        "target-env",
        TakeValue(
            ValueKind::TargetEnv,
            "Reject SPIR-V versions that ENV does not support: vulkan1.2, spv1.4, ...",
        ),
    ),
    (
        "max-id-bound",
        TakeValue(
            ValueKind::MaxIdBound,
            "Fail if the output's id bound exceeds N [default: 4194303]",
        ),
    ),
    (
        "legalize-multidim-array",
        Equivalent(pipeline![flatten_resource_arrays]),
    ),
    (
        "ccp",
        Equivalent(pipeline![propagate_constants, fold_constants]),
    ),
    ("cfg-cleanup", Equivalent(pipeline![propagate_copies])),
    ("convert-local-access-chains", PROMOTE),
    (
        "copy-propagate-arrays",
        Equivalent(pipeline![forward_local_arrays]),
    ),
    (
        "eliminate-dead-branches",
        Equivalent(pipeline![fold_branches, simplify_constructs]),
    ),
    (
        "eliminate-dead-code-aggressive",
        Equivalent(pipeline![
            remove_dead_functions,
            remove_unread_stores,
            dead_code,
            remove_dead_variables
        ]),
    ),
    (
        "eliminate-dead-const",
        Equivalent(pipeline![remove_dead_variables {
            keep_bindings: true,
            keep_interface: true
        }]),
    ),
    (
        "eliminate-dead-functions",
        Equivalent(pipeline![remove_dead_functions]),
    ),
    ("eliminate-dead-inserts", DEAD_COMPONENTS),
    (
        "eliminate-dead-variables",
        Equivalent(pipeline![remove_dead_variables]),
    ),
    (
        "eliminate-insert-extract",
        Equivalent(pipeline![simplify_composites]),
    ),
    ("eliminate-local-multi-store", PROMOTE),
    ("eliminate-local-single-block", PROMOTE),
    ("eliminate-local-single-store", PROMOTE),
    (
        "fix-storage-class",
        Equivalent(pipeline![
            propagate_copies,
            fix_pointer_types,
            fixup_deref_modes
        ]),
    ),
    ("if-conversion", Equivalent(pipeline![if_to_select])),
    (
        "inline-entry-points-exhaustive",
        Equivalent(pipeline![inline, fixup_deref_modes]),
    ),
    ("local-redundancy-elimination", CSE),
    (
        "loop-invariant-code-motion",
        Equivalent(pipeline![hoist_invariants]),
    ),
    (
        "graphics-robust-access",
        Equivalent(pipeline![lower_robust_access]),
    ),
    ("loop-unroll", Equivalent(pipeline![unroll_loops])),
    ("merge-blocks", Equivalent(pipeline![merge_blocks])),
    ("merge-return", Equivalent(pipeline![merge_returns])),
    (
        "private-to-local",
        Equivalent(pipeline![private_to_local, fixup_deref_modes]),
    ),
    ("reduce-load-size", Equivalent(pipeline![narrow_loads])),
    ("redundancy-elimination", CSE),
    ("scalar-replacement", Equivalent(pipeline![split_vars])),
    (
        "simplify-instructions",
        Equivalent(pipeline![
            fixpoint(
                remove_unused,
                propagate_copies,
                fold_constants,
                algebraic,
                simplify_composites
            ),
            fold_texel_offsets
        ]),
    ),
    ("ssa-rewrite", PROMOTE),
    ("strength-reduction", Equivalent(pipeline![algebraic])),
    ("vector-dce", DEAD_COMPONENTS),
    ("canonicalize-ids", Equivalent(pipeline![canonicalize_ids])),
    ("compact-ids", Equivalent(pipeline![compact_ids])),
    (
        "convert-relaxed-to-half",
        Equivalent(pipeline![convert_relaxed_to_half]),
    ),
    (
        "descriptor-array-scalar-replacement",
        Equivalent(pipeline![split_descriptors { structs: false }]),
    ),
    (
        "descriptor-composite-scalar-replacement",
        Equivalent(pipeline![split_descriptors { arrays: false }]),
    ),
    (
        "descriptor-scalar-replacement",
        Equivalent(pipeline![split_descriptors]),
    ),
    (
        "eliminate-dead-input-components",
        Equivalent(pipeline![shrink_vertex_inputs]),
    ),
    (
        "eliminate-dead-members",
        Equivalent(pipeline![remove_dead_members]),
    ),
    (
        "fix-func-call-param",
        Equivalent(pipeline![copy_element_arguments]),
    ),
    (
        "fix-opextinst-opcodes",
        Equivalent(pipeline![mark_forward_references]),
    ),
    (
        "loop-unswitch",
        Equivalent(pipeline![fixpoint(unswitch_loops, fold_branches)]),
    ),
    ("relax-float-ops", Equivalent(pipeline![relax_floats])),
    (
        "remove-duplicates",
        Equivalent(pipeline![remove_duplicates]),
    ),
    (
        "remove-unused-interface-variables",
        Equivalent(pipeline![remove_unused_interface_variables]),
    ),
    (
        "replace-desc-array-access-using-var-index",
        Equivalent(pipeline![branch_on_descriptor_indices]),
    ),
    (
        "replace-invalid-opcode",
        Equivalent(pipeline![replace_invalid_instrs]),
    ),
    (
        "resolve-binding-conflicts",
        Equivalent(pipeline![resolve_binding_conflicts]),
    ),
    (
        "split-combined-image-sampler",
        Equivalent(pipeline![split_image_samplers]),
    ),
    (
        "spread-volatile-semantics",
        Equivalent(pipeline![mark_volatile_built_ins]),
    ),
    (
        "trim-capabilities",
        Equivalent(pipeline![trim_capabilities]),
    ),
    (
        "convert-to-sampled-image",
        TakeValue(
            ValueKind::PassOption("BINDINGS", ConfiguredPass::parse_sampled_images),
            "Combine the image and the sampler at each set and binding: '0:1 2:0'",
        ),
    ),
    (
        "loop-unroll-partial",
        TakeValue(
            ValueKind::PassOption("N", ConfiguredPass::parse_unroll_factor),
            "Repeat the body of each loop that is marked Unroll N times",
        ),
    ),
    (
        "switch-descriptorset",
        TakeValue(
            ValueKind::PassOption("FROM:TO", ConfiguredPass::parse_descriptor_sets),
            "Move the descriptors of one set to another",
        ),
    ),
    ("print-all", Alias("--print-before=all")),
    ("time-report", Alias("--time-passes")),
    ("validate-after-all", Alias("--check")),
    ("before-hlsl-legalization", ANY_POINTER),
    (
        "combine-access-chains",
        NoOp("chains of access chains are written as one"),
    ),
    (
        "flatten-decorations",
        NoOp("decoration groups are expanded"),
    ),
    (
        "fold-spec-const-op-composite",
        NoOp("--freeze-spec-const also folds the dependent constants"),
    ),
    (
        "preserve-spec-constants",
        NoOp("specialization constants are always preserved"),
    ),
    ("relax-block-layout", ANY_LAYOUT),
    ("relax-logical-pointer", ANY_POINTER),
    ("scalar-block-layout", ANY_LAYOUT),
    ("skip-block-layout", ANY_LAYOUT),
    (
        "skip-validation",
        NoOp("only what the passes rely on is checked"),
    ),
    ("uniform-buffer-standard-layout", ANY_LAYOUT),
    ("unify-const", NoOp("equal constants are merged")),
    ("workgroup-scalar-block-layout", ANY_LAYOUT),
    (
        "wrap-opkill",
        NoOp("inlining wraps a discard in a function where required"),
    ),
];

/// The unsupported flags of spirv-opt: a reason, and the names of the flags that it applies to.
const UNSUPPORTED_FLAGS: [(&str, &str); 5] = [
    ("no pass changes the layout of a block", "struct-packing"),
    (
        "no pass replaces extensions, execution modes or the memory model",
        "amd-ext-to-khr modify-maximal-reconvergence upgrade-memory-model",
    ),
    (
        "loops are only unrolled and unswitched",
        "loop-fission loop-fusion loop-peeling loop-peeling-threshold",
    ),
    (
        "a store must have the type that its pointer points to",
        "relax-struct-store",
    ),
    ("there is no such pass", "workaround-1209"),
];

pub(crate) fn find_flag(name: &str) -> Option<&'static FlagAction> {
    FLAGS
        .iter()
        .find(|(flag_name, _)| *flag_name == name)
        .map(|(_, action)| action)
}

pub(crate) fn find_unsupported_reason(name: &str) -> Option<&'static str> {
    UNSUPPORTED_FLAGS
        .iter()
        .find(|(_, names)| names.split(' ').any(|unsupported| unsupported == name))
        .map(|&(reason, _)| reason)
}

/// Returns the kind of value of the flag `name`, if that value is optional.
pub(crate) fn find_optional_value(name: &str) -> Option<ValueKind> {
    (name == "scalar-replacement").then_some(ValueKind::PassOption(
        "N",
        ConfiguredPass::parse_split_limit,
    ))
}
