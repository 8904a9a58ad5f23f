//! Sets of effects as types.

use super::Effects;

mod sealed {
    pub trait Sealed {}
}

/// Whether a contract grants one effect.
#[derive(Debug)]
pub struct Flag<const ON: bool>;

/// A [`Flag`] of either value. The trait is sealed, so a contract's reported effects always equal
/// the effects that it grants.
#[diagnostic::on_unimplemented(
    message = "a contract's effects must each be `Flag<true>` or `Flag<false>`"
)]
pub trait Bit: sealed::Sealed {
    /// The flag's value.
    const ON: bool;
}

impl<const ON: bool> sealed::Sealed for Flag<ON> {}
impl<const ON: bool> Bit for Flag<ON> {
    const ON: bool = ON;
}

/// The bound that an editing method puts on each of its effects.
#[diagnostic::on_unimplemented(
    message = "this edit is not in the contract of its pass",
    label = "the contract lacks an effect of this method",
    note = "a contract is derived from the `b.method(..)` and `helper(b, ..)` calls in the function's body",
    note = "call the method directly on the editor parameter, outside any macro, or move the edit into a `#[helper]` function",
    note = "the methods of a trait have the effects that its `#[helper(effects(..))]` lists"
)]
pub trait Granted: Bit {}

#[diagnostic::do_not_recommend]
impl Granted for Flag<true> {}

/// Implemented for a flag that is false, or whose counterpart `Other` is true.
pub trait AtMost<Other> {}

impl<Other> AtMost<Other> for Flag<false> {}
impl AtMost<Flag<true>> for Flag<true> {}

/// Implemented if every effect of this contract is also an effect of `C`.
#[diagnostic::on_unimplemented(
    message = "the contract `{Self}` has effects that `{C}` lacks",
    label = "an editor can only be narrowed",
    note = "call a helper as `helper(b, ..)`, outside any macro, so that its effects propagate to the caller"
)]
pub trait Within<C: Contract>: Contract {}

macro_rules! define_contract {
    ($($name:ident $effect:ident,)*) => {
        /// A set of effects as a type: the edits that an editor allows.
        ///
        /// The pass and helper attributes derive one from the function's body.
        /// [`contract!`](crate::contract) defines one explicitly.
        #[diagnostic::on_unimplemented(
            message = "`{Self}` is not a contract",
            note = "a function that takes the editor needs the `#[helper]` attribute"
        )]
        pub trait Contract: 'static {
            $(
                #[doc = concat!("Whether [`Effects::", stringify!($effect), "`] is granted.")]
                type $name: Bit;
            )*
        }

        #[diagnostic::do_not_recommend]
        impl<C: Contract, D: Contract> Within<C> for D where $(D::$name: AtMost<C::$name>,)* {}

        impl Effects {
            /// The effects that a contract grants.
            pub const fn from_contract<C: Contract>() -> Effects {
                let mut effects = Effects::empty();
                $(
                    if <C::$name as Bit>::ON {
                        effects = effects.union(Effects::$effect);
                    }
                )*
                effects
            }
        }

        impl Contract for AllEffects {
            $(type $name = Flag<true>;)*
        }

        impl Contract for NoEffects {
            $(type $name = Flag<false>;)*
        }
    };
}

define_contract! {
    Declare DECLARE,
    Attributes ATTRIBUTES,
    Variables VARIABLES,
    Remove REMOVE,
    Operands OPERANDS,
    Insert INSERT,
    ControlFlow CONTROL_FLOW,
    BuildsCall BUILDS_CALL,
    BuildsCopy BUILDS_COPY,
    BuildsRegister BUILDS_REGISTER,
    BuildsIoDeref BUILDS_IO_DEREF,
    ChangesMode CHANGES_MODE,
}

/// The contract that allows every edit.
#[derive(Debug)]
pub struct AllEffects;

/// The contract that allows no edit.
#[derive(Debug)]
pub struct NoEffects;

/// Makes a type the [`Contract`] for a constant set of effects.
///
/// ```
/// use shadewright_ir::{contract, effects::Effects};
///
/// struct OnlyRemoves;
/// contract!(OnlyRemoves = Effects::REMOVE);
/// assert_eq!(Effects::from_contract::<OnlyRemoves>(), Effects::REMOVE);
/// ```
#[macro_export]
macro_rules! contract {
    (@flag $effects:expr, $effect:ident) => {
        $crate::effects::Flag<{ $effects.contains($crate::effects::Effects::$effect) }>
    };
    ($contract:ty = $effects:expr) => {
        impl $crate::effects::Contract for $contract {
            type Declare = $crate::contract!(@flag $effects, DECLARE);
            type Attributes = $crate::contract!(@flag $effects, ATTRIBUTES);
            type Variables = $crate::contract!(@flag $effects, VARIABLES);
            type Remove = $crate::contract!(@flag $effects, REMOVE);
            type Operands = $crate::contract!(@flag $effects, OPERANDS);
            type Insert = $crate::contract!(@flag $effects, INSERT);
            type ControlFlow = $crate::contract!(@flag $effects, CONTROL_FLOW);
            type BuildsCall = $crate::contract!(@flag $effects, BUILDS_CALL);
            type BuildsCopy = $crate::contract!(@flag $effects, BUILDS_COPY);
            type BuildsRegister = $crate::contract!(@flag $effects, BUILDS_REGISTER);
            type BuildsIoDeref = $crate::contract!(@flag $effects, BUILDS_IO_DEREF);
            type ChangesMode = $crate::contract!(@flag $effects, CHANGES_MODE);
        }
    };
}
