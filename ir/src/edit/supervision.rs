//! The checks that the editor applies to validated passes, such as those of other crates.

use super::misuse::require;
use super::{EditState, Editor};
use crate::effects::Contract;
use crate::ir::{Decl, Flags, Instr, Value};
use shadewright_ops::{Class, Kind, Op};

/// The level of checking that the editor applies to the running pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Supervision {
    /// A standard optimization, which its own tests cover.
    None,
    Validated,
    /// Validated, and its patterns do not match protected operations.
    Inexact,
}

impl EditState {
    #[inline(always)]
    pub(crate) fn is_supervised(&self) -> bool {
        self.supervision != Supervision::None
    }

    /// The visited instruction, if the pass is validated and has moved the cursor away from it.
    #[inline]
    pub(crate) fn get_indirectly_replaced_instr(&self) -> Option<Instr> {
        if self.is_supervised() && self.cursor.replaced_instr.is_none() {
            self.current_instr
        } else {
            None
        }
    }

    /// Whether a pattern that started at `root` may match `instr`.
    #[inline(always)]
    pub(crate) fn accept_match(&self, root: Instr, instr: Instr) -> bool {
        if !self.is_supervised()
            || !self.body.flags(instr).contains(Flags::EXACT)
            || self.body.get_op(instr).get_kind() != Kind::Alu
        {
            return true;
        }
        self.exact_match_roots.set([Some(root), self.current_instr]);
        self.supervision != Supervision::Inexact
    }

    #[inline]
    pub(super) fn check_replacement(&self, old: Instr, new: Value) {
        if !self.is_supervised() {
            return;
        }
        let ir = self.as_view();
        let op = ir.get_op(old);
        require!(
            new.as_instr().is_none_or(|def| !ir.is_removed(def)),
            "the replacement of a {op} was removed"
        );
    }

    /// Decorating an interned type or constant would change every other use of it.
    pub(super) fn check_decoration_target(&self, decl: Decl) {
        let op = self.module.get_op(decl);
        require!(
            !self.is_supervised()
                || op.get_class() == Class::Other && op != Op::Undef
                || !self.module.is_interned(decl),
            "this {op} is shared by all its uses; decorate a type from `add_distinct_type`, or use `add_spec_constant`"
        );
    }
}

impl<C: Contract> Editor<'_, C> {
    /// The flags of `instr`. They include [`Flags::EXACT`] if a pattern on `instr` has matched a
    /// protected operation, so that one test guards a nested pattern.
    #[inline]
    pub fn flags(&self, instr: Instr) -> Flags {
        let flags = self.state.body.flags(instr);
        if self.state.is_supervised() && self.state.exact_match_roots.get().contains(&Some(instr)) {
            return flags | Flags::EXACT;
        }
        flags
    }
}
