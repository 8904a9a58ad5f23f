//! Every name that generated code uses, under one path. Not a stable interface.

pub use crate::analysis::{Analysis, get_invalidating_effects};
pub use crate::edit::Editor;
pub use crate::effects::{Analyses, Contract, Effects, MethodEffects, Within};
pub use crate::ir::{Inspect, Instr};
pub use crate::pass::generated::*;
pub use crate::pass::{
    Diagnostic, Form, Forms, OptionSpec, Options, Outcome, Pass, PassBody, PassMetadata, Pipeline,
    Snapshot, Step, walk_instrs,
};
pub use crate::{contract, pattern, register, rules};
pub use inventory;
pub use shadewright_ops::{Kind, Op, OpSet};

/// The contract of a called function that lacks `#[helper]`.
pub mod unmarked {
    pub use crate::effects::NoEffects as __Helper;
}

/// Defines the members of a set under their attribute names, so that rustc can report a misspelled
/// name and suggest a correction.
macro_rules! define_attribute_names {
    ($module:ident: $set:ident { $($name:ident $member:ident),* $(,)? }) => {
        #[allow(non_upper_case_globals)]
        pub mod $module {
            use super::$set;

            $(pub const $name: $set = $set::$member;)*
            const _: () = assert!($set::empty()$(.union($name))*.is_all());
        }
    };
}

define_attribute_names!(analyses: Analyses {
    block_index BLOCK_INDEX, dominance DOMINANCE, live_defs LIVE_DEFS, instr_index INSTR_INDEX,
    loop_analysis LOOP_ANALYSIS, divergence DIVERGENCE,
});
/// The built-in forms under their attribute names.
#[allow(non_upper_case_globals)]
pub mod forms {
    use super::{Form, Forms};

    pub const ssa: Form = Form::from_built_in(Forms::SSA);
    pub const inlined: Form = Form::from_built_in(Forms::INLINED);
    pub const no_copies: Form = Form::from_built_in(Forms::NO_COPIES);
    pub const lowered_io: Form = Form::from_built_in(Forms::LOWERED_IO);
    pub const deref_modes: Form = Form::from_built_in(Forms::DEREF_MODES);
    const _: () = assert!(
        Form::collect_built_in(&[ssa, inlined, no_copies, lowered_io, deref_modes]).is_all()
    );
}

define_attribute_names!(effects: Effects {
    declare DECLARE, attributes ATTRIBUTES, variables VARIABLES, remove REMOVE, operands OPERANDS, insert INSERT,
    control_flow CONTROL_FLOW, builds_call BUILDS_CALL, builds_copy BUILDS_COPY, builds_register BUILDS_REGISTER,
    builds_io_deref BUILDS_IO_DEREF, changes_mode CHANGES_MODE,
});
