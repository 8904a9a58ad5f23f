//! A module under edit, and the unchecked edits that record their effects.

use super::{Editor, Supervision};
use crate::edit::misuse::OrReject;
use crate::effects::{Contract, Effects};
use crate::ir::{
    Block, Body, Flags, Func, Globals, Handle, Instr, InstrData, Loc, Module, Operand, Type, Value,
    View,
};
use shadewright_ops::{Kind, Op, Props};
use std::cell::Cell;
use std::iter::successors;
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    /// New instructions are inserted before this one, or once it is removed, before the next live
    /// one.
    pub(crate) before: Option<Instr>,
    /// The instruction being replaced, whose flags new ones inherit.
    pub(crate) replaced_instr: Option<Instr>,
    pub(crate) loc: Option<Loc>,
    /// Instructions from this index on were built since the cursor was set at `replaced_instr`.
    pub(crate) first_new_index: u32,
}

/// Owns a module while passes edit it.
#[derive(Debug)]
pub struct EditState {
    /// The current function's body is moved out of it, into `body`.
    pub(crate) module: Module,
    pub(crate) body: Body,
    pub(crate) cursor: Cursor,
    /// The instruction being visited, wherever the cursor has moved since.
    pub(crate) current_instr: Option<Instr>,
    pub(crate) supervision: Supervision,
    /// The instructions whose patterns last matched a protected operation.
    pub(crate) exact_match_roots: Cell<[Option<Instr>; 2]>,
    /// Whether the pass has accessed a function other than the one that it was called for.
    pub(crate) reads_other_functions: Cell<bool>,
    /// The effects recorded since the last `take_effects`.
    pub(crate) effects: Effects,
    /// Incremented by every edit to any function or declaration.
    pub(crate) revision: u64,
    /// The effects that this pass has applied to every function. Only the current
    /// function can have recomputed analyses since.
    invalidated_in_all_functions: Cell<Effects>,
    /// The sum of `count_created_instrs` over `module.bodies`, which excludes the current function.
    /// It is computed on first use, and discarded after each module pass.
    pub(crate) stored_instr_count: Cell<Option<usize>>,
    /// Whether an edit may have made blocks unreachable.
    pub(crate) needs_pruning: bool,
    pub(crate) scratch: Vec<Operand>,
    pub(crate) checkpoint: Option<Box<Module>>,
    /// The algebraic rule that fired last, until the manager has reported it.
    pub(crate) fired_rule: Option<&'static str>,
}

impl EditState {
    /// Starts editing.
    pub fn new(module: Module) -> Self {
        Self {
            module,
            body: Body::default(),
            cursor: Cursor::default(),
            current_instr: None,
            supervision: Supervision::None,
            exact_match_roots: Cell::default(),
            reads_other_functions: Cell::new(false),
            effects: Effects::empty(),
            revision: 0,
            invalidated_in_all_functions: Cell::new(Effects::empty()),
            stored_instr_count: Cell::new(None),
            needs_pruning: false,
            scratch: Vec::new(),
            checkpoint: None,
            fired_rule: None,
        }
    }

    /// Ends editing.
    pub fn into_module(mut self) -> Module {
        self.leave_function();
        self.module
    }

    /// The whole module. This leaves the current function.
    pub fn get_module(&mut self) -> &Module {
        self.leave_function();
        &self.module
    }

    /// An editor under any contract.
    #[inline]
    pub fn get_editor<C: Contract>(&mut self) -> Editor<'_, C> {
        Editor {
            state: self,
            contract: PhantomData,
        }
    }

    /// The effects that edits have actually had since the last call.
    pub fn take_effects(&mut self) -> Effects {
        self.invalidated_in_all_functions.set(Effects::empty());
        std::mem::take(&mut self.effects)
    }

    /// Makes `func` the current function, with the cursor at its start.
    pub fn enter_function(&mut self, func: Func) {
        if self.body.func == Some(func) {
            self.prune_blocks_if_needed();
        } else {
            self.leave_function();
            self.swap_body(func);
        }
        self.current_instr = None;
        self.exact_match_roots.take();
        self.set_cursor_before(self.body.get_first_instr(self.body.get_entry_block()));
    }

    /// Enters `func` again if a pass has left it.
    #[inline]
    pub(crate) fn reenter_function(&mut self, func: Func) {
        if self.body.func != Some(func) {
            self.enter_function(func);
        }
    }

    /// Deletes the blocks that edits have made unreachable, and moves the current function's body
    /// back into the module.
    pub fn leave_function(&mut self) {
        self.invalidated_in_all_functions.set(Effects::empty());
        if let Some(func) = self.body.func {
            self.prune_blocks_if_needed();
            self.swap_body(func);
            self.cursor = Cursor::default();
            self.current_instr = None;
        }
    }

    /// Exchanges the current body with the one that the module stores for `func`.
    fn swap_body(&mut self, func: Func) {
        let body_index = self.module.get_body_index(func);
        let stored = &mut self.module.bodies[body_index];
        if let Some(count) = self.stored_instr_count.get_mut() {
            *count = (*count + self.body.count_created_instrs())
                .saturating_sub(stored.count_created_instrs());
        }
        std::mem::swap(&mut self.body, stored);
    }

    pub(super) fn count_created_instrs_in_module(&self) -> usize {
        self.reads_other_functions.set(true);
        let stored_count = self.stored_instr_count.get().unwrap_or_else(|| {
            self.module
                .bodies
                .iter()
                .map(Body::count_created_instrs)
                .sum()
        });
        self.stored_instr_count.set(Some(stored_count));
        stored_count + self.body.count_created_instrs()
    }

    /// A read-only view of the current function.
    #[inline]
    pub fn as_view(&self) -> View<'_> {
        View::new(&self.module.globals, &self.body)
    }

    #[inline]
    pub(crate) fn get_globals_mut(&mut self) -> &mut Globals {
        &mut self.module.globals
    }

    #[inline]
    pub(crate) fn get_body(&self, func: Func) -> &Body {
        if self.body.func == Some(func) {
            return &self.body;
        }
        self.invalidated_in_all_functions.set(Effects::empty());
        self.reads_other_functions.set(true);
        self.module.get_body(func)
    }

    /// The function at `position` among those ever declared, and its body, unless it was removed.
    #[inline]
    pub(crate) fn find_body_at(&self, position: usize) -> Option<(Func, &Body)> {
        let func = self.module.functions[position];
        let body = if self.body.func == Some(func) {
            &self.body
        } else {
            &self.module.bodies[position]
        };
        body.func.map(|func| (func, body))
    }

    #[inline]
    pub(crate) fn set_cursor_before(&mut self, instr: Instr) {
        self.cursor = Cursor {
            before: Some(instr),
            replaced_instr: None,
            loc: self.body.get_loc(instr),
            first_new_index: u32::MAX,
        };
    }

    #[inline]
    pub(crate) fn set_cursor_at(&mut self, instr: Instr) {
        self.current_instr = Some(instr);
        let first_new = self.body.get_instr_capacity() as u32;
        self.cursor = Cursor {
            before: Some(instr),
            replaced_instr: Some(instr),
            loc: self.body.get_loc(instr),
            first_new_index: first_new,
        };
    }

    /// Records an edit to the current function.
    #[inline(always)]
    pub(crate) fn record_effects(&mut self, effects: Effects) {
        self.effects |= effects;
        self.revision += 1;
        self.body.journal.revision += 1;
        self.body.cache.invalidate(effects);
    }

    /// Records an edit to a declaration, which affects every function.
    pub(crate) fn record_global_effects(&mut self, effects: Effects) {
        self.effects |= effects;
        self.revision += 1;
        self.module.globals.revision += 1;
        if !effects.get_invalidated_analyses().is_empty() {
            // Consecutive edits with the same `effects` invalidate the other functions only once,
            // to avoid quadratic time.
            let is_first_invalidation = !self
                .invalidated_in_all_functions
                .replace(effects)
                .contains(effects);
            let other_bodies = if is_first_invalidation {
                &mut self.module.bodies[..]
            } else {
                &mut []
            };
            for body in other_bodies.iter_mut().chain([&mut self.body]) {
                body.journal.revision += 1;
                body.cache.invalidate(effects);
            }
        }
    }

    /// The instruction that a new `op` is inserted before: the cursor, advanced past the block's
    /// prologue.
    #[inline]
    pub(crate) fn get_insertion_point(&mut self, op: Op) -> Instr {
        let before = self
            .cursor
            .before
            .and_then(|before| self.body.find_next_live_instr(before));
        let mut before = before.or_reject("the cursor is in no block");
        if op == Op::Phi {
            return self.body.get_first_instr(self.body.block_of(before));
        }
        if self.body.is_prologue_instr(before) {
            before = self.find_prologue_end(before);
        }
        self.cursor.before = Some(before);
        before
    }

    /// The first instruction after the block's prologue. A prologue may have thousands of
    /// instructions, so the result is cached.
    fn find_prologue_end(&mut self, prologue_instr: Instr) -> Instr {
        let body = &mut self.body;
        let cached = body
            .prologue_end
            .and_then(|instr| body.find_next_live_instr(instr));
        let prologue_end = match cached.filter(|&instr| {
            body.block_of(instr) == body.block_of(prologue_instr) && !body.is_prologue_instr(instr)
        }) {
            Some(cached_instr) => successors(Some(cached_instr), |&instr| {
                body.get_prev_instr(instr)
                    .filter(|&prev| !body.is_prologue_instr(prev))
            })
            .last(),
            None => successors(Some(prologue_instr), |&instr| body.get_next_instr(instr))
                .find(|&instr| !body.is_prologue_instr(instr)),
        };
        *body
            .prologue_end
            .insert(prologue_end.expect("a block ends in a jump"))
    }

    /// Builds an instruction at the cursor, with `data` unchanged.
    #[inline]
    pub(crate) fn insert_with_data(&mut self, data: InstrData, operands: &[Operand]) -> Instr {
        let before = self.get_insertion_point(data.op);
        let form_effects = match data.op {
            Op::FunctionCall => Effects::BUILDS_CALL,
            Op::CopyMemory => Effects::BUILDS_COPY,
            _ => Effects::empty(),
        };
        let instr = self.body.create_instr(data, operands);
        self.body
            .attach_instr(instr, self.body.block_of(before), Some(before));
        self.body.journal.changed.push(instr);
        self.effects |= form_effects;
        self.record_effects(Effects::INSERT);
        instr
    }

    /// Builds an instruction at the cursor, with the cursor's location and the flags that it inherits.
    pub(crate) fn insert(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Instr {
        let flags = self
            .cursor
            .replaced_instr
            .map_or(Flags::empty(), |replaced| {
                self.get_inherited_flags(replaced, op, ty)
            });
        let data = self.apply_float_controls(
            InstrData {
                flags,
                loc: self.cursor.loc,
                ..InstrData::new(op, ty)
            },
            operands,
        );
        self.insert_with_data(data, operands)
    }

    fn get_inherited_flags(&self, replaced: Instr, op: Op, ty: Type) -> Flags {
        let replaced = self.body.get_data(replaced);
        let globals = &self.module.globals;
        let mut inherited_mask = Flags::EXACT;
        if replaced.flags.difference(inherited_mask).is_empty() {
            return replaced.flags;
        }
        inherited_mask.set(Flags::NO_CONTRACTION, op.get_props().contains(Props::FLOAT));
        inherited_mask.set(Flags::NON_UNIFORM, ty != Type::VOID);
        // An intermediate address in the computation of a low-precision result needs full
        // precision.
        let get_scalar = |ty| globals.get_shape(ty).map(|shape| shape.scalar);
        let is_same_arithmetic = replaced.op.get_kind() == Kind::Alu
            && op.get_kind() == Kind::Alu
            && get_scalar(ty) == get_scalar(replaced.ty);
        inherited_mask.set(Flags::RELAXED, is_same_arithmetic);
        replaced.flags & inherited_mask
    }

    #[inline]
    pub(crate) fn delete_instr(&mut self, instr: Instr) {
        self.body.release_operands(instr);
        self.body.detach_instr(instr);
        self.record_effects(Effects::REMOVE);
    }

    #[inline]
    pub(crate) fn replace_uses(&mut self, old: Instr, new: Value) {
        if new == old {
            return;
        }
        if !self.body.debug.records.is_empty() {
            *self.body.debug.replacements.entry(old) = Some(new);
        }
        if !self.body.is_used(old) {
            return;
        }
        let flags = self.body.flags(old);
        if !flags.is_empty()
            && let Some(new) = new.as_instr()
        {
            let is_rebuilt = self.cursor.replaced_instr == Some(old)
                && new.index() >= self.cursor.first_new_index as usize;
            let propagated_mask = if is_rebuilt {
                Flags::NON_UNIFORM | Flags::RELAXED
            } else {
                Flags::NON_UNIFORM
            };
            // A variable's address is uniform, and SPIR-V has no instruction for it to decorate.
            if self.body.get_op(new) != Op::DerefVar {
                self.body.get_data_mut(new).flags |= flags & propagated_mask;
            }
        }
        self.body.redirect_uses(old, new.into());
        self.body.journal.changed.push(old);
        self.record_effects(Effects::OPERANDS);
    }

    /// Records that an instruction's operands, opcode or type were changed in place.
    #[inline]
    pub(crate) fn mark_modified(&mut self, instr: Instr) {
        self.body.journal.changed.push(instr);
        self.record_effects(Effects::OPERANDS);
    }

    /// Adds a block that contains one jump without successors.
    pub(crate) fn add_block(&mut self, jump: Op) -> Block {
        let block = self.body.create_block();
        let jump = self.body.create_instr(
            InstrData {
                loc: self.cursor.loc,
                ..InstrData::new(jump, Type::VOID)
            },
            &[],
        );
        self.body.attach_instr(jump, block, None);
        self.record_effects(Effects::CONTROL_FLOW);
        block
    }
}
