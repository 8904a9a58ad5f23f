//! Intrinsics that other crates define.
//!
//! An instruction names its intrinsic in its first operand, and its opcode encodes the effects.

use super::{Globals, Instr, Operand, Type, View};
use shadewright_ops::{ConstantValue, Op};

/// How an intrinsic restricts the passes that have no specific handling for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicEffects {
    /// The result depends only on the operands, so it can be merged, moved and removed.
    Pure,
    /// It reads memory or hidden state, and can be removed if unused.
    Reads,
    /// It may read and write anything, and depend on neighbouring invocations.
    Impure,
}

/// Computes the result of an intrinsic from its operands.
pub type IntrinsicEvaluator = fn(&[ConstantValue]) -> Option<ConstantValue>;

/// An operation that SPIR-V lacks. Define one with [`intrinsic!`](crate::intrinsic).
#[derive(Debug)]
pub struct CustomIntrinsic {
    /// The name in the text format, which must be unique in the program.
    pub name: &'static str,
    /// The side effects that other passes must assume.
    pub effects: IntrinsicEffects,
    /// The result type for these operand types, or `None` if they are not valid operands.
    pub type_rule: fn(&Globals, &[Type]) -> Option<Type>,
    /// The semantics for the interpreter. Without it, the result is a hash of the operands.
    pub evaluate: Option<IntrinsicEvaluator>,
}

inventory::collect!(CustomIntrinsic);

impl CustomIntrinsic {
    /// The opcodes of custom intrinsics, in the order of [`IntrinsicEffects`].
    pub const OPS: [Op; 3] = [Op::CustomPure, Op::CustomRead, Op::CustomImpure];

    /// The opcode of its instructions.
    pub fn get_op(&self) -> Op {
        Self::OPS[self.effects as usize]
    }

    pub(crate) fn has_name(&self, globals: &Globals, name: Operand) -> bool {
        name.as_text()
            .is_some_and(|name| globals.iter_text_bytes(name).eq(self.name.bytes()))
    }
}

impl Globals {
    pub(crate) fn intern_intrinsic_name(&mut self, name: &'static str) -> super::Text {
        if let Some(&(_, text)) = self
            .intrinsic_names
            .iter()
            .find(|&&(existing, _)| existing == name)
        {
            return text;
        }
        let text = self.add_text(name.as_bytes());
        self.intrinsic_names.push((name, text));
        text
    }
}

impl View<'_> {
    /// The definition of `instr`, if it is a custom intrinsic that is linked into the program.
    pub fn find_intrinsic(self, instr: Instr) -> Option<&'static CustomIntrinsic> {
        let name = *self.get_operands(instr).first()?;
        inventory::iter::<CustomIntrinsic>
            .into_iter()
            .find(|intrinsic| {
                intrinsic.get_op() == self.get_op(instr) && intrinsic.has_name(self.globals, name)
            })
    }
}

/// Defines constants of the type [`CustomIntrinsic`](crate::ir::CustomIntrinsic), and registers
/// them for the text format, the validator and the interpreter.
#[macro_export]
macro_rules! intrinsic {
    ($($(#[$attribute:meta])* $visibility:vis $name:ident { $($fields:tt)* })*) => {$(
        $(#[$attribute])*
        $visibility const $name: $crate::ir::CustomIntrinsic = $crate::ir::CustomIntrinsic { $($fields)* };
        $crate::support::inventory::submit!($name);
    )*};
}
