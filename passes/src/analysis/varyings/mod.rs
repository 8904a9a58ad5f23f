//! The varyings between two adjacent stages: their layout, the outputs that the consumer reads, and
//! the plan that links them.
//!
//! [`StageVaryings`] describes one side of an interface. [`InputNeeds`] is the summary of the
//! consumer's inputs that the producer's passes take as an option. [`check_match`] compares both
//! sides, and [`plan_link_step`] decides the next rewrite of both. A [`ComponentSlot`] identifies a
//! scalar in both modules; a handle is valid only in the module that defines it.

mod access;
mod constraints;
mod layout;
mod matching;
mod needs;
mod packing;
mod plan;
mod stage;
mod types;
mod values;

pub use access::{AccessedScalar, Selection, VaryingAccess};
pub use layout::{Constraint, VaryingVariable, VaryingVector};
pub use matching::{Mismatch, check_match};
pub use needs::InputNeeds;
pub use plan::{
    LinkStep, LocationPolicy, LocationType, Target, VariableSet, VaryingMap, plan_link_step,
};
pub use stage::StageVaryings;
pub use types::{
    COMPONENTS_PER_LOCATION, ComponentSlot, Direction, NumericKind, Qualifiers, ScalarType,
};
pub use values::OutputValue;

/// An option needs `FromStr`, but these are analysis results, which have no text form.
macro_rules! reject_text {
    ($($ty:ident),*) => {$(
        impl std::str::FromStr for $ty {
            type Err = &'static str;

            fn from_str(_: &str) -> Result<Self, Self::Err> {
                Err("it is computed from another stage; use `link`, or `PassManager::with_options`")
            }
        }
    )*};
}

reject_text!(InputNeeds, VariableSet, VaryingMap);
