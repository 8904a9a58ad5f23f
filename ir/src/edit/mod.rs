//! The only way to change IR.
//!
//! Each [`Editor`] method lists its effects once. That list becomes the bound that the compiler
//! checks against a pass's contract, and the constant from which the pass macros derive that
//! contract. The underlying [`EditState`] records the actual changes and invalidates the analyses
//! that they affect.

mod arguments;
mod arithmetic;
mod build;
mod checkpoint;
mod control_flow;
mod copy;
mod debug;
mod declare;
mod float_controls;
mod header;
mod instrs;
mod io;
mod layout;
pub(crate) mod misuse;
mod module;
mod prune;
mod registers;
mod resources;
mod rewrite_declarations;
mod signature;
mod specialize;
mod state;
mod strip;
mod structured;
mod supervision;

pub use arguments::{Argument, IntoArgument};
pub use control_flow::{IfBlocks, Jump};
pub use copy::CopyMap;
pub use state::EditState;
pub(crate) use supervision::Supervision;

use crate::edit::misuse::OrReject;
use crate::effects::{Contract, NoEffects, Within};
use crate::ir::{Block, Body, Func, Inspect, Instr, View};
use std::marker::PhantomData;
use std::ops::Deref;

/// Reads and changes a module, one function at a time, within the contract `C`.
///
/// It has every method of [`Body`] and of [`Inspect`]. New instructions are inserted at its cursor.
///
/// A call that violates a documented precondition does not return: the pass ends with an error that
/// names it.
///
/// The pass and helper attributes supply `C`. Elsewhere, the default contract allows no edit.
pub struct Editor<'s, C: Contract = NoEffects> {
    pub(crate) state: &'s mut EditState,
    contract: PhantomData<C>,
}

impl<C: Contract> Deref for Editor<'_, C> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        &self.state.body
    }
}

impl<C: Contract> Inspect for Editor<'_, C> {
    #[inline]
    fn as_view(&self) -> View<'_> {
        self.state.as_view()
    }
}

/// Proof that a helper's caller has the contract `C`, with which the helper calls its callbacks.
pub struct CallerContract<'s, C>(PhantomData<(&'s (), C)>);

impl<C> Clone for CallerContract<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for CallerContract<'_, C> {}

impl<C: Contract> CallerContract<'_, C> {
    /// The helper's `editor` under its caller's contract.
    pub fn restore_contract<'e, D: Contract>(self, editor: &'e mut Editor<'_, D>) -> Editor<'e, C> {
        editor.state.get_editor()
    }
}

impl<C: Contract> Editor<'_, C> {
    /// As [`narrow_contract`](Self::narrow_contract), for a helper that takes callbacks.
    pub fn split_contract<D: Within<C>>(&mut self) -> (CallerContract<'_, C>, Editor<'_, D>) {
        (CallerContract(PhantomData), self.state.get_editor())
    }

    /// The same editor under a subset of its contract, for a helper.
    #[inline]
    pub fn narrow_contract<D: Within<C>>(&mut self) -> Editor<'_, D> {
        self.state.get_editor()
    }

    /// The functions that are defined in the module.
    pub fn collect_functions(&self) -> Vec<Func> {
        self.get_globals()
            .iter_all_functions()
            .filter(|&func| !self.get_function_view(func).is_import())
            .collect()
    }

    /// Makes `func` the current function, with the cursor at its start.
    pub fn enter(&mut self, func: Func) {
        self.state.reads_other_functions.set(true);
        self.state.enter_function(func);
    }

    /// The sum of `count_created_instrs` over all functions, in amortized constant time. It is for
    /// passes that limit the growth of the module.
    pub fn count_created_instrs_in_module(&self) -> usize {
        self.state.count_created_instrs_in_module()
    }

    /// A read-only view of any function.
    #[inline]
    pub fn get_function_view(&self, func: Func) -> View<'_> {
        View::new(self.get_globals(), self.state.get_body(func))
    }

    /// Sets the cursor to build a replacement for `instr`: before it, with its location and its
    /// float flags.
    #[inline]
    pub fn set_cursor_at(&mut self, instr: Instr) {
        self.state.set_cursor_at(instr);
    }

    /// Sets the cursor before `instr`, with its location.
    #[inline]
    pub fn set_cursor_before(&mut self, instr: Instr) {
        self.state.set_cursor_before(instr);
    }

    /// Sets the cursor after `instr`, which must not be a jump, with its location.
    #[inline]
    pub fn set_cursor_after(&mut self, instr: Instr) {
        self.state.set_cursor_before(
            self.get_next_instr(instr)
                .or_reject("cannot set the cursor after a jump"),
        );
        self.state.cursor.loc = self.get_loc(instr);
    }

    /// Sets the cursor at the start of `block`, after its phis.
    #[inline]
    pub fn set_cursor_at_start(&mut self, block: Block) {
        self.state.set_cursor_before(self.get_first_instr(block));
    }

    /// Sets the cursor at the end of `block`, before its jump.
    #[inline]
    pub fn set_cursor_at_end(&mut self, block: Block) {
        self.state.set_cursor_before(self.get_jump(block));
    }

    /// The instruction last passed to [`set_cursor_at`](Self::set_cursor_at): in an instruction
    /// pass, the one being visited. Moving the cursor in any other way does not change it.
    #[inline]
    pub fn get_current_instr(&self) -> Instr {
        self.state
            .current_instr
            .or_reject("there is no current instruction; call `set_cursor_at` first")
    }
}
